"""Counting the training rows that reach a tree's busiest nodes, for its diagram."""

import heapq

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.activation import first_best
from neurogrow.data.rows import Rows
from neurogrow.executor.field import field_of
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron
from neurogrow.network.tree import branches_of

MAX_NODES = 128


def count_reach(network: Network, rows: Rows) -> dict[str, int]:
    """The rows that each node wins, for about `MAX_NODES` nodes. Empty unless the network is one tree."""
    branches = branches_of(network)
    if not branches:
        return {}
    inputs = rows.in_order().inputs
    reach: dict[str, int] = {}
    waiting: list[tuple[int, str, Index]] = []

    def divide(children: list[str], arrived: Index) -> None:
        seen = inputs[arrived]
        winners = first_best(np.column_stack([_score(network[child], seen) for child in children]))
        for number, child in enumerate(children):
            won = arrived[winners == number]
            reach[child] = len(won)
            if child in branches:
                heapq.heappush(waiting, (-len(won), child, won))

    divide(branches[None], np.arange(len(inputs)))
    while waiting and len(reach) < MAX_NODES:
        _, busiest, arrived = heapq.heappop(waiting)
        divide(branches[busiest], arrived)
    return reach


def _score(node: Neuron, inputs: Array) -> Array:
    """What the node competes with: its sum, or minus its distance."""
    field = field_of(node, inputs if node.sources else inputs[:, :0])
    return field if node.centre is None else -field

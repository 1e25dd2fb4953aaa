"""The row-by-row loops of the self-generating neural tree. `metric` holds the attribute weights."""

import numpy as np

from neurogrow import kernel
from neurogrow.toolkit import TIE_TOLERANCE, Array, Index, Mask


@kernel(fastmath=True)
def distance(these: Array, this: int, those: Array, that: int, metric: Array) -> float:
    total = 0.0
    for i in range(len(metric)):
        total += metric[i] * (these[this, i] - those[that, i]) ** 2
    return total


@kernel(fastmath=True)
def generate(
    inputs: Array, weights: Array, metric: Array, order: Index, max_children: int, log: Array
) -> tuple[Index, Index, int]:
    """Present distinct rows once, in `order`. Returns each node's parent, each row's leaf, and the number of updates.

    As far as it has room, `log` gets a line for each update: the row, the tree's size, the node, and its new centre.
    A node with `max_children` cannot win. It passes the row to the child whose scatter would rise least:
    the nearest would nearly always be the heaviest, in many dimensions, and the tree would become a chain.
    """
    rows, width = inputs.shape
    centres, mass = np.zeros((2 * rows, width)), np.zeros(2 * rows)
    parent, eldest, younger = np.full(2 * rows, -1), np.full(2 * rows, -1), np.full(2 * rows, -1)
    home, tenant = np.full(rows, 0), np.full(2 * rows, 0)
    children = np.full(2 * rows, 0)
    size, tenant[0], mass[0] = 1, order[0], weights[order[0]]
    for i in range(width):
        centres[0, i] = inputs[order[0], i]
    updates = 0
    for row in order[1:]:
        winner, nearest, least = -1, 0, distance(inputs, row, centres, 0, metric)
        while nearest != winner:
            winner = nearest
            child, full, cheapest = eldest[winner], children[winner] >= max_children, np.inf
            while child >= 0:
                gap = distance(inputs, row, centres, child, metric)
                if full:
                    rise = gap * mass[child] / (mass[child] + weights[row])
                    if rise <= cheapest:
                        nearest, least, cheapest = child, gap, rise
                elif gap < least:
                    nearest, least = child, gap
                child = younger[child]
        # A leaf that wins hands its own row down to a new child, before it takes the new row as another.
        for newcomer in (tenant[winner], row):
            if newcomer == row or eldest[winner] < 0:
                for i in range(width):
                    centres[size, i] = inputs[newcomer, i]
                mass[size], tenant[size], home[newcomer], parent[size] = weights[newcomer], newcomer, size, winner
                younger[size], eldest[winner] = eldest[winner], size
                children[winner] += 1
                size += 1
        while winner >= 0:
            mass[winner] += weights[row]
            rate = weights[row] / mass[winner]
            for i in range(width):
                centres[winner, i] += rate * (inputs[row, i] - centres[winner, i])
            if updates < len(log):
                log[updates, 0], log[updates, 1], log[updates, 2] = row, size, winner
                for i in range(width):
                    log[updates, 3 + i] = centres[winner, i]
            updates += 1
            winner = parent[winner]
    return parent[:size], home, updates


@kernel
def rehome(
    parent: Index, first_child: Index, centres: Array, alive: Mask, inputs: Array, metric: Array, home: Index
) -> None:
    """Move each row of a dead leaf up to a living ancestor, and down again by the nearest living children."""
    for row in range(len(home)):
        nearest, node = home[row], -1
        while not alive[nearest]:
            nearest = parent[nearest]
        while nearest != node:
            node, least = nearest, np.inf
            for child in range(first_child[node], first_child[node + 1]):
                gap = distance(centres, child, inputs, row, metric)
                if alive[child] and gap < least:
                    nearest, least = child, gap
        home[row] = node


@kernel
def pair_siblings(parent: Index, first_child: Index, centres: Array, metric: Array) -> Index:
    """The parents after siblings that are nearer to each other than to any other, or their parent, pair up."""
    size = len(parent)
    moved, nearest = np.full(2 * size, -1), np.full(size, 0)
    for node in range(1, len(parent)):
        above = moved[node] = parent[node]
        least = distance(centres, node, centres, above, metric)
        for sibling in range(first_child[above], first_child[above + 1]):
            gap = distance(centres, node, centres, sibling, metric)
            if sibling != node and gap < least:
                nearest[node], least = sibling, gap
        if nearest[nearest[node]] == node:
            moved[size], moved[node], moved[nearest[node]] = above, size, size
            size += 1
    return moved[:size]


@kernel
def compete(
    seeds: Array, inputs: Array, weights: Array, metric: Array, rows: Index, rounds: int, choice: Index
) -> bool:
    """Give each of `rows` to the nearest seed, move the seeds to their rows' means, and so on until no row moves.

    `choice[row]` receives the seed's number, with ties settled as in the executor. Returns whether the rows divide.
    """
    count, width = seeds.shape
    gaps, mass = np.zeros(count), np.ones(count)
    divided = False
    for turn in range(1, rounds + 1):
        moved, divided = turn == 1, False
        for row in rows:
            least = np.inf
            for seed in range(count):
                gaps[seed] = distance(inputs, row, seeds, seed, metric) if mass[seed] else np.inf
                least = min(least, gaps[seed])
            seed = 0
            while gaps[seed] > least + TIE_TOLERANCE * least:
                seed += 1
            moved |= choice[row] != seed
            choice[row] = seed
            divided |= seed != choice[rows[0]]
        if not moved or turn == rounds:
            break
        mass[:], seeds[:] = 0, 0
        for row in rows:
            seed = choice[row]
            mass[seed] += weights[row]
            for i in range(width):
                seeds[seed, i] += weights[row] / mass[seed] * (inputs[row, i] - seeds[seed, i])
    return divided


@kernel
def present_again(
    first_child: Index, centres: Array, inputs: Array, weights: Array, metric: Array, kinds: Index, rounds: int
) -> tuple[Index, Index, Array]:
    """Send all rows down from the root, with `rounds` of competition at each node.

    A child that wins no row is cut. A node left with no competing children, but with rows of several kinds,
    starts two: at one of its rows, and at the row farthest from that. Returns the new nodes' parents,
    each row's leaf, and the centres by which the rows were sent there.
    """
    total, width = inputs.shape
    parent, former, placed = np.full(2 * total, -1), np.full(2 * total, 0), np.zeros((2 * total, width))
    start, stop = np.full(2 * total, 0), np.full(2 * total, total)
    home, choice, queue = np.full(total, 0), np.full(total, 0), np.arange(total)
    node, size = -1, 1
    while node + 1 < size:
        node += 1
        rows = queue[start[node] : stop[node]].copy()
        mixed, far, most = False, rows[0], 0.0
        for row in rows:
            home[row] = node
            mixed |= kinds[row] != kinds[rows[0]]
            gap = distance(inputs, row, inputs, rows[0], metric)
            if gap > most:
                far, most = row, gap
        if not (mixed and most):
            continue
        first, last = (first_child[former[node]], first_child[former[node] + 1]) if former[node] >= 0 else (0, 0)
        seeds, turns = centres[first:last].copy(), rounds
        while len(seeds) < 2 or not compete(seeds, inputs, weights, metric, rows, turns, choice):
            # If rounding makes even the two new means coincide, one round leaves them on their rows.
            turns = 1 if first < 0 else rounds
            seeds, first = np.zeros((2, width)), -2
            for i in range(width):
                seeds[0, i], seeds[1, i] = inputs[rows[0], i], inputs[far, i]
        end = start[node]
        for seed in range(len(seeds)):
            begin = end
            for row in rows:
                if choice[row] == seed:
                    queue[end] = row
                    end += 1
            if end > begin:
                parent[size], former[size], start[size], stop[size] = node, first + seed, begin, end
                for i in range(width):
                    placed[size, i] = seeds[seed, i]
                size += 1
    return parent[:size], home, placed[:size]

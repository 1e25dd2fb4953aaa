"""Growth followed by the spec's refiners."""

from dataclasses import replace

from numpy.random import Generator

from neurogrow.data.task import Task
from neurogrow.network.network import Network
from neurogrow.spec.recipe import Recipe
from neurogrow.training.loop import Growth, grow


def grow_and_refine(
    start: Network, task: Task, recipe: Recipe, rng: Generator, validation: Task | None, notes: list[str]
) -> Growth:
    """What the user should be told is added to `notes`."""
    growth = grow(start, task, recipe, rng, validation)
    if not recipe.refiners or growth.ending.reason == "interrupted":
        return growth
    network = Network.from_snapshot(growth.best, recipe.registry)
    for refiner, own_rng in zip(recipe.refiners, rng.spawn(len(recipe.refiners)), strict=True):
        refiner.refine(network, task, own_rng)
    return replace(growth, best=network.snapshot())

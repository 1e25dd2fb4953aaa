"""The linear model that a grown network has to beat."""

from dataclasses import replace

from neurogrow.data.table import Table
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.spec.checking import check_spec
from neurogrow.spec.document import Document
from neurogrow.training.fitting import BUNDLE, Setup, train


def linear_baseline(setup: Setup, held_out: bool, validation: Table | None = None, jobs: int = 1) -> Model | None:
    """A linear model on the same rows, encoding and seed and, if `held_out`, scored on the same folds."""
    recipe = setup.recipe
    proposals = recipe.registry.defaults("baseline")
    if not proposals or not setup.encoding.targets:
        return None
    stop = {"exact": False, "criterion": recipe.criterion.as_spec() if held_out else None}
    spec = {"version": 1, **proposals[0], "stop": stop, "seed": recipe.seed}
    linear = check_spec(Document(spec), recipe.registry).recipe(setup.encoding.task)
    start = Network({BUNDLE: len(setup.encoding.features)}, recipe.registry)
    return train(replace(setup, recipe=linear, start=start, resumed=False), validation=validation, jobs=jobs)

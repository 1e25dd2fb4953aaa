"""The linear model that a grown network is set beside."""

from neurogrow.data.rows import Fold
from neurogrow.model.model import Model
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.training.fitting import train
from neurogrow.training.result import Result
from neurogrow.training.search import Sizing
from neurogrow.training.setup import Setup


def linear_baseline(result: Result) -> Model | None:
    """A linear model on the same encoded rows, scored on the same folds or table."""
    setup, registry = result.setup, result.setup.recipe.registry
    proposals = registry.defaults("baseline")
    if not proposals or not setup.rows.encoding.targets:
        return None
    spec = {**proposals[0], "seed": setup.recipe.seed, "threshold": setup.checked.spec.threshold}
    checked = check_spec(open_document(spec), registry)
    sizing = Sizing([trial.fold for trial in result.trials] or [Fold(setup.rows, setup.rows)])
    recipe = checked.recipe(setup.rows.encoding.task)
    return train(Setup(checked, recipe, setup.rows, sizing, False, [], setup.jobs), explain=False).model

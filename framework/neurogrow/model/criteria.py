"""A criterion's verdict on a trained model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.components.base import blaming_plugins
from neurogrow.components.criterion import Criterion
from neurogrow.data.preparation import rows_for
from neurogrow.data.task import Task
from neurogrow.errors import DataError, SpecError
from neurogrow.model.model import Model
from neurogrow.spec.document import Document
from neurogrow.spec.problems import require_valid


@dataclass(frozen=True)
class Estimate:
    """A criterion's estimate of a model's error.

    Errors are per row and summed over the targets; for regression, in the square of the targets' own units.
    """

    criterion: str
    """The criterion's name."""
    error: float
    """The criterion's estimate of the error on new rows."""
    squared_error: float
    """The squared error on the rows given; for classes, the Brier score."""
    parameters: float | None
    """The effective number of parameters under weight decay; the plain count if the criterion counts them."""


def estimate_error(
    model: Model, table: Any, criterion: str | Mapping[str, Any] | Criterion, *, weights: ArrayLike | None = None
) -> Estimate:
    """Apply a criterion, given as in a spec or as an object, to the rows that the model was trained on.

    `table` is a path, a DataFrame or an array, with the target columns. `weights` are those used in training.
    """
    network, encoding = model.network, model.encoding
    if not encoding.targets:
        raise DataError("a criterion estimates an error of prediction, and this model has no targets")
    judge = criterion if isinstance(criterion, Criterion) else _build(model, criterion)
    if objection := judge.objection("smooth" if network.differentiable else "threshold"):
        raise SpecError(f"{judge.name} does not suit this model: {objection}")
    return estimate_on(model, rows_for(encoding, model.table_of(table).with_weights(weights)).task, judge)


def estimate_on(model: Model, task: Task, judge: Criterion) -> Estimate:
    network, encoding = model.network, model.encoding
    # Targets may differ in scale. Each takes the share of the score that it has of the squared error.
    errors = np.average(np.square(task.outputs(network) - task.targets), axis=0, weights=task.weights)
    scales = np.repeat([target.scale**2 for target in encoding.targets], [target.width for target in encoding.targets])
    to_own_units = float(np.average(scales, weights=errors if errors.any() else None))
    with blaming_plugins():
        score, parameters = judge.score(network, task), judge.charged_parameters(network, task)
    return Estimate(judge.name, score * to_own_units, float(errors @ scales), parameters)


def _build(model: Model, given: str | Mapping[str, Any]) -> Criterion:
    options = dict(given) if isinstance(given, Mapping) else {"name": given}
    if not isinstance(options.get("name"), str):
        raise SpecError(f"a criterion is a name, or a mapping with a `name` and its options; not {given!r}")
    kind: type[Criterion] = model.network.registry.find("criterion", options.pop("name"))
    return require_valid(kind, Document(options, "criterion"))

"""What `neurogrow explain` and `Model.explain` give."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from neurogrow.data.preparation import rows_for
from neurogrow.data.task import Task
from neurogrow.errors import DataError
from neurogrow.explanation.background import MIN_ROWS, is_sample
from neurogrow.explanation.clusters import describe_clusters
from neurogrow.explanation.contributions import explain_row
from neurogrow.explanation.effects import Dependence, leading_words
from neurogrow.explanation.importance import measure_importance
from neurogrow.explanation.pairs import as_grid, interactions, pair_effect
from neurogrow.model.model import Model
from neurogrow.results.findings import Cluster, Importance
from neurogrow.tables.table import Table

MAX_DRAWS, MIN_DRAWS = 4000, 100
MAX_VALUES = 1_000_000_000


def explain(
    model: Model, rows: Any = None, row: int | None = None, of: str | None = None, pair: Sequence[str] | None = None
) -> dict[str, Any]:
    table = None if rows is None else model.table_of(rows)
    if row is not None and pair:
        raise DataError("explain either a row or a pair of columns")
    if row is not None and table is None:
        raise DataError(f"to explain row {row}, give the table that holds it")
    if row is None and not pair and of is not None:
        raise DataError(f"to explain the answer for {of!r}, give a table and a row, or a pair of columns")
    facts: dict[str, Any] = {"importance": None}
    if importance := required_importance(model, table) if row is None and not pair else importance_of(model, table):
        facts = {
            "importance": dict(importance.columns),
            "importance_spread": dict(importance.spread),
            "importance_within_noise": importance.within_noise,
            "importance_measure": importance.measure,
            "importance_rows": importance.rows,
        }
    if clusters := clusters_of(model, table):
        facts["clusters"] = [cluster.model_dump(exclude_none=True) for cluster in clusters]
    if row is not None and table is not None:
        return facts | explain_row(model, table, row, of)
    dependence = Dependence(model, table)
    facts["interactions"] = [each._asdict() for each in interactions(dependence, importance)]
    if words := leading_words(dependence):
        facts["words"] = words
    return facts | ({"pair": as_grid(pair_effect(dependence, pair, of))} if pair else {})


def required_importance(model: Model, table: Table | None = None) -> Importance:
    if (importance := importance_of(model, table)) is None:
        raise DataError(
            "this model has no saved importance, since it is hand-written or of an older format; "
            f"give it a table of {MIN_ROWS} rows or more to measure that on"
        )
    return importance


def importance_of(model: Model, table: Table | None = None) -> Importance | None:
    """The saved importance or, if there is none, that on a table which is large enough."""
    if model.findings.importance or table is None or not is_sample(model, table):
        return model.findings.importance
    encoding = model.encoding
    if encoding.has_targets_in(table):
        task = rows_for(encoding, table).distinct
    else:
        task = Task(encoding.task, encoding.encode(table, Counter()), np.empty((len(table), 0)), table.row_weights)
        task = task.merged()
    affordable = MAX_VALUES // (len(encoding.used) * task.inputs.shape[1])
    return measure_importance(model, [(model, task)], "given", max(min(affordable, MAX_DRAWS), MIN_DRAWS))


def clusters_of(model: Model, table: Table | None = None) -> list[Cluster]:
    """The clusters of the training rows or, if they were not saved, of a table's."""
    if model.findings.clusters or model.encoding.task != "clustering" or table is None:
        return model.findings.clusters
    return describe_clusters(model, table)

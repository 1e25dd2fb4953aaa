"""The outcome of a comparison."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neurogrow.comparison import formats
from neurogrow.comparison.fits import COSTS, CrossValidation, FitResult, Job, SplitTable
from neurogrow.comparison.significance import Significance, mean_ranks, on_one_table, over_tables
from neurogrow.components.base import TaskKind
from neurogrow.data.splitting import Split
from neurogrow.model.scores import is_unbalanced, true_answers
from neurogrow.notes import Note
from neurogrow.text import MEASURES

Row = dict[str, Any]

LOSSES = ("rmse", "mae", "log_loss", "poisson_deviance", "tweedie_deviance", "pinball_loss")
"""The scores of which less is better."""


def ranking_measure(table: SplitTable) -> str:
    """The score by which entrants are ordered, ranked and tested. Answering the commonest class cannot win it.

    Where a class is rare, most entrants never predict it, and only the AUC tells them apart.
    """
    if table.task == "regression":
        return loss.measure if (loss := table.rows.encoding.loss) else "rmse"
    truth = true_answers(table.rows.encoding, table.rows.table)
    has_auc = all(np.ptp(truth[split.held_out > 0], axis=0).any() for split in table.every_split)
    sizes = [np.bincount(labels, table.rows.table.row_weights) for labels in truth.T]
    return "roc_auc" if has_auc and any(map(is_unbalanced, sizes)) else "balanced_accuracy"


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. `task`, `rows` and `folds` are those of the first table."""

    task: TaskKind
    """The kind of task."""
    rows: int
    """The number of rows."""
    folds: int
    """The number of folds for each seed."""
    results: list[Row]
    """A mapping for each table and entrant, best first and failures last. Its keys are `name`; `baseline`; the mean
    of each score, such as `accuracy`, or `rmse` and `r2`; `spread` and `fold_scores`, of the score that ranks; the
    mean `neurons`, `patches`, `parameters` and `seconds`; `error`, which is None unless it failed; and `table`."""
    notes: list[Note]
    """What the user should know about the tables and the cache."""
    fits: list[Row]
    """A mapping for each `table`, entrant's `name`, `seed` and `fold`, with its scores, sizes, time and error."""
    measures: dict[str, str]
    """For each table, the score that ranks."""
    seeds: int
    """How often the cross-validation was repeated."""
    ranks: dict[str, float]
    """The mean rank over the tables, best first, of each entrant that has a score on all of them."""
    significance: Significance | None
    """None unless two entrants are ranked."""

    @property
    def measure(self) -> str:
        """The score that ranks on the first table."""
        return next(iter(self.measures.values()))

    @property
    def winner(self) -> str | None:
        """The entrant that is significantly better than every other, if there is one."""
        return self.significance.winner if self.significance else None

    def to_frame(self, per_fit: bool = False) -> pd.DataFrame:
        """`results`, or `fits`."""
        return pd.DataFrame(self.fits if per_fit else self.results).drop(columns="fold_scores", errors="ignore")

    def to_markdown(self) -> str:
        """The summary table and its caption, in Markdown."""
        return formats.as_markdown(self)

    def to_latex(self) -> str:
        """A table that needs the package booktabs."""
        return formats.as_latex(self)

    def plot(self, axes: Any = None) -> Any:
        """A matplotlib figure: score against size for one table, or the critical-difference plot for several."""
        from neurogrow.views.comparisons import critical_difference, score_against_size

        if len(self.measures) == 1:
            return score_against_size([result for result in self.results if not result["error"]], self.measure, axes)
        tests = self.significance
        different = {(pair.better, pair.worse) for pair in tests.pairs if pair.significant} if tests else set()
        critical = tests.critical_difference if tests else None
        return critical_difference(self.ranks, different, critical, formats.ranked_by(self), axes)

    def __repr__(self) -> str:
        return "\n".join([self.to_frame().to_string(index=False), *formats.caption(self)])

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="")


def summarise(work: CrossValidation, outcomes: Mapping[Job, FitResult], notes: list[Note]) -> Comparison:
    """An entrant has a result for a table once all its fits there have ended."""
    measures = {name: ranking_measure(table) for name, table in work.tables.items()}
    given = (key for outcome in outcomes.values() for key in outcome if key in MEASURES)
    scores = dict.fromkeys([*measures.values(), *given])
    blank = scores | dict.fromkeys([*COSTS, "error"])
    ended: dict[tuple[str, str], list[Row]] = {(table, name): [] for table in measures for name in work.entrants}
    for job in filter(outcomes.__contains__, work.jobs):
        ended[job.table, job.name].append(job._asdict() | blank | outcomes[job])
    results = []
    for table, measure in measures.items():
        finished = [
            {"name": name, "baseline": entrant is None, **_means(ended[table, name], scores, measure), "table": table}
            for name, entrant in work.entrants.items()
            if len(ended[table, name]) == len(work.tables[table].every_split)
        ]
        scored = [result for result in finished if not result["error"]]
        results += sorted(scored, key=lambda result: (_loss(result[measure], measure), result["parameters"]))
        results += [result for result in finished if result["error"]]
    first, fits = next(iter(work.tables.values())), [fit for own in ended.values() for fit in own]
    seeds, folds = len(first.splits), len(next(iter(first.splits.values())))
    ranks, significance = _rank(results, measures, first.every_split)
    return Comparison(first.task, len(first.rows), folds, results, notes, fits, measures, seeds, ranks, significance)


def _means(fits: Sequence[Row], scores: Collection[str], measure: str) -> Row:
    result: Row = dict.fromkeys([*scores, "spread", "fold_scores", *COSTS, "error"])
    columns = {key: [fit[key] for fit in fits] for key in (*scores, *COSTS)}
    if None in columns[measure]:
        return result | {"error": next((fit["error"] for fit in fits if fit["error"]), f"a fold has no {measure}")}
    result |= {key: float(np.mean(values)) for key, values in columns.items() if None not in values}
    spread = float(np.std(columns[measure], ddof=min(1, len(fits) - 1)))
    return result | {"spread": spread, "fold_scores": columns[measure]}


def _loss(score: float, measure: str) -> float:
    """Rounded, so that the order of a sum cannot break a tie."""
    return float(f"{score if measure in LOSSES else -score:.12g}")


def _rank(
    results: Sequence[Row], measures: Mapping[str, str], splits: Sequence[Split]
) -> tuple[dict[str, float], Significance | None]:
    scored = {(result["table"], result["name"]): result for result in results if not result["error"]}
    names = [name for name in dict.fromkeys(name for _, name in scored) if all((t, name) in scored for t in measures)]
    if len(names) < 2:
        return dict.fromkeys(names, 1.0), None
    losses = np.array([[_loss(scored[table, name][m], m) for name in names] for table, m in measures.items()])
    ranks = dict(sorted(zip(names, mean_ranks(losses).tolist(), strict=True), key=lambda item: item[1]))
    if len(measures) > 1:
        return ranks, over_tables(names, losses)
    ((table, measure),) = measures.items()
    by_fold = np.array([[_loss(score, measure) for score in scored[table, name]["fold_scores"]] for name in names])
    held_out_ratio = float(np.mean([split.held_out.sum() / split.training.sum() for split in splits]))
    return ranks, on_one_table(names, by_fold.T, held_out_ratio)

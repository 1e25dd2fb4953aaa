"""What `fit` says at the end."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from neurogrow.cli.evaluate import never_predicted
from neurogrow.cli.explain import clusters_table
from neurogrow.cli.terminal import Paragraph, aligned, show, show_json, tell_notes, worded
from neurogrow.data.rows import Rows
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.model.scores import is_unbalanced
from neurogrow.model.trees import hierarchy
from neurogrow.results.findings import Metrics
from neurogrow.tables.table import Table
from neurogrow.text import MEASURES, count, format_score, shorten
from neurogrow.training.assessment import outputs_on
from neurogrow.training.growth import Fit
from neurogrow.views.captions import Captions
from neurogrow.views.scored_rows import ScoredRows, saved_scores, score_rows

MAX_BRANCHES = 40
MAX_NAMED_COLUMNS, MIN_SHARE = 4, 0.05
SECOND_TITLES = {"group": "rows of unseen {}", "time": "latest rows by {}"}
SECOND_QUESTIONS = {
    "group": "The held-out score answers for a known {0}; the score on unseen ones, for a new one (see --group).",
    "time": "The held-out score answers for the same period; that on the latest rows, for the future (see --time).",
}
WHERE = {"train": "", "validation": " on held-out rows", "test": " on the test rows"}
MAX_TARGETS = 4
"""More numeric targets than this share one table, of their overall scores."""


class Summary:
    def __init__(self, fit: Fit, linear: Model | None, test: Table | None, validation: str | None) -> None:
        assert fit.model.history is not None
        self.fit, self.linear, self.test, self.validation = fit, linear, test, validation
        self.model, self.history, self.setup = fit.model, fit.model.history, fit.setup
        self._second = fit.model.findings.held_out.second if fit.model.findings.held_out else []

    @cached_property
    def scored(self) -> list[ScoredRows]:
        """The training rows first, and any test table last."""
        model, linear, rows, test = self.model, self.linear, self.setup.rows, self.test
        if not model.encoding.targets:
            return []
        found = [score_rows("train", _on_rows(model, rows), _on_rows(linear, rows) if linear else None, rows)]
        found += saved_scores(model) if model.findings.held_out else []
        if test is not None:
            theirs = Predictions.on(linear, test) if linear else None
            found.append(score_rows("test", Predictions.on(model, test), theirs, rows))
            tell_notes(f"{test.source}: {note}" for note in found[-1].notes)
        return found

    def show(self, written: list[Path], as_json: bool) -> None:
        model, outline = self.model, aligned(self._outline(written))
        if as_json:
            show_json(self._facts(written))
        elif self.scored:
            show(outline, *self._scores())
        else:
            clusters = [cluster.model_dump() for cluster in model.findings.clusters]
            show(outline, _hierarchy(model), clusters_table(model, clusters))

    def _outline(self, written: list[Path]) -> Iterator[tuple[str, str]]:
        model, network, setup = self.model, self.model.network, self.setup
        columns = f"{count(len(model.encoding.used), 'column')} as {count(len(model.encoding.features), 'input')}"
        yield "Read", f"{count(self.history.rows, 'row')} from {setup.rows.table.source}; {columns}"
        yield "Task", self._task() + " (inferred; --task overrides)" * (not (setup.checked.task or model.encoding.loss))
        method = setup.recipe.strategy.name + (f" with {setup.recipe.rule.name}" if setup.recipe.units else "")
        patches = f", {count(network.n_patches, 'patch')}" if network.n_patches else ""
        neurons = f"{count(network.n_neurons, 'neuron')} ({Captions(model).breakdown}{patches})"
        yield "Network", f"{method}: {neurons}, {count(network.n_parameters, 'parameter')}"
        yield "Stopped", self.history.stop_message
        yield from (("Holds", promise) for promise in model.encoding.promises)
        asked = setup.checked.spec.threshold
        if model.threshold is not None and (asked is not None or model.threshold != 0.5):
            why = ", which gave the best held-out balanced accuracy" if asked == "auto" else ""
            rarer = model.labels[model.encoding.targets[0].rarer]
            yield "Decides", f"{rarer!r} from a probability of {model.threshold:g}{why}"
        shares = model.findings.importance.shares if model.findings.importance and not setup.exact else {}
        if len(shares) > 1 and (names := [shorten(name) for name, share in shares.items() if share >= MIN_SHARE]):
            yield "Relies on", f"{listing(names, MAX_NAMED_COLUMNS)} (see `neurogrow explain`)"
        yield "Wrote", ", ".join(map(str, written))

    def _facts(self, written: list[Path]) -> dict[str, Any]:
        model, history = self.model, self.history
        kinds = Counter(Captions(model).kinds.values())
        return {
            "rows": history.rows,
            "task": model.encoding.task,
            "strategy": self.setup.recipe.strategy.name,
            "neurons": model.network.n_neurons,
            "hidden_neurons": kinds["hidden"],
            "curves": kinds["curve"],
            "look_ups": kinds["look-up"],
            "clips": kinds["clip"],
            "patches": model.network.n_patches,
            "parameters": model.network.n_parameters,
            "stop_reason": history.stop_reason,
            "stop_message": history.stop_message,
            "threshold": model.threshold,
            "notes": worded(self.fit.notes),
            "files": list(map(str, written)),
            **self._figures("own"),
            **({"labels": model.labels} if model.labels else {}),
            **{f"{second.split}_column": second.column for second in self._second},
            "baseline": self._figures("linear") or None,
            "constant": self._figures("constant") or None,
        }

    def _figures(self, whose: str) -> dict[str, Any]:
        """Scores under keys such as `train_accuracy`, `validation_rmse` and `test_r2`."""
        return {
            f"{part.kind}_{name}": value
            for part in self.scored
            for name in (*MEASURES, "precision", "recall", "targets")
            if (value := getattr(getattr(part, whose), name, None)) is not None
        }

    def _task(self) -> str:
        encoding = self.model.encoding
        names = listing(repr(target.name) for target in encoding.targets)
        return {
            "classification": f"classification of {names}, {count(len(self.model.labels), 'class')}",
            "multilabel": f"classification of the Boolean targets {names}",
            "regression": f"regression of {names}" + (f", by {encoding.loss}" if encoding.loss else ""),
            "clustering": f"clustering into {count(len(self.model.network.outputs), 'cluster')}",
        }[encoding.task]

    def _held_out_title(self) -> str:
        history, source = self.history, self.setup.rows.table
        which = "rows" if source.groups is None else "groups"
        which = f"held-out {which}" if source.times is None else f"latest {which}"
        title = self.validation or f"{which}, {count(history.folds, 'fold')}"
        chose = self.setup.recipe.strategy.stopping().holds_out or len(history.search) > 1 or history.refinements
        return f"{title} (used to choose the size)" if chose else title

    def _lines(self) -> Iterator[tuple[str, Metrics]]:
        """The baselines' scores on the training rows are shown only if there are no others."""
        titles = {"train": "training rows", "validation": self._held_out_title()}
        titles |= {second.split: SECOND_TITLES[second.split].format(shorten(second.column)) for second in self._second}
        titles |= {} if self.test is None else {"test": f"{self.test.source} (untouched)"}
        for part in self.scored:
            yield titles[part.kind], part.own
            if part.kind != "train" or len(self.scored) == 1:
                yield from ((f"  {name}", scores) for name, scores in part.baselines.items())

    def _scores(self) -> Iterator[Paragraph]:
        some_outputs = self.model.forward(self.fit.final.fold.training.distinct.inputs[:1000])
        probabilities, trained = not np.isin(some_outputs, (0, 1)).all(), self.scored[0].own
        measures = _measures(self.scored[0], probabilities)
        titles = MEASURES | {"recall": f"recall of {shorten(str(trained.positive), 16)}", "precision": "precision"}
        targets = trained.targets if trained.rmse is not None and len(trained.targets or ()) <= MAX_TARGETS else None
        for target in targets or [None]:
            table = [["Scored on" if target is None else f"{shorten(target)}, scored on", *map(titles.get, measures)]]
            for title, scores in self._lines():
                table.append([title, *(format_score(measure, _value(scores, measure, target)) for measure in measures)])
            yield aligned(table, "<>")
        remarks = [SECOND_QUESTIONS[second.split].format(shorten(second.column)) for second in self._second]
        remedy = "--threshold auto" if probabilities and len(self.model.labels) == 2 else "--class-weight balanced"
        for part in self.scored:
            if part.kind in WHERE and (missed := part.own.never_predicted):
                remarks.insert(0, f"{never_predicted(missed)}{WHERE[part.kind]}; try {remedy}.")
                break
        yield remarks


def _on_rows(model: Model, rows: Rows) -> Predictions:
    if model.encoding.columns != rows.encoding.columns:
        return Predictions.on(model, rows.table)  # a fit that was cut short has a fold's encoding
    return Predictions(model.encoding, [rows.table], outputs_on(model, rows))


def _measures(trained: ScoredRows, probabilities: bool) -> list[str]:
    """Without `probabilities`, the network answers only 0 or 1."""
    own, given = trained.own, list(trained.measures)
    if own.rmse is not None:
        return given if own.pinball_loss is None else given[:2]  # a quantile is not meant to be near the mean
    if not (own.confusion and is_unbalanced(np.sum(own.confusion, axis=1))):
        return ["accuracy", "roc_auc", "log_loss"] if probabilities else ["accuracy"]
    of_rarer = [] if own.positive is None else ["recall", "precision"]
    return [*(["roc_auc"] if probabilities else []), "balanced_accuracy", *of_rarer, "accuracy"]


def _value(figures: Metrics, measure: str, target: str | None) -> float | None:
    if target is not None:
        return (figures.targets or {})[target][measure]
    value: float | list[float] | None = getattr(figures, measure)
    if isinstance(value, list):
        return value[(figures.labels or []).index(figures.positive)]  # type: ignore[arg-type]
    return value


def _hierarchy(model: Model) -> Paragraph:
    """The tree down to where a branch lies within one cluster."""
    tree = hierarchy(model)
    for node, facts in tree.nodes.items():
        facts["label"] = "all rows" if node == tree.graph["root"] else "branch"
        if facts["cluster"] is not None:
            facts["label"] = f"cluster {facts['cluster']}"
            tree.remove_edges_from(list(tree.out_edges(node)))
    lines = list(nx.generate_network_text(tree, sources=[tree.graph["root"]]))
    return lines[:MAX_BRANCHES] + ["…"] * (len(lines) > MAX_BRANCHES)

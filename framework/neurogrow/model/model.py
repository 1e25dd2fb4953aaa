"""The model: a network that takes raw rows and gives labels or values."""

from __future__ import annotations

import copy
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from neurogrow import limits
from neurogrow.arrays import Array
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.unseen import UnseenCounts, unseen_notes
from neurogrow.errors import OutputError
from neurogrow.executor.compiler import plan_of
from neurogrow.executor.forward import run
from neurogrow.executor.plan import Plan
from neurogrow.files import MODEL, protect, write_atomically
from neurogrow.model.exporting import MAX_CHANGED, Exported, choose_exporter, write_export
from neurogrow.model.graphs import to_networkx
from neurogrow.model.intervals import bounds
from neurogrow.model.predictions import Predictions
from neurogrow.model.scores import Scores
from neurogrow.network.network import Network
from neurogrow.notes import Override, warn_of
from neurogrow.results.findings import Findings
from neurogrow.results.history import History
from neurogrow.spec.json_text import format_json, too_large
from neurogrow.spec.networks import describe_network
from neurogrow.tables.cells import with_gaps
from neurogrow.tables.datasets import Datasets
from neurogrow.tables.options import ReadOptions
from neurogrow.tables.table import Table, as_table

if TYPE_CHECKING:
    import graphviz
    import pandas as pd

    from neurogrow.explanation.effects import Effects
    from neurogrow.views.rendering import Picture


class Model:
    """Rows are an array, a DataFrame, a mapping of columns, a list of records, a table's path or a data set's name."""

    def __init__(
        self,
        network: Network,
        encoding: Encoding,
        *,
        seed: int = 0,
        trained_with: dict[str, Any] | None = None,
        history: History | None = None,
        description: str | None = None,
        findings: Findings | None = None,
    ) -> None:
        self.network, self.encoding = network, encoding
        self.seed, self.trained_with, self.history, self.description = seed, trained_with, history, description
        self.findings = findings or Findings()

    @property
    def plan(self) -> Plan:
        """The executor's plan, compiled again if the network has been edited."""
        return plan_of(self.network)

    @property
    def output_levels(self) -> Array | None:
        """(2, outputs): the values that `outputs` turns into 0 and 1, or None if it changes nothing."""
        if self.encoding.task == "regression":
            return None
        levels = self.network.levels
        return levels if (levels.T != (0, 1)).any() else None

    @property
    def datasets(self) -> Datasets:
        """The data sets that it takes by name, drawn as for its own fit."""
        return Datasets(self.network.registry, self.seed)

    @property
    def labels(self) -> list[Any]:
        """For classification, the labels in the order of `predict_proba`'s columns."""
        return list(self.encoding.targets[0].labels or ()) if self.encoding.task == "classification" else []

    @property
    def output_names(self) -> list[str]:
        """What each output of the network stands for."""
        return self.encoding.output_names or [f"cluster {n}" for n in range(len(self.network.outputs))]

    @property
    def held_out_score(self) -> tuple[str, float] | None:
        """The score on the rows held out in training, with its name: "accuracy", "rmse" or "r2"."""
        if not (self.findings.held_out and self.encoding.targets):
            return self._score_in_history()
        name = "accuracy" if self.encoding.task != "regression" else "rmse" if len(self.encoding.targets) == 1 else "r2"
        return name, getattr(self.findings.held_out.scores, name)

    @property
    def threshold(self) -> float | None:
        """For two classes, the probability from which the rarer one is predicted."""
        return self.encoding.targets[0].rarer_from if self.encoding.two_classes else None

    def replace(self, *, encoding: Encoding | None = None, findings: Findings | None = None) -> Model:
        """A model of the same network, with another encoding or other findings."""
        other = copy.copy(self)
        other.encoding, other.findings = encoding or self.encoding, findings or self.findings
        return other

    def with_held_out(self, **fields: Any) -> Model:
        """A model of the same network with these among its held-out findings, if it has such."""
        held_out = self.findings.held_out and self.findings.held_out.model_copy(update=fields)
        return self.replace(findings=self.findings.model_copy(update={"held_out": held_out}))

    def predict(self, rows: Any) -> NDArray[Any]:
        """Labels as written, values or cluster numbers: (rows,) for one target, else (rows, targets)."""
        return self.encoding.decode(self.outputs(rows))

    def predict_proba(self, rows: Any) -> Array:
        """(rows, labels) for classification; for several Boolean targets, each one's chance of yes."""
        return self.probabilities(self.outputs(rows))

    def predict_interval(self, rows: Any, coverage: float = 0.9) -> tuple[Array, Array]:
        """For values: the lower and upper ends, each shaped as `predict` is, that hold this share of new rows."""
        predicted = self.encoding.decide(self.outputs(table := self.table_of(rows)))
        lower, upper = bounds(self.encoding, self.findings.held_out, table, predicted, coverage)
        return (lower[:, 0], upper[:, 0]) if predicted.shape[1] == 1 else (lower, upper)

    def outputs(self, rows: Any, unseen: UnseenCounts | None = None) -> Array:
        """The network's outputs on the encoded targets' scale, where 0 means no and 1 yes.

        Cells unlike those of training are counted in `unseen`, or else warned of.
        """
        if isinstance(rows, str | os.PathLike):
            rows = self.read(rows)
        plan = self.plan
        counts: UnseenCounts = Counter() if unseen is None else unseen
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.concatenate([run(plan, inputs) for inputs in self.encoding.pieces(rows, counts)])
            answers = self.encoding.decide(values) if self.encoding.task == "regression" else values
        if not (finite := np.isfinite(answers)).all():
            raise self.encoding.overflow(rows, int(finite.all(axis=1).argmin()))
        if self.encoding.task == "regression":
            self.encoding.count_floored(values, counts)
        if unseen is None:
            warn_of(unseen_notes(counts), Override.as_setting)
        return self.on_targets_scale(values)

    def forward(self, inputs: Array) -> Array:
        """The same as `outputs`, from rows that are already encoded."""
        return self.on_targets_scale(run(self.plan, inputs))

    def on_targets_scale(self, values: Array) -> Array:
        """What `outputs` gives for these values of the output neurons."""
        return values if self.output_levels is None else self.network.from_levels(values)

    def probabilities(self, outputs: Array) -> Array:
        """Outputs read as probabilities. Threshold networks give only 0 and 1."""
        return self.encoding.probabilities(outputs)

    def evaluate(self, table: Any) -> Scores:
        """Score the model on a table that has the target columns too."""
        return Predictions.on(self, self.table_of(table)).checked_scores()

    def explain(
        self, table: Any = None, row: int | None = None, *, of: str | None = None, pair: Sequence[str] | None = None
    ) -> dict[str, Any]:
        """What `neurogrow explain --json` prints, for the model, a `row` counted from 1, or a `pair` of columns."""
        from neurogrow.explanation.explaining import explain

        return explain(self, table, row, of, pair)

    def contributions(self, rows: Any, *, of: str | None = None) -> pd.DataFrame:
        """What each column adds to each row's answer. Its `attrs` have the `unit`, what it is `of`, and the `base`."""
        from neurogrow.explanation.contributions import contributions

        return contributions(self, rows, of)

    def effects(self, table: Any = None, columns: Iterable[str] | None = None) -> Effects:
        """Each column's own curve if the model is additive; otherwise its partial dependence."""
        from neurogrow.explanation.effects import effects

        return effects(self, table, columns)

    def read(self, path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
        """Read a table by the column types that the model was trained on."""
        from neurogrow.tables.reading import read_table

        return read_table(path, options or ReadOptions(), like=self.encoding, datasets=self.datasets)

    def table_of(self, rows: Any) -> Table:
        """Rows in any of the forms that a model takes, as a table."""
        if isinstance(rows, str | os.PathLike):
            return self.read(rows)
        return with_gaps(as_table(rows), self.encoding.missing)

    def as_spec(self) -> dict[str, Any]:
        """The plain data that `save` writes."""
        sections = {
            "version": limits.FORMAT_VERSION,
            "description": self.description,
            "seed": self.seed,
            "trained_with": self.trained_with,
            "encoding": self.encoding.model_dump(mode="json", exclude_defaults=True),
            "network": describe_network(self.network.snapshot()),
            "history": self.history and self.history.model_dump(mode="json", exclude_defaults=True),
            "findings": self.findings.model_dump(mode="json", exclude_defaults=True) or None,
        }
        return {key: value for key, value in sections.items() if value is not None}

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model atomically: as YAML if the name ends in .yaml or .yml, otherwise as JSON.

        A file that is no saved model is replaced only with `force`.
        """
        protect(MODEL, path, force=force)
        if Path(path).suffix.lower() in (".yaml", ".yml"):
            from neurogrow.spec.yaml_text import format_yaml

            content, limit = format_yaml(self.as_spec()).encode(), limits.YAML_BYTES
        else:
            content, limit = format_json(self.as_spec()).encode(), limits.JSON_BYTES
        if len(content) > limit:
            advice = "; save it as .json" if limit == limits.YAML_BYTES else ""
            raise OutputError(f"{path}: the file would pass the limit of {limit:,} bytes, and not open again{advice}")
        if limit == limits.JSON_BYTES and (cause := too_large(content)):
            raise OutputError(f"{path}: the file would have {cause}, and not open again")
        write_atomically(path, content)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        check: Any = None,
        max_changed: float = MAX_CHANGED,
        force: bool = False,
        **options: Any,
    ) -> Exported:
        """Write the model as .onnx, .c, .sql or .graphml, with the exporter's `options`, such as `table="loans"`.

        Given rows to `check`, this runs the export on them and compares its predictions with the model's. It refuses
        an export that would spoil more than the share `max_changed` of them. A file that is no earlier export is
        replaced only with `force`.
        """
        exporter = choose_exporter(self.network.registry, Path(path), options)
        return write_export(self, Path(path), exporter, check, max_changed, force)

    def to_networkx(self) -> nx.DiGraph[str]:
        """A plain graph of its own, with a node for each feature and each neuron."""
        return to_networkx(self)

    def render(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Picture | None:
        """Draw the network to a file or, with no path, in a notebook, with the options of `neurogrow.render`."""
        from neurogrow.views.rendering import render

        return render(self, path, **options)

    def to_graphviz(self, **options: Any) -> graphviz.Digraph:
        """The graph that `render` draws, with the same options."""
        from neurogrow.views.rendering import to_graphviz

        return to_graphviz(self, **options)

    def _repr_svg_(self) -> str:
        from neurogrow.views.rendering import svg_of

        return svg_of(self)

    def __repr__(self) -> str:
        size = f"{self.network.n_neurons} neurons, {self.network.n_parameters} parameters"
        return f"<Model: {self.encoding.task}, {len(self.encoding.used)} columns, {size}>"

    def _score_in_history(self) -> tuple[str, float] | None:
        """A model of format 1 has only the error that chose its size."""
        error, targets = self.history.held_out_error if self.history else None, self.encoding.targets
        if error is None or not targets:
            return None
        if self.encoding.task != "regression":
            return "accuracy", 1 - error
        if len(targets) == 1:
            return "rmse", float(np.sqrt(error)) * targets[0].scale
        return ("r2", 1 - error) if all(target.scale != 1 for target in targets) else None

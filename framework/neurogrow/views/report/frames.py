"""The frames of the replay: each saved step of growth, and the model itself."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from neurogrow.arrays import evenly_spaced
from neurogrow.components.criterion import Criterion
from neurogrow.errors import listing
from neurogrow.model.loading import model_at
from neurogrow.model.model import Model
from neurogrow.results.history import Step
from neurogrow.tables.table import Table
from neurogrow.text import count, format_number, format_score, printable
from neurogrow.views.captions import Captions
from neurogrow.views.decision_regions import can_map, regions
from neurogrow.views.growth_curve import GrowthCurve, growth
from neurogrow.views.report.diagrams import Views
from neurogrow.views.report.plots import inline, new_axes
from neurogrow.views.scored_rows import ScoredRows

MAX_FRAMES = 24
MAX_VIEWS, VIEW_BYTES = 40, 700_000
"""The limits of the pictures with opened blocks."""


@dataclass(frozen=True)
class ReplayFrame:
    step: int | None
    """Counted from 0. A refined model is no step of growth, nor is one that did not grow."""
    kept: bool
    """Whether it is the saved model."""
    heading: str
    details: str
    diagram: Views
    regions: Markup | None


class Replay:
    def __init__(self, model: Model, table: Table | None, scored: ScoredRows | None) -> None:
        self.model, self.history, self.table, self.scored = model, model.history, table, scored
        self.steps = self.history.steps if self.history else []
        self.curve = GrowthCurve(model) if self.history and len(self.history.search or self.steps) > 1 else None
        self.frames: list[ReplayFrame] = []
        for step, network in self._models().items():
            self.frames.append(self._frame(step, network))
        self.kept = next(number for number, frame in enumerate(self.frames) if frame.kept)
        self._open_blocks()

    @property
    def remarks(self) -> str:
        """Which steps of growth cannot be replayed, and how to read the curve."""
        if not (self.curve and self.history):
            return ""
        shown, n_steps = sum(frame.step is not None for frame in self.frames), len(self.steps)
        words = []
        if not n_steps:
            words.append("The steps cannot be replayed: the model holds only their scores.")
        if shown < n_steps:
            words.append(f"The replay skips {n_steps - shown:,} of the {n_steps:,} steps, to keep the files small.")
        if 0 < n_steps <= self.curve.chosen:
            words.append(f"The folds chose step {self.curve.chosen + 1}, but on all rows growth ended at {n_steps}.")
        elif n_steps and (later := len(self.history.search) - n_steps) > 0:
            words.append(f"The replay ends at the chosen step; the search tried {count(later, 'more step')}.")
        scores = [np.inf if step.score is None else step.score for step in self.curve.judged]
        if min(scores) < scores[self.curve.chosen]:
            words.append("A later step scored better than the chosen one, but by too little to be worth its size.")
        criterion = self.model.network.registry.all(Criterion).get(self.curve.criterion or "")
        if criterion and not self.curve.scores_are_errors:
            words.append(f"The curve's score is that of the criterion “{criterion.name}”. {criterion.summary()}")
        return " ".join(words)

    def plot(self) -> Markup | None:
        """The learning curve, or the growth curve with a mark for each frame's step."""
        if self.history and self.history.learning_curve:
            growth(self.model, axes := new_axes(2.3))
            return inline(axes, "The training error at each epoch")
        if not ((curve := self.curve) and self.model.encoding.targets):
            return None
        growth(self.model, axes := new_axes(2.4 if self.frames[0].regions else 3.2))
        for number, frame in enumerate(self.frames if len(self.frames) > 1 else ()):
            place = curve.places[min(curve.chosen if frame.step is None else frame.step, len(curve.places) - 1)]
            axes.axvline(place, color="#E69F00", linewidth=8, alpha=0.4, zorder=0, gid=f"now-{number}")
        return inline(axes, "The score at each step of growth")

    def _models(self) -> dict[int | None, Model]:
        """By step. The saved model takes the place of the step that it is."""
        if not (self.curve and self.history and self.steps):
            return {None: self.model}
        chosen = min(self.curve.chosen, len(self.steps) - 1)
        saved = [number for number, step in enumerate(self.steps) if step.network]
        shown = {*evenly_spaced(saved, MAX_FRAMES)} | ({chosen} & set(saved))
        models = {number: model_at(self.model, self.steps[number]) for number in shown}
        if not self.history.refinements:
            models[chosen] = self.model
        in_order: dict[int | None, Model] = dict(sorted(models.items()))
        return in_order | ({None: self.model} if self.history.refinements else {})

    def _frame(self, step: int | None, model: Model) -> ReplayFrame:
        before = self.frames[-1] if self.frames else None
        own = model.network.neurons
        earlier = before.diagram.captions.network.neurons if before else own
        new = [name for name in own if name not in earlier]
        details = [self._errors(model, None if step is None else self.steps[step])]
        if before and step is not None:
            details.append(_changes(before, step, new, len(earlier.keys() - own.keys())))
        picture = _regions(model, self.table) if can_map(model.encoding) else None
        diagram = Views(Captions(model, table=self.table), new if step is not None else ())
        heading = f"{self._name(step)}: {diagram.captions.size}"
        return ReplayFrame(step, model is self.model, heading, " ".join(filter(None, details)), diagram, picture)

    def _name(self, step: int | None) -> str:
        if step is not None and self.curve:
            return f"Step {step + 1} of {len(self.curve.judged)}"
        refiners = [printable(each.name) for each in self.history.refinements] if self.history else []
        return f"After {' and '.join(refiners)}" if refiners else "The network"

    def _errors(self, model: Model, step: Step | None) -> str:
        scored, parts = self.scored, []
        if step and self.curve and model.encoding.targets and not (scored and scored.kind == "train"):
            halfway = " at a threshold of 0.5" * (model.threshold not in (None, 0.5))
            parts.append(_training_errors(self.curve, step) + halfway)
        if scored:
            scores = scored.own if model is self.model else model.evaluate(self.table)
            if scores.accuracy is None:
                parts.append(f"RMSE {format_score('rmse', scores.rmse)} on {scored.rows}")
            else:
                right = np.trace(scores.confusion) if scores.confusion else round(scores.accuracy * scores.rows)
                parts.append(f"{scores.rows - right:,} wrong among {scored.rows}")
        return f"{'; '.join(parts)}." if parts else ""

    def _open_blocks(self) -> None:
        """The saved model's blocks first, and then those of the other steps, as far as the limits allow."""
        views, size = 0, 0
        for frame in sorted(self.frames, key=lambda frame: not frame.kept):
            while views < MAX_VIEWS and size < VIEW_BYTES and (view := frame.diagram.open_next()):
                views, size = views + 1, size + len(view.svg)


def _training_errors(curve: GrowthCurve, step: Step) -> str:
    if curve.model.encoding.task == "regression":
        return f"{curve.error_name} {format_number(curve.errors([step])[0])} on the training rows"
    history = curve.history
    counts = np.array([each.error for each in history.steps]) * history.rows
    if history.weighted or not np.allclose(counts, counts.round(), rtol=0):  # format 1 does not tell of weights
        return f"{format_score('accuracy', step.error)} of the training rows' weight is wrong"
    return f"{step.error * history.rows:,.0f} wrong among {count(history.rows, 'training row')}"


def _changes(before: ReplayFrame, step: int, new: list[str], removed: int) -> str:
    changes = []
    if new:
        changes.append(f"added {listing(map(printable, new)) if len(new) <= 3 else count(len(new), 'neuron')}")
    if removed:
        changes.append(f"removed {count(removed, 'neuron')}")
    words = ", and ".join(changes) or "changed only weights"
    if skipped := step - (before.step or 0) - 1:
        return f"Skipping {count(skipped, 'step')}: since step {step - skipped}, growth {words}."
    return f"This step {words}."


def _regions(model: Model, table: Table | None) -> Markup:
    regions(model, table, axes := new_axes(3.5))
    axes.set_rasterization_zorder(4.5)  # thousands of points are smaller as one picture, under the texts
    for frame in [axes.xaxis, axes.yaxis, *axes.spines.values()]:
        frame.set_zorder(4.6)
    return inline(axes, "What the network answers at each point")

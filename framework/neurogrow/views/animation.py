"""Filming a fit as a GIF: the lines as a rule learns or the regions as a network grows, beside the error so far."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from PIL import Image

from neurogrow.arrays import evenly_spaced
from neurogrow.components.hooks import Epoch, Event, Presentation
from neurogrow.components.registry import Registry
from neurogrow.errors import DataError
from neurogrow.files import ANIMATION, format_of, write_atomically
from neurogrow.model.loading import model_at
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron
from neurogrow.notes import Override, warn_of
from neurogrow.tables.table import Table
from neurogrow.text import count
from neurogrow.training.fitting import open_source, prepare, train
from neurogrow.training.setup import Setup
from neurogrow.training.starting import outlined_network
from neurogrow.views.decision_regions import can_map, regions, shown_rows
from neurogrow.views.figures import OKABE_ITO, Plot, mark_counts

MAX_FRAMES = 48
SPACING = 1.15
"""Learning slows down, so each epoch that is filmed is at least this many times the last."""
MAX_PREVIEWED_ROWS = 5000
"""Listening for a strategy's previews costs a trace, so a longer table is filmed only step by step."""
SIZE, DPI, COLOURS = (7.6, 4.0), 90, 96
SECONDS, SLOWEST, LAST_FRAME = 7.0, 0.9, 2.5
"""How long a film aims to last, the longest frame, and the pause before it starts again."""


@dataclass(frozen=True)
class FilmFrame:
    model: Model
    caption: str
    time: float
    """The epoch, or the step of growth."""
    row: int | None = None
    """A row to point out."""


@dataclass(frozen=True)
class Film:
    """An animation that plays in a notebook. `model` is what the fit gave."""

    frames: Sequence[FilmFrame] = field(repr=False)
    model: Model
    table: Table = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self._gif())

    def _repr_html_(self) -> str:
        return (
            f'<img alt="The network as it learns" src="data:image/gif;base64,{base64.b64encode(self._gif()).decode()}">'
        )

    def _gif(self) -> bytes:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            images = self._images()
        sample = np.vstack([np.asarray(image) for image in (*images[:: len(images) // 3 + 1], images[-1])])
        palette = Image.fromarray(sample).quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
        first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
        seconds = [min(SECONDS / len(images), SLOWEST)] * len(rest) + [LAST_FRAME]
        content = io.BytesIO()
        first.save(content, "GIF", save_all=True, append_images=rest, duration=[1000 * s for s in seconds], loop=0)
        return content.getvalue()

    def _images(self) -> list[Image.Image]:
        figure = Plot(figsize=SIZE, dpi=DPI)
        left, right = figure.add_axes((0.1, 0.125, 0.415, 0.73)), figure.add_axes((0.625, 0.125, 0.35, 0.73))
        errors = [self._error(frame.model) for frame in self.frames]
        limits, images = None, []
        for number in reversed(range(len(self.frames))):  # the last frame sets the limits of all
            for axes in figure.axes[2:]:  # a colour bar
                axes.remove()
            left.clear()
            self._draw_regions(left, self.frames[number])
            limits = limits or (left.get_xlim(), left.get_ylim())
            left.set(xlim=limits[0], ylim=limits[1])
            left.locator_params(nbins=6)
            right.clear()
            self._draw_errors(right, errors, number)
            figure.savefig(content := io.BytesIO(), format="png", pil_kwargs={"compress_level": 0})
            images.append(Image.open(content).convert("RGB"))
        return images[::-1]

    def _draw_regions(self, axes: Axes, frame: FilmFrame) -> None:
        regions(frame.model, self.table, axes)
        if frame.row is not None:
            x, y = shown_rows(frame.model, self.table)[0][frame.row]
            axes.scatter(x, y, s=320, facecolors="none", edgecolors="black", linewidths=1.5, zorder=4)

    def _draw_errors(self, axes: Axes, errors: list[float], now: int) -> None:
        grew = not (self.model.history and self.model.history.learning_curve)
        by_row = any(frame.row is not None for frame in self.frames)
        times = [frame.time for frame in self.frames]
        if by_row:
            times = list(accumulate(float(frame.row is not None) for frame in self.frames))
        axes.plot(times, errors, color="0.88", linewidth=1.5)
        axes.plot(times[: now + 1], errors[: now + 1], color=OKABE_ITO[0], linewidth=2)
        axes.plot(times[now], errors[now], "o", color=OKABE_ITO[0], clip_on=False)
        axes.set_title(self.frames[now].caption, loc="left", fontsize=12, pad=12)
        mark_counts(axes, "corrections" if by_row else "step" if grew else "epoch")
        axes.set_ylim(0, 1.05 * max(errors) or 1)
        if self.model.encoding.task == "regression":
            axes.set_ylabel("training RMSE")
        else:
            axes.set_ylabel("training rows wrong")
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if max(errors) > 0.08 else 1))

    def _error(self, model: Model) -> float:
        scores = model.evaluate(self.table)
        return (scores.rmse or 0.0) if scores.accuracy is None else 1 - scores.accuracy


def animate(
    source: Any,
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    table: Any = None,
    plugins: Iterable[object] = (),
) -> Model | Film:
    """Train as `fit` does, on two inputs or a curve of one, and write the learning or the growth as a GIF.

    It returns the model or, with no path, the film, which plays in a notebook.
    """
    if path is not None:
        format_of(path, ANIMATION)
    setup = prepare(*open_source(source, settings, Registry(plugins), table))
    film_of = start_filming(setup)
    result = train(setup)
    warn_of(result.notes, Override.as_setting)
    film = film_of(result.model)
    if path is None:
        return film
    film.save(path)
    return result.model


class _Shot(NamedTuple):
    """The neurons that have changed. `row` is the one that changed them."""

    caption: str
    epoch: float
    neurons: Mapping[str, Neuron]
    row: int | None = None


def start_filming(setup: Setup) -> Callable[[Model], Film]:
    """Listen to the fit of this setup. Returns what makes the film, once the model is there."""
    if not can_map(encoding := setup.rows.encoding) or not encoding.targets:
        raise DataError(
            "an animation needs a target and two columns of numbers, or one for regression; "
            f"this table gives {count(len(encoding.features), 'input')} and {count(len(encoding.targets), 'target')}"
        )
    frames_of = _film_growth(setup) if setup.recipe.strategy.grows else _film_learning(setup)
    return lambda model: Film(frames_of(model), model, setup.rows.table)


def _film_growth(setup: Setup) -> Callable[[Model], list[FilmFrame]]:
    events: list[Event] = []

    def keep(event: Event) -> None:
        if event.preview:
            events.append(event)

    if len(setup.rows) <= MAX_PREVIEWED_ROWS:
        setup.recipe.registry.listen(neurogrow_observe_event=keep)
    return lambda model: _within_steps(model, events) if events else _by_step(model)


def _by_step(model: Model) -> list[FilmFrame]:
    assert model.history is not None
    steps = model.history.steps if model.history.search else model.history.steps[: model.history.chosen + 1]
    earlier = steps if model.history.refinements else steps[:-1]
    saved = evenly_spaced([number for number, step in enumerate(earlier) if step.network], MAX_FRAMES)
    models = {number + 1: model_at(model, earlier[number]) for number in saved} | {len(earlier) + 1: model}
    return [FilmFrame(each, _size(each), number) for number, each in models.items()]


def _within_steps(model: Model, events: list[Event]) -> list[FilmFrame]:
    """The first events change the most, so the frames thin out."""
    frames = []
    for number in np.unique(np.geomspace(1, len(events), MAX_FRAMES // 2).round().astype(int)).tolist():
        event = events[number - 1]
        assert event.preview is not None
        shown = Model(event.preview(), model.encoding)
        frames.append(FilmFrame(shown, f"{event.event.capitalize()} {number:,}: {_size(shown)}", number))
    return [*frames, FilmFrame(model, f"Finished: {_size(model)}", len(events) + 1)]


def _film_learning(setup: Setup) -> Callable[[Model], list[FilmFrame]]:
    """Some epochs of each unit's last training, on all rows; or a hand-written threshold unit's first corrections."""
    start = outlined_network(setup)
    epochs: dict[str | None, list[_Shot]] = {}
    corrections: list[_Shot] = []
    corrected: set[str] = set()

    def keep_epoch(epoch: Epoch) -> None:
        shots = epochs.setdefault(epoch.unit, [])
        if shots and epoch.number <= shots[-1].epoch:
            shots.clear()
        if not shots or epoch.number >= SPACING * shots[-1].epoch:
            shots.append(_Shot(f"Epoch {epoch.number:,.0f}", epoch.number, epoch.neurons))

    def keep_row(presentation: Presentation) -> None:
        (name,), epoch, row = presentation.after, presentation.epoch, presentation.row
        weights = presentation.before[name], presentation.after[name]
        before, after = ({name: replace(start[name], weights=each[1:], bias=each[0])} for each in weights)
        if name not in corrected:
            corrected.add(name)
            corrections.append(_Shot("Start", 0, before))
        if len(corrections) < MAX_FRAMES * len(corrected) and not np.array_equal(*weights):
            corrections.append(_Shot(f"Epoch {epoch}: row {row + 1} was wrong", epoch, after, row))

    setup.recipe.registry.listen(neurogrow_observe_epoch=keep_epoch)
    if setup.recipe.units == "threshold" and setup.by_hand and len(setup.rows) <= MAX_FRAMES:
        setup.recipe.registry.listen(neurogrow_observe_row=keep_row)
    return lambda model: _by_shot(model, start, corrections or [shot for own in epochs.values() for shot in own])


def _by_shot(model: Model, start: Network, shots: list[_Shot]) -> list[FilmFrame]:
    frames, network, kept = [], start.copy(), set(evenly_spaced(range(len(shots)), MAX_FRAMES))
    for number, shot in enumerate(shots):
        network.edit(shot.neurons)
        if number in kept:
            frames.append(FilmFrame(Model(network.copy(), model.encoding), shot.caption, shot.epoch, shot.row))
    last = model.history.learning_curve[-1][0] if model.history and model.history.learning_curve else 0
    return [*frames, FilmFrame(model, f"After {count(round(last), 'epoch')}" if last else "Trained", last)]


def _size(model: Model) -> str:
    patches = model.network.n_patches
    return count(model.network.n_neurons, "neuron") + (f", with {count(patches, 'patch')}" if patches else "")

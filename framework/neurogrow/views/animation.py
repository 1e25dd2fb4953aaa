"""Filming a fit: the lines as a rule learns, or the regions as a network grows."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neurogrow.arrays import evenly_spaced
from neurogrow.components.hooks import Epoch, Event, Presentation
from neurogrow.components.registry import Registry
from neurogrow.errors import DataError
from neurogrow.files import ANIMATION, format_of
from neurogrow.model.loading import model_at
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron
from neurogrow.notes import Override, warn_of
from neurogrow.text import count
from neurogrow.training.fitting import open_source, prepare, train
from neurogrow.training.setup import Setup
from neurogrow.training.starting import outlined_network
from neurogrow.views.decision_regions import can_map
from neurogrow.views.film import Film, FilmFrame

MAX_FRAMES = 48
SPACING = 1.15
"""Learning slows down, so each epoch that is filmed is at least this many times the last."""
MAX_PREVIEWED_ROWS = 5000
"""Listening for a strategy's previews costs a trace, so a longer table is filmed only step by step."""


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

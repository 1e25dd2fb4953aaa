"""Applying the spec's refiners.

The grown network has seen all rows, so none of them can judge a change to it. Each refiner is therefore tried
on the folds' networks first, and what did no harm on their held-out rows is then done to the final network.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from neurogrow.components.criterion import Criterion
from neurogrow.components.refiner import Refiner
from neurogrow.data.rows import Fold
from neurogrow.errors import TrainingError
from neurogrow.network.budget import BudgetReached
from neurogrow.notes import Note
from neurogrow.results.history import Refinement, Step
from neurogrow.training.growth import GROWTH_SHARE, Growth, Trained, choose_size
from neurogrow.training.proposals import carry_out, find_winners, search_proposals
from neurogrow.training.setup import Setup, Sizing


@dataclass(frozen=True)
class Refined:
    final: Trained
    validated: Sequence[Trained]
    """The networks that stand in for it on held-out rows, refined as it was."""
    refinements: Sequence[Refinement] = ()
    notes: Sequence[Note] = ()
    interrupted: bool = False

    def told(self, note: Note) -> "Refined":
        return replace(self, notes=[*self.notes, note])


def refine(setup: Setup, search: Growth, grown: Growth) -> Refined:
    """On Ctrl-C, or when the time runs out, the last network that was accepted stands."""
    refiners, rng = setup.recipe.refiners, setup.generator("refine")
    state = Refined(grown.trained[0], search.trained if setup.sizing.holds_out else ())
    if not refiners or grown.ending.reason == "interrupted":
        return state
    any_rows_can_judge = setup.exact or not setup.rows.encoding.targets or all(each.lossless for each in refiners)
    try:
        if not (state.validated or any_rows_can_judge):
            if not (validated := _grow_on_folds(setup)):
                text = "The network was not refined, since no rows could be held out to judge the result"
                return state.told(Note("unfinished", text))
            state = replace(state, validated=validated)
        for refiner, own_rng in zip(refiners, rng.spawn(len(refiners)), strict=True):
            state = _apply(setup, refiner, state, own_rng)
    except KeyboardInterrupt:
        return replace(state, interrupted=True)
    except BudgetReached:
        text = f"The budget of {setup.recipe.stop.max_seconds:g} seconds ran out before refining had finished"
        return state.told(Note("unfinished", text))
    return state


def _apply(setup: Setup, refiner: Refiner, state: Refined, rng: Generator) -> Refined:
    trials = state.validated or [state.final]
    trial_rng, final_rng = rng.spawn(2)
    search = search_proposals(setup, refiner, trials, trial_rng)
    if not (winners := find_winners(refiner, search)):
        own_reason = search.ending.detail if search.ending else None
        return _declined(state, refiner, _failure(setup, refiner, search.steps, bool(state.validated)) or own_reason)

    if len(trials) == 1 and trials[0].fold is state.final.fold:  # the final network was its own trial
        final = search
    else:
        on_own_rows = replace(state.final, fold=Fold(state.final.fold.training, state.final.fold.training))
        final = search_proposals(setup, refiner, [on_own_rows], final_rng)
    if (place := carry_out(refiner, search, winners, final)) is None:
        return _declined(state, refiner, "what worked on the folds did not work on the final network")

    result = replace(state.final, snapshot=final.networks[min(place, len(final.steps) - 1)][0])
    validated = [
        replace(trial, snapshot=own) for trial, own in zip(state.validated, search.networks[place], strict=False)
    ]
    before, after = state.final.network(), result.network()
    parts = [f"Refining with {refiner.name} {refiner.account(before, after)}"]
    if after.n_parameters != before.n_parameters:
        parts.append(f"parameters went from {before.n_parameters:,} to {after.n_parameters:,}")
    if validated and not refiner.lossless:
        parts.append(f"the held-out {_change(setup, search.steps[0], search.steps[place])}")
    error = search.steps[place].error if validated else None
    record = Refinement(name=refiner.name, neurons=after.n_neurons, parameters=after.n_parameters, held_out_error=error)
    return Refined(result, validated, [*state.refinements, record], [*state.notes, Note("method", "; ".join(parts))])


def _grow_on_folds(setup: Setup) -> list[Trained]:
    """Growth held nothing out, so do it again without the rows that the default criterion would hold out."""
    if setup.seen:
        lossy = next(refiner for refiner in setup.recipe.refiners if not refiner.lossless)
        raise TrainingError(
            f"a saved model has seen its training rows, so they cannot judge what {lossy.name} does "
            "to it; give a separate --validation table"
        )
    assert setup.sizing in (Sizing.FORMULA, Sizing.NONE)
    registry, seconds = setup.recipe.registry, setup.recipe.stop.max_seconds or 0
    criterion = registry.all(Criterion)[registry.defaults("criterion")[0]]()
    folds, trained = criterion.split(setup.rows, setup.generator("split")), []
    for done, fold in enumerate(folds, 1):
        later = setup.began + seconds * (1 - GROWTH_SHARE) / 2 * done / len(folds)  # half of the time that is left
        growth = choose_size(replace(setup, folds=[Fold(fold.training, fold.training)], began=later))
        if growth.ending.reason == "interrupted":
            raise KeyboardInterrupt
        trained.append(replace(growth.trained[0], fold=fold))
    return trained


def _declined(state: Refined, refiner: Refiner, reason: str | None) -> Refined:
    text = f"Refining with {refiner.name} changed nothing: {reason or 'it found nothing to change'}"
    return state.told(Note("unfinished", text))


def _failure(setup: Setup, refiner: Refiner, steps: Sequence[Step], held_out: bool) -> str | None:
    """Why no proposal won, if there was any."""
    given, *proposals = steps
    if not proposals:
        return None
    which = "smaller network" if refiner.goal == "size" else "network"
    failure = f"it found no {which} that does as well on the {'held-out' if held_out else 'training'} rows"
    best = min(proposals, key=lambda step: step.error)
    return f"{failure} (at best, the {_change(setup, given, best)})" if best.error > given.error else failure


def _change(setup: Setup, old: Step, new: Step) -> str:
    if setup.rows.encoding.task == "regression":
        return f"squared error changed by {new.error / old.error - 1 if old.error else 0:+.1%}"
    return f"error went from {old.error:.1%} to {new.error:.1%}"

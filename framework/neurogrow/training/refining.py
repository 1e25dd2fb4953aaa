"""Applying the spec's refiners.

The grown network has seen all rows, so none of them can judge a change to it. Each refiner is therefore tried
on the folds' networks first, and what did no harm on their held-out rows is then done to the final network.
"""

from collections.abc import Sequence
from dataclasses import replace

from numpy.random import Generator

from neurogrow.components.criterion import Criterion
from neurogrow.components.refiner import Refiner
from neurogrow.data.rows import Fold
from neurogrow.errors import TrainingError
from neurogrow.network.budget import BudgetReached
from neurogrow.notes import Note
from neurogrow.results.history import Refinement, Step
from neurogrow.training.clock import INTERRUPTED, Clock
from neurogrow.training.growth import repeat
from neurogrow.training.proposals import carry_out, find_winners, search_proposals
from neurogrow.training.result import Result, Trial
from neurogrow.training.setup import Setup


def refine(result: Result, clock: Clock) -> Result:
    """On Ctrl-C, or when the time runs out, the last network that was accepted stands."""
    setup, refiners = result.setup, result.setup.recipe.refiners
    if not refiners or clock.interrupted:
        return result
    preserved = all(each.preserves_function for each in refiners)
    any_rows_can_judge = setup.exact or not setup.rows.encoding.targets or preserved
    with clock.interruptible():
        try:
            if not (result.trials or any_rows_can_judge):
                result = replace(result, trials=_trials_on_folds(result, clock.share(0.5)))
            if not (result.trials or any_rows_can_judge):
                text = "The network was not refined, since no rows could be held out to judge the result"
                return result.told(Note("unfinished", text))
            for refiner, rng in zip(refiners, setup.generator("refine").spawn(len(refiners)), strict=True):
                result = _apply(refiner, result, rng, clock)
        except BudgetReached:
            text = f"The budget of {setup.recipe.stop.max_seconds:g} seconds ran out before refining had finished"
            result = result.told(Note("unfinished", text))
    return replace(result, ending=INTERRUPTED) if clock.interrupted else result


def _apply(refiner: Refiner, result: Result, rng: Generator, clock: Clock) -> Result:
    setup, before = result.setup, result.final
    trials = result.trials or [before]
    trial_rng, final_rng = rng.spawn(2)
    search = search_proposals(setup, refiner, trials, trial_rng, clock)
    if not (winners := find_winners(refiner, search)):
        own_reason = search.ending.detail if search.ending else None
        return _declined(result, refiner, _failure(setup, refiner, search.steps, bool(result.trials)) or own_reason)

    if len(trials) == 1 and trials[0].fold is before.fold:  # the final network was its own trial
        final = search
    else:
        on_own_rows = Trial(before.network, Fold(before.fold.training, before.fold.training))
        final = search_proposals(setup, refiner, [on_own_rows], final_rng, clock)
    if (place := carry_out(refiner, search, winners, final)) is None:
        return _declined(result, refiner, "what worked on the folds did not work on the final network")

    [after] = final.networks_at(min(place, len(final.steps) - 1))
    networks = [after] if final is search else search.networks_at(place)
    trials = [Trial(own, trial.fold) for trial, own in zip(result.trials, networks, strict=False)]
    done, *details = refiner.describe(before.network, after).split("\n")
    parts = [f"Refining with {refiner.name} {done}"]
    if after.n_parameters != before.network.n_parameters:
        parts.append(f"parameters went from {before.network.n_parameters:,} to {after.n_parameters:,}")
    if trials and not refiner.preserves_function:
        parts.append(f"the held-out {_change(setup, search.steps[0], search.steps[place])}")
    error = search.steps[place].error if trials else None
    record = Refinement(name=refiner.name, neurons=after.n_neurons, parameters=after.n_parameters, held_out_error=error)
    result = replace(result, final=Trial(after, before.fold), trials=trials, refinements=[*result.refinements, record])
    return result.told(Note("method", "; ".join(parts), details=tuple(details)))


def _trials_on_folds(result: Result, clock: Clock) -> list[Trial]:
    """Growth held nothing out, so repeat it without the rows that the default criterion would hold out."""
    setup, registry = result.setup, result.setup.recipe.registry
    if setup.seen:
        lossy = next(refiner for refiner in setup.recipe.refiners if not refiner.preserves_function)
        raise TrainingError(
            f"a saved model has seen its training rows, so they cannot judge what {lossy.name} does "
            "to it; give a separate --validation table"
        )
    criterion = registry.all(Criterion)[registry.defaults("criterion")[0]]()
    folds = criterion.split(setup.rows, setup.generator("split"))
    repeated = [repeat(result, fold, clock) for fold in folds]
    if clock.ending:
        raise KeyboardInterrupt if clock.interrupted else BudgetReached("max_seconds")
    return [each.final for each in repeated if isinstance(each, Result)]


def _declined(result: Result, refiner: Refiner, reason: str | None) -> Result:
    text = f"Refining with {refiner.name} changed nothing: {reason or 'it found nothing to change'}"
    return result.told(Note("unfinished", text))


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

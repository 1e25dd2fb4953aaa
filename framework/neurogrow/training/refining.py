"""Applying the spec's refiners.

The grown network has seen all rows, so none of them can judge a change to it. Each refiner is therefore tried
on the folds' networks first, and what did no harm on their held-out rows is then done to the final network.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.random import Generator

from neurogrow.components.criterion import Criterion
from neurogrow.components.refiner import Refiner
from neurogrow.components.strategy import Steps
from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.notes import Note
from neurogrow.results.history import Refinement, Step
from neurogrow.training.growth import Fit, Trial, repeat
from neurogrow.training.search import OUT_OF_TIME, ROUNDING, Run, Search, share
from neurogrow.training.setup import Setup
from neurogrow.training.starting import NoStep

PATIENCE = 4
"""How many proposals in a row may neither win nor come closer before the rest are skipped."""
BRIER_SLACK = 0.002
"""A rise in the Brier score that is too small to count as harm, where the classes are of like size."""
DRIFT = 0.05
"""The fraction by which squared errors on different rows may differ without meaning anything."""


def refine(fit: Fit, deadline: float | None) -> None:
    """When the time runs out, the last network that was accepted stands."""
    setup, refiners = fit.setup, fit.setup.recipe.refiners
    any_rows_can_judge = setup.exact or not setup.rows.encoding.targets or all(r.preserves_function for r in refiners)
    try:
        if not (fit.trials or any_rows_can_judge):
            fit.trials = _trials_on_folds(fit, share(deadline, 0.5))
        if not (fit.trials or any_rows_can_judge):
            text = "The network was not refined, since no rows could be held out to judge the result"
            fit.notes.append(Note("unfinished", text))
            return
        for refiner, rng in zip(refiners, setup.generator("refine").spawn(len(refiners)), strict=True):
            if reason := _apply(refiner, fit, rng, deadline):
                fit.notes.append(Note("unfinished", f"Refining with {refiner.name} changed nothing: {reason}"))
    except BudgetReached:
        text = f"The budget of {setup.recipe.stop.max_seconds:g} seconds ran out before refining had finished"
        fit.notes.append(Note("unfinished", text))


def _apply(refiner: Refiner, fit: Fit, rng: Generator, deadline: float | None) -> str | None:
    """Give the fit the refiner's best proposal, or else say why there is none."""
    setup, (before, fold) = fit.setup, fit.final
    trials = fit.trials or [fit.final]
    trial_rng, final_rng = rng.spawn(2)
    final = search = _search(setup, refiner, trials, trial_rng, deadline)
    if not (winners := _find_winners(refiner, search)):
        return _failure(fit, refiner, search)
    if len(trials) > 1 or trials[0].fold is not fold:  # unless the final network was its own trial
        final = _search(setup, refiner, [Trial(before, Fold(fold.training, fold.training))], final_rng, deadline)
    if (place := _carry_out(refiner, search, winners, final)) is None:
        return "what worked on the folds did not work on the final network"

    [after] = final.networks_at(min(place, len(final.steps) - 1))
    networks = [after] if final is search else search.networks_at(place)
    trials = [Trial(own, trial.fold) for trial, own in zip(fit.trials, networks, strict=False)]
    done, *details = refiner.describe(before, after).split("\n")
    parts = [f"Refining with {refiner.name} {done}"]
    if after.n_parameters != before.n_parameters:
        parts.append(f"parameters went from {before.n_parameters:,} to {after.n_parameters:,}")
    if trials and not refiner.preserves_function:
        parts.append(f"the held-out {_change(setup, search.steps[0], search.steps[place])}")
    error = search.steps[place].error if trials else None
    record = Refinement(name=refiner.name, neurons=after.n_neurons, parameters=after.n_parameters, held_out_error=error)
    fit.final, fit.trials, fit.refinements = Trial(after, fold), trials, [*fit.refinements, record]
    fit.notes.append(Note("method", "; ".join(parts), details=tuple(details)))
    return None


def _trials_on_folds(fit: Fit, deadline: float | None) -> list[Trial]:
    """Growth held nothing out, so repeat it without the rows that the default criterion would hold out."""
    setup, registry = fit.setup, fit.setup.recipe.registry
    if setup.seen:
        lossy = next(refiner for refiner in setup.recipe.refiners if not refiner.preserves_function)
        raise TrainingError(
            f"a saved model has seen its training rows, so they cannot judge what {lossy.name} does "
            "to it; give a separate --validation table"
        )
    criterion = registry.all(Criterion)[registry.defaults("criterion")[0]]()
    trials = []
    for fold in criterion.split(setup.rows, setup.generator("split")):
        with suppress(NoStep):
            trials.append(Trial(repeat(fit, fold.training, deadline).final.network, fold))
        Budget(deadline=deadline).check()
    return trials


def _search(setup: Setup, refiner: Refiner, trials: Sequence[Trial], rng: Generator, deadline: float | None) -> Search:
    """The refiner at work on each network, scored by the squared error on that network's held-out rows."""
    declared = setup.checked.network
    stays_frozen = {name for name, neuron in declared.neurons.items() if neuron.frozen} if declared else set()
    runs, validation = [], []
    for trial, own_rng in zip(trials, rng.spawn(len(trials)), strict=True):
        network, task = trial.network.copy(), setup.task(trial.fold.training)
        task = task.consistent() if task.exact else task
        thawed = [name for name, neuron in network.neurons.items() if neuron.frozen and name not in stays_frozen]
        network.edit({name: replace(network[name], frozen=False) for name in thawed})
        network.budget = replace(setup.budget(trial.fold.training.encoding), deadline=deadline)
        runs.append(_run(refiner, network, task, own_rng))
        validation.append(task if task.exact else setup.task(trial.fold.held_out))
    return Search(
        runs, validation, lambda network, rows: rows.squared_error(network) if rows.n_outputs else 0, deadline
    )


def _find_winners(refiner: Refiner, search: Search) -> list[int]:
    """Run the search. Returns the steps that did no harm and beat the winners before them."""
    winners: list[int] = []
    steps, waited = search.steps, 0
    _step(search)
    while waited < PATIENCE and _step(search):
        given, *earlier, step = steps
        best = steps[winners[-1]] if winners else given
        better = _size(step) < _size(best) if refiner.goal == "size" else not winners or _loss(step) < _loss(best)
        won = better and _harmless(step, given, search.validation[0], refiner.error_tolerance)
        if won:
            winners.append(len(steps) - 1)
        came_closer = all(_loss(step) < _loss(other) for other in earlier)
        waited = 0 if won or came_closer else waited + 1
    return winners


def _carry_out(refiner: Refiner, trials: Search, winners: Sequence[int], final: Search) -> int | None:
    """The best winner that also works out for the final network.

    Its training rows cannot approve a proposal, but they can expose one that went wrong where the folds' did not:
    it fits them worse than it did before, and worse than the folds' fit rows that they had never seen.
    """
    while len(final.steps) <= winners[-1] and _step(final):
        pass
    given, rows = final.steps[0], final.validation[0]
    for place in reversed(winners):
        step = final.steps[min(place, len(final.steps) - 1)]
        if step is given or (refiner.goal == "size" and _size(step) >= _size(given)):
            return None
        bound = max(_loss(given), _loss(trials.steps[place])) * (1 + DRIFT) + _slack(rows)
        if rows.exact or _loss(step) <= bound + ROUNDING**2:
            return place
    return None


def _run(refiner: Refiner, network: Network, task: Task, rng: Generator) -> Run:
    """Its first step is the network as given, and each later one a proposal."""

    def steps(budget: Budget) -> Steps:
        yield None
        proposals = refiner.refine(network, task, rng)
        if not hasattr(proposals, "send"):
            raise TrainingError(f"the `refine` of refiner {refiner.name!r} must `yield` each network that it proposes")
        try:
            while True:
                if not isinstance(proposal := next(proposals), Network):
                    raise TrainingError(f"refiner {refiner.name!r} must yield networks, not {proposal!r}")
                budget.check(proposal.n_neurons, proposal.n_parameters)
                run.network = proposal
                yield None
        except StopIteration as end:
            return cast("str | None", end.value)
        except BudgetReached as reached:
            if reached.limit == "max_seconds":
                raise
            return f"its result would not fit in {reached.limit}"

    run = Run(network, task, steps(network.budget), stops_at_zero=False)
    return run


def _step(search: Search) -> bool:
    """Running out of time is raised, since a refiner that was not judged in full must not be applied."""
    taken = search.step()
    if not taken and search.ending == OUT_OF_TIME:
        raise BudgetReached("max_seconds")
    return taken


def _harmless(new: Step, old: Step, rows: Task, error_tolerance: float) -> bool:
    """Error rates are coarse, and one of many proposals would pass by luck: so the Brier score is watched too."""
    if rows.exact:
        return new.error <= old.error
    factor = 1 + error_tolerance + ROUNDING
    if rows.has_labels and _loss(new) > _loss(old) * factor + _slack(rows):
        return False
    return new.error <= old.error * factor + ROUNDING**2


def _slack(rows: Task) -> float:
    """With a rare class every Brier score is small, and so is the slack."""
    if not rows.has_labels:
        return 0.0
    base_rates = np.average(rows.targets, axis=0, weights=rows.weights)
    return BRIER_SLACK * min(1.0, 4 * float(base_rates @ (1 - base_rates)))


def _loss(step: Step) -> float:
    return math.inf if step.score is None else step.score


def _size(step: Step) -> float:
    return step.neurons + step.parameters


def _failure(fit: Fit, refiner: Refiner, search: Search) -> str:
    """Why no proposal won."""
    given, *proposals = search.steps
    if not proposals:
        return (search.ending.detail if search.ending else None) or "it found nothing to change"
    which = "smaller network" if refiner.goal == "size" else "network"
    failure = f"it found no {which} that does as well on the {'held-out' if fit.trials else 'training'} rows"
    best = min(proposals, key=lambda step: step.error)
    return f"{failure} (at best, the {_change(fit.setup, given, best)})" if best.error > given.error else failure


def _change(setup: Setup, old: Step, new: Step) -> str:
    if setup.rows.encoding.task == "regression":
        return f"squared error changed by {new.error / old.error - 1 if old.error else 0:+.1%}"
    return f"error went from {old.error:.1%} to {new.error:.1%}"

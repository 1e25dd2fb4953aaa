"""Choosing the strategy, rule and criterion that a spec asks for or leaves to the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from neurogrow.components.activation import Activation
from neurogrow.components.base import TaskKind
from neurogrow.components.criterion import Criterion
from neurogrow.components.refiner import Refiner
from neurogrow.components.registry import Registry
from neurogrow.components.rule import NoRule, Rule, Units
from neurogrow.components.strategy import Strategy
from neurogrow.errors import listing
from neurogrow.network.declaration import Choice
from neurogrow.spec.document import Problem
from neurogrow.spec.models import Spec, StopSpec
from neurogrow.spec.problems import build_component, validate

_UNITS = {"threshold": "step units, which have no gradient", "smooth": "smooth units"}


@dataclass(frozen=True)
class Recipe:
    """Everything that decides how a network is trained, with every default filled in."""

    strategy: Strategy
    rule: Rule
    criterion: Criterion
    refiners: tuple[Refiner, ...]
    stop: StopSpec
    seed: int
    registry: Registry

    @property
    def units(self) -> Units | None:
        """The kind of neuron that is trained; None if the strategy sets its weights itself."""
        return None if isinstance(self.rule, NoRule) else self.rule.units

    def as_spec(self) -> dict[str, Any]:
        stop = self.stop.model_dump(exclude={"criterion"})
        asked = self.stop.criterion is not None or (self.strategy.stopping().holds_out and not self.stop.exact)
        return {
            "strategy": self.strategy.as_spec(),
            "rule": None if isinstance(self.rule, NoRule) else self.rule.as_spec(),
            "refine": [refiner.as_spec() for refiner in self.refiners],
            "stop": stop | {"criterion": self.criterion.as_spec() if asked else None},
        }


def choose_recipe(
    spec: Spec,
    registry: Registry,
    declared: Sequence[Activation] | None,
    kind: TaskKind | None,
    problems: list[Problem],
) -> Recipe | None:
    """The recipe, or None after adding to `problems`. `declared` are a given network's trainable units."""
    before = len(problems)
    if spec.trained_with and not (spec.strategy and spec.strategy.name):
        spec = _as_before(spec, spec.trained_with, problems)
    choice = spec.strategy or Choice()
    if choice.name is None:
        choice = choice.model_copy(update={"name": _default_strategy(spec, registry, declared, kind)})
    strategy = build_component(registry, "strategy", choice, ("strategy",), problems)
    rule = _choose_rule(spec.rule, strategy, declared or (), registry, problems)
    choice = spec.stop.criterion or Choice()
    if choice.name is None:
        choice = choice.model_copy(update={"name": next(iter(registry.defaults("criterion")), None)})
    criterion = build_component(registry, "criterion", choice, ("stop", "criterion"), problems)
    refiners = [build_component(registry, "refiner", c, ("refine", n), problems) for n, c in enumerate(spec.refine)]

    if spec.stop.exact and spec.stop.criterion:
        problems.append((("stop", "criterion"), "`exact` grows until no row is wrong, so it takes no criterion"))
    if spec.stop.exact and kind in ("regression", "clustering"):
        problems.append((("stop", "exact"), f"`exact` is for classification, and this task is {kind}"))
    if spec.stop.criterion and kind == "clustering":
        problems.append((("stop", "criterion"), "a clustering has no targets to be scored against"))
    if strategy is not None:
        others = registry.all(Strategy)
        if kind is not None and kind not in strategy.tasks:
            able = listing(name for name, other in others.items() if kind in other.tasks)
            problems.append((("strategy",), f"{strategy.name} cannot do {kind}; these can: {able or 'none'}"))
        if declared is not None and not strategy.resumes:
            able = listing(name for name, other in others.items() if other.resumes)
            problems.append((("strategy",), f"{strategy.name} cannot start from a given network; these can: {able}"))
    units = None if rule is None or isinstance(rule, NoRule) else rule.units
    if criterion and rule and (objection := criterion.objection(units)):
        problems.append((("stop", "criterion"), f"{criterion.name} does not suit {strategy.name}: {objection}"))
    for n, refiner in enumerate(refiners if rule and all(refiners) else ()):
        if objection := refiner.objection(units, bool(spec.stop.exact)):
            problems.append((("refine", n), f"{refiner.name} cannot follow {strategy.name}: {objection}"))
        units = refiner.output_units or units
    if len(problems) > before or rule is None:
        return None
    return Recipe(strategy, rule, criterion, tuple(refiners), spec.stop, spec.seed, registry)


def trainable_units(strategy: type[Strategy], declared: Sequence[Activation]) -> tuple[Units, ...]:
    """The kinds of rule that a strategy can work with, best first, given the declared neurons to be trained."""
    if strategy.units != "either":
        return (strategy.units,) if strategy.units else ()
    if not declared:
        return "smooth", "threshold"
    return ("smooth",) if all(activation.differentiable for activation in declared) else ("threshold",)


def _as_before(spec: Spec, trained_with: dict[str, Any], problems: list[Problem]) -> Spec:
    """A saved model grows further by the strategy and rule that made it, with any options given now."""
    update = {}
    for key, now in {"strategy": spec.strategy, "rule": spec.rule}.items():
        if trained_with.get(key) is not None and not (now and now.name):
            earlier = validate(Choice, trained_with[key], ("trained_with", key), problems)
            update[key] = earlier and earlier.model_copy(update=now.model_extra if now else None)
    return spec.model_copy(update=update)


def _default_strategy(
    spec: Spec, registry: Registry, declared: Sequence[Activation] | None, kind: TaskKind | None
) -> str | None:
    """The first proposal that suits the task and the rule, or else the first, for a clear refusal."""
    offered = registry.all(Strategy)
    purposes = ["declared"] if declared is not None else ["exact", "strategy"] if spec.stop.exact else ["strategy"]
    proposed = [offered[name] for purpose in purposes for name in registry.defaults(purpose) if name in offered]
    rule = registry.all(Rule).get(spec.rule.name or "") if spec.rule else None
    able = [strategy for strategy in proposed if kind is None or kind in strategy.tasks]
    fitting = [s for s in able if rule is None or rule.units in trainable_units(s, declared or ())]
    return next((strategy.name for strategy in (*fitting, *able, *proposed)), None)


def _choose_rule(
    choice: Choice | None,
    strategy: Strategy | None,
    declared: Sequence[Activation],
    registry: Registry,
    problems: list[Problem],
) -> Rule | None:
    """A rule with no name, or with the name of the strategy's default, adds its options to that default."""
    if strategy is None:
        if choice and choice.name:
            build_component(registry, "rule", choice, ("rule",), problems)
        return None
    units = trainable_units(type(strategy), declared)
    if not units:
        if choice is None:
            return NoRule()
        problems.append((("rule",), f"{strategy.name} sets its weights itself, and takes no rule"))
        return None
    default = strategy.default_rule or next(iter(registry.defaults(units[0])), None)
    options = {"name": default} if default is None or isinstance(default, str) else dict(default)
    if choice is not None:
        given = choice.model_dump(exclude={"name"} if choice.name is None else None)
        options = options | given if choice.name in (None, options["name"]) else given
    rule: Rule | None = build_component(registry, "rule", Choice(**options), ("rule",), problems)
    if rule is not None and rule.units not in units:
        fitting = listing(name for name, other in registry.all(Rule).items() if other.units in units)
        cause = f"{rule.name} cannot train this: {strategy.name} uses {_UNITS[units[0]]}"
        problems.append((("rule",), f"{cause}; the rules that fit are {fitting}"))
        return None
    return rule

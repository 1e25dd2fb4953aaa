"""The number that an explanation speaks of, as a function of the network's inputs.

It is the outputs' field, where that is a link such as the log-odds or the logarithm, and otherwise the answer itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import DataError, suggest
from neurogrow.executor.forward import run
from neurogrow.executor.plan import Layer, Plan
from neurogrow.explanation.mixing import Mixer, slots_read_by
from neurogrow.model.model import Model

VALUE_LINKS = {"linear": "value", "exp": "logarithm"}
CLASS_LINKS = {"sigmoid": "log-odds", "softmax": "centred log-odds"}
"""By the shape of the outputs' activation."""


@dataclass(frozen=True)
class Response:
    unit: str
    """Such as "value", "probability" or "log-odds"."""
    names: list[str]
    """The targets, classes or clusters that it has a number for. Of two classes, that is the rarer."""
    mixer: Mixer
    read: Callable[[Array], Array]
    """From the mixer's outputs to (rows, names)."""
    answer: Callable[[Array], Array]
    """From the response to the predicted values or the probabilities."""
    is_field: bool = True

    @property
    def additive(self) -> bool:
        return self.mixer.additive and self.is_field

    def of(self, inputs: Array) -> Array:
        return self.read(run(self.mixer.plan, inputs))

    def place_of(self, name: str) -> int:
        if str(name) not in self.names:
            raise DataError(f"the model has no output for {name!r}{suggest(str(name), self.names)}")
        return self.names.index(str(name))


def response_of(model: Model) -> Response:
    encoding = model.encoding
    names = [str(model.labels[encoding.targets[0].rarer])] if encoding.two_classes else model.output_names
    is_value = encoding.task == "regression"

    def answer(values: Array) -> Array:
        """From the output neurons' values."""
        outputs = model.on_targets_scale(values)
        if is_value:
            return encoding.decide(outputs)
        shown = [encoding.targets[0].rarer] if encoding.two_classes else slice(-outputs.shape[1], None)
        return encoding.probabilities(outputs)[:, shown]

    activation, *others = (model.network[name].activation for name in model.network.outputs)
    shape, plan = activation.known_shape, _plan_of_fields(model.plan)
    mixer = Mixer(plan or model.plan, encoding)
    unit = (VALUE_LINKS if is_value else CLASS_LINKS).get(shape.name if shape else "")
    unit = unit or ("weighted sum" if mixer.additive and not is_value else None)
    is_shifted = unit == "logarithm" and any(target.offset for target in encoding.targets)
    if unit is None or plan is None or is_shifted or any(other != activation for other in others):
        unit = "value" if is_value else "probability"
        return Response(unit, names, Mixer(model.plan, encoding), answer, lambda same: same, is_field=False)
    scale, offset = _scale_of(model, unit, shape.steepness if shape else 1.0)

    def read(fields: Array) -> Array:
        centre = fields.mean(axis=1, keepdims=True) if unit == "centred log-odds" else 0
        return np.asarray((fields - centre) * scale + offset)

    return Response(unit, names, mixer, read, lambda own: answer(activation.value((own - offset) / scale)))


def _scale_of(model: Model, unit: str, steepness: float) -> tuple[Array | float, Array | float]:
    """The factor on the fields, and what is then added."""
    targets = model.encoding.targets
    if unit == "value":
        return np.array([target.scale for target in targets]), np.array([target.offset for target in targets])
    if unit == "logarithm":
        return 1.0, np.log([target.scale for target in targets])
    return model.encoding.rarer_sign * steepness, 0.0


def _plan_of_fields(plan: Plan) -> Plan | None:
    """The plan without its outputs' activations. None if anything else needs them."""
    stages, read = list(plan.stages), np.concatenate([slots_read_by(stage) for stage in plan.stages])
    for number, stage in enumerate(stages):
        slots = np.arange(stage.slots.start, stage.slots.stop)
        if not isinstance(stage, Layer) or not np.isin(slots, plan.outputs).any():
            continue
        if stage.activation and not stage.activation.is_linear:
            is_contest = stage.activation.joint and (stage.centres is not None or len(slots) != len(plan.outputs))
            if is_contest or stage.gate is not None or np.isin(slots, read).any():
                return None
            stages[number] = replace(stage, activation=None)
    return replace(plan, stages=tuple(stages))

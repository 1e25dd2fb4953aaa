"""The networks that a model's history keeps of its earlier steps."""

from neurogrow.errors import SpecError
from neurogrow.model.model import Model
from neurogrow.results.history import Step
from neurogrow.spec.document import Problem
from neurogrow.spec.networks import build_network


def model_at(model: Model, step: Step) -> Model:
    assert step.network is not None
    problems: list[Problem] = []
    network = build_network(step.network, (), model.network.registry, problems)
    if network is None:
        raise SpecError(f"a step in the model's history is damaged: {problems[0][1]}")
    network.remove_unused()
    history = model.history and model.history.model_copy(update={"reach": {}})  # it is true only of the last step
    return Model(network, model.encoding, trained_with=model.trained_with, history=history, findings=model.findings)

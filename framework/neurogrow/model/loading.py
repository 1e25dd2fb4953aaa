"""Between models and the specs, networks and graphs that stand for them."""

from collections.abc import Iterable
from typing import Any

import networkx as nx
from numpy.typing import NDArray

from neurogrow.components.activation import Activation
from neurogrow.components.registry import Registry
from neurogrow.encoding.columns import NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.targets import Target
from neurogrow.errors import DataError, NetworkError, SpecError, listing
from neurogrow.model.graphs import describe_graph
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.results.history import Step
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.document import Problem
from neurogrow.spec.networks import build_network, describe_network
from neurogrow.spec.sources import Source, open_document


def load(source: Source, plugins: Iterable[object] = ()) -> Model:
    """Open a saved model, or a spec that gives all its weights: a path, an example's name or a mapping."""
    return model_of(check_spec(open_document(source), Registry(plugins)))


def model_of(checked: CheckedSpec) -> Model:
    spec, network = checked.spec, checked.network
    if network is None or not has_weights(checked):
        raise checked.document.error([((), "this spec has no trained network; run `neurogrow fit` on it first")])
    encoding = spec.encoding or plain_encoding(network)
    return Model(
        network,
        encoding,
        seed=spec.seed,
        trained_with=spec.trained_with,
        history=spec.history,
        description=spec.description,
        findings=spec.findings,
    )


def model_at(model: Model, step: Step) -> Model:
    """The network that a model's history keeps of an earlier step."""
    assert step.network is not None
    problems: list[Problem] = []
    network = build_network(step.network, (), model.network.registry, problems)
    if network is None:
        raise SpecError(f"a step in the model's history is damaged: {problems[0][1]}")
    network.remove_unused()
    history = model.history and model.history.model_copy(update={"reach": {}})  # it is true only of the last step
    return Model(network, model.encoding, trained_with=model.trained_with, history=history, findings=model.findings)


def has_weights(checked: CheckedSpec) -> bool:
    """Whether the spec gives a network that can run as it is."""
    return checked.network is not None and not any(neuron.blank for neuron in checked.network.neurons.values())


def spec_of(source: Model | Network, registry: Registry) -> dict[str, Any]:
    """The spec by which to train it: as a saved model, or else as hand-written. The registry gains its activations."""
    network = source.network if isinstance(source, Model) else source
    for activation in {type(neuron.activation) for neuron in network.neurons.values()}:
        if registry.all(Activation).get(activation.name) is not activation:
            registry.add(activation)
    if isinstance(source, Model) and (source.history or source.encoding != plain_encoding(network)):
        return source.as_spec()
    _check_outputs(network)
    return {"network": describe_network(network.snapshot(), to_train=True)}


def network_of_graph(graph: "nx.DiGraph[Any]", registry: Registry) -> Network:
    network = check_spec(open_document({"network": describe_graph(graph)}), registry).network
    assert network is not None
    return network


def plain_model(network: Network) -> Model:
    _check_outputs(network)
    return Model(network, plain_encoding(network))


def predict_plainly(network: Network, rows: Any) -> NDArray[Any]:
    """A model takes unnamed columns beyond its own for its targets. A network was given none."""
    model = plain_model(network)
    table, names = model.table_of(rows), [column.name for column in model.encoding.columns]
    if not table.named and len(table.columns) != len(names):
        raise DataError(
            f"the rows have {len(table.columns)} columns, but the network takes {len(names)}: {listing(names)}"
        )
    return model.predict(table)


def _check_outputs(network: Network) -> None:
    if not network.outputs:
        raise NetworkError("the network has no outputs; name them with `set_outputs`")


def plain_encoding(network: Network) -> Encoding:
    """Inputs go in as they are, and outputs come out as they are: threshold units' as whole numbers."""
    names = [
        name if network.width(name) == 1 else f"{name}{n}"
        for name in network.inputs
        for n in range(1, network.width(name) + 1)
    ]
    columns = [NumberColumn(name=name) for name in names]
    activations = {name: network[name].activation for name in network.outputs}
    if not activations:
        return Encoding(task="clustering", columns=[*columns])
    if not all(activation.threshold for activation in activations.values()):
        return Encoding(task="regression", columns=[*columns], targets=[Target(name=name) for name in activations])
    targets = [
        Target(name=name, labels=[int(level) if level == int(level) else level for level in activation.levels])
        for name, activation in activations.items()
    ]
    return Encoding(task="multilabel" if len(targets) > 1 else "classification", columns=[*columns], targets=targets)

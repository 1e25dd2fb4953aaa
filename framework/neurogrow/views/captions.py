"""The words around a network: what its inputs, outputs and roles stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.columns import CategoryColumn, NumberColumn
from neurogrow.data.encoding import Encoding
from neurogrow.model.loading import plain_encoding
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.text import count


@dataclass(frozen=True)
class Captions:
    features: list[str]
    outputs: list[str]
    title: str = ""
    roles: Mapping[str, str] = field(default_factory=dict)
    units: str = ""
    """What the weights apply to, where that is not the raw columns."""
    weighted: bool = True
    """False for a network that is declared but not yet trained."""
    encoding: Encoding | None = None

    def answer(self, outputs: Array) -> list[Any]:
        """What the model says when its outputs have these values, for each target."""
        return list(np.ravel(outputs if self.encoding is None else self.encoding.decode(outputs[None, :])).tolist())

    def raw_point(self, coded: Array) -> Array | None:
        """A point among the inputs in the columns' own units, if they are all numbers."""
        columns = self.encoding.used if self.encoding else []
        if len(columns) != len(coded) or any(column.kind != "number" for column in columns):
            return None
        return np.array([column.decode(value) for column, value in zip(columns, coded, strict=True)])


def captions_of(subject: Model | Network, *, weighted: bool = True) -> Captions:
    if isinstance(subject, Network):
        return Captions(plain_encoding(subject).features, [], weighted=weighted)
    network, encoding = subject.network, subject.encoding
    outputs = [] if [target.name for target in encoding.targets] == network.outputs else subject.output_names
    strategy = (subject.trained_with or {}).get("strategy")
    name = strategy.get("name") if isinstance(strategy, dict) else None
    size = size_of(network)
    title = f"{name}: {size}" if name else "" if weighted else f"{size}, not trained yet"
    roles = subject.history.roles if subject.history else {}
    return Captions(encoding.features, outputs, title, roles, _units(encoding) if weighted else "", weighted, encoding)


def size_of(network: Network) -> str:
    return f"{count(network.n_neurons, 'neuron')}, {count(network.n_parameters, 'parameter')}"


def _units(encoding: Encoding) -> str:
    numbers = [column for column in encoding.used if isinstance(column, NumberColumn)]
    categories = [column for column in encoding.used if isinstance(column, CategoryColumn)]
    codings = {
        "numbers are standardised": any(not c.two_valued and (c.offset, c.scale) != (0, 1) for c in numbers),
        "heavy-tailed ones on a log scale": any(column.log_scale for column in numbers),
        "two-valued columns are ±1": any(c.two_valued for c in numbers) or any(c.signed for c in categories),
        "categories are 0 or 1": any(not column.signed for column in categories),
        "the target is standardised": any((target.offset, target.scale) != (0, 1) for target in encoding.targets),
    }
    used = [words for words, applies in codings.items() if applies]
    return f"Weights are for coded values: {'; '.join(used)}." if used else ""

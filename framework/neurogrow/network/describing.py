"""Making a neuron from the words of a spec, which `Network.add_neuron` takes too."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.arrays import Array
from neurogrow.components.activation import Activation
from neurogrow.errors import NetworkError, listing, suggest
from neurogrow.network.neuron import Neuron

Numbers: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""A vector over all of a neuron's sources, or each source's part by name."""


TRAITS = ("gate", "group", "role", "frozen", "knots")
WORDS = ("sources", "weights", "bias", "threshold", "centre", "curve", "look_up", *TRAITS)


def neuron_from(
    activation: Activation,
    width: Callable[[str], int],
    sources: Sequence[str] = (),
    *,
    weights: Numbers | None = None,
    bias: float | None = None,
    threshold: float | None = None,
    centre: Numbers | None = None,
    curve: Mapping[str, Any] | None = None,
    look_up: Mapping[str, Any] | bool | None = None,
    **traits: Any,
) -> Neuron:
    """`width` says how many values a source gives."""
    if unknown := [word for word in traits if word not in TRAITS]:
        raise NetworkError(f"a neuron has no {unknown[0]!r}{suggest(unknown[0], WORDS)}")
    if threshold is not None:
        if bias is not None:
            raise NetworkError("give `bias` or `threshold`, not both")
        bias = 0.0 - threshold
    is_wired = bool(sources) or weights is not None or centre is not None
    if curve:
        if is_wired:
            raise NetworkError("a `curve` takes no `weights`, `sources` or `centre`")
        source, traits["knots"], weights = _values("curve", curve, "source", "knots", "heights")
        sources = [source]
    if isinstance(look_up, Mapping):
        if is_wired or curve:
            raise NetworkError("a `look_up` takes no `weights`, `sources`, `centre` or `curve`")
        source, weights = _values("look_up", look_up, "source", "entries")
        sources = [source]
    sources = tuple(sources or next((part for part in (centre, weights) if isinstance(part, Mapping)), ()))
    blank = bool(sources) and weights is None and centre is None
    if weights is None:
        weights = np.zeros(sum(map(width, sources)) if blank else 0)
    vector = _flat(weights, sources, width)
    point = None if centre is None else _flat(centre, sources, width)
    return Neuron(activation, sources, vector, bias or 0.0, point, look_up=bool(look_up), blank=blank, **traits)


def _values(word: str, given: Mapping[str, Any], *keys: str) -> list[Any]:
    if given.keys() != set(keys):
        raise NetworkError(f"a `{word}` has the keys {listing(keys)}; not {listing(given)}")
    return [given[key] for key in keys]


def _flat(numbers: Numbers, sources: Sequence[str], width: Callable[[str], int]) -> Array:
    if not isinstance(numbers, Mapping):
        return np.asarray(numbers)
    if numbers.keys() != set(sources):
        raise NetworkError(f"its sources are {listing(sources)}, but it has numbers for {listing(numbers)}")
    flat: list[float] = []
    for source in sources:
        part: Any = numbers[source]
        values = part if isinstance(part, list) else np.ravel(part).tolist()
        if len(values) != width(source):
            raise NetworkError(f"{source!r} gives {width(source)} values, but has {len(values)} here")
        flat += values
    return np.array(flat)

"""The budget in bytes. An exporter measures them, and plugins say which under the default "max_bytes"."""

from collections.abc import Callable
from dataclasses import replace

from neurogrow.components.exporter import Exporter
from neurogrow.components.registry import Registry
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import TrainingError
from neurogrow.model.model import Model
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.notes import Note
from neurogrow.training.setup import Setup


def with_bytes(budget: Budget, setup: Setup, encoding: Encoding) -> Budget:
    """The budget of a network on this encoding, held to `max_bytes` too if that is given."""
    if (most := setup.recipe.stop.max_bytes) is None:
        return budget
    return replace(budget, max_bytes=most, bytes_of=_measure(setup.recipe.registry, encoding))


def byte_notes(setup: Setup, model: Model) -> list[Note]:
    """What the finished model takes. Every step was measured, and so is this."""
    if (most := setup.recipe.stop.max_bytes) is None:
        return []
    size = _measure(setup.recipe.registry, model.encoding)(model.network.snapshot())
    if size > most:
        raise TrainingError(f"the finished network takes {size:,} bytes, and does not fit in max_bytes = {most}")
    options = _exporter(setup.recipe.registry).as_spec(defaults=False)
    export = " ".join(str(value) for value in reversed(options.values()))
    return [Note("method", f"The constants of its {export} export take {size:,} of the {most:,} bytes allowed")]


def _exporter(registry: Registry) -> Exporter:
    options = dict(registry.defaults("max_bytes")[0])
    return registry.all(Exporter)[options.pop("name")](**options)


def _measure(registry: Registry, encoding: Encoding) -> Callable[[Snapshot], int]:
    exporter = _exporter(registry)

    def bytes_of(snapshot: Snapshot) -> int:
        size = exporter.weight_bytes(Model(Network.from_snapshot(snapshot, registry), encoding))
        if size is None:
            raise TrainingError(f"the {exporter.name} exporter counts no bytes, so it cannot serve max_bytes")
        return size

    return bytes_of

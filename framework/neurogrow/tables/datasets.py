"""Data sets as tables: the name of one may stand wherever a table's path may."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurogrow.components.base import blaming_plugins
from neurogrow.components.dataset import Dataset
from neurogrow.components.registry import Registry
from neurogrow.errors import DataError, suggest
from neurogrow.tables.table import Table, as_table


def is_name(source: object) -> bool:
    """Whether a source is a bare word that no file has as its name. A file always comes first."""
    if not isinstance(source, str) or source == "-":
        return False
    path = Path(source)
    return source == path.stem and (path.is_dir() or not path.exists())


def find_dataset(name: str, registry: Registry) -> type[Dataset]:
    """The data set whose name was given in place of a path."""
    if name in (offered := registry.all(Dataset)):
        return offered[name]
    if meant := registry.known_as(Dataset.kind, name):
        hint = f"; a spec can ask for it as `data: {meant.written_for(name, braced=True)}`"
    else:
        hint = suggest(name, offered)
    raise DataError(f"{name}: no such file or data set{hint}")


@dataclass(frozen=True)
class Datasets:
    """The data sets of a registry, as a fit with this seed draws them."""

    registry: Registry
    seed: int

    def draw(self, dataset: Dataset) -> Table:
        with blaming_plugins():
            return as_table(dataset.columns(np.random.default_rng(self.seed)), dataset.name)

    def named(self, source: object) -> Table | None:
        """The data set that a source names, with its default options; None if the source is a path."""
        if not is_name(source):
            return None
        dataset = find_dataset(str(source), self.registry)
        if required := [key for key, field in dataset.model_fields.items() if field.is_required()]:
            raise DataError(f"{source}: this data set needs its option `{required[0]}`, which only a spec can give")
        return self.draw(dataset())

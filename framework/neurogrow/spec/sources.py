"""Finding what a user points at: a spec, a saved model, a shipped example or a table."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from neurogrow.errors import SpecError, suggest
from neurogrow.spec.document import Document
from neurogrow.spec.reading import read_document

SPEC_SUFFIXES = (".yaml", ".yml", ".json")

Source = str | os.PathLike[str] | Mapping[str, Any]


def examples() -> dict[str, Path]:
    """The shipped example specs, by name."""
    return {path.stem: path for path in sorted(Path(str(files("neurogrow_specs"))).glob("*.yaml"))}


def open_document(source: Source, *, tables: bool = False) -> Document:
    """The document of a mapping, a spec file or an example. With `tables`, any other file is a spec's data."""
    if isinstance(source, Mapping):
        return Document({"version": 1, **source})
    path, name = Path(source), os.fspath(source)
    if name != "-" and (path.is_dir() or not path.exists()):
        if name in examples():
            return read_document(examples()[name])
        if path.is_dir():
            raise SpecError(f"{name}: this is a folder, not a file")
        nearby = [str(other) for other in path.parent.glob("*")]
        hint = suggest(name, nearby if path.suffix else [*examples(), *nearby])
        what = "no such file" if path.suffix else "no such file or example (see `neurogrow examples`)"
        raise SpecError(f"{name}: {what}{hint if hint.endswith('?') else ''}")
    if tables and path.suffix.lower() not in SPEC_SUFFIXES:
        return Document({"version": 1, "data": {"file": name}})
    return read_document(source)

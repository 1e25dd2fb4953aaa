"""Finding what a user points at: a spec, a saved model, a shipped example, a table or a data set."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from neurogrow import limits
from neurogrow.components.dataset import Dataset
from neurogrow.components.registry import Registry
from neurogrow.errors import SpecError, suggest
from neurogrow.spec.document import Document
from neurogrow.spec.json_text import parse_json
from neurogrow.tables.datasets import find_dataset, is_name

SPEC_SUFFIXES = (".yaml", ".yml", ".json")

Source = str | os.PathLike[str] | Mapping[str, Any]


def examples() -> dict[str, Path]:
    """The shipped example specs, by name."""
    return {path.stem: path for path in sorted(Path(str(files("neurogrow_specs"))).glob("*.yaml"))}


def open_document(source: Source) -> Document:
    """The document of a mapping, a spec file or an example."""
    if isinstance(source, Mapping):
        return Document({"version": 1, **source})
    name = os.fspath(source)
    if _is_file(name):
        return read_document(source)
    if name in examples():
        return read_document(examples()[name])
    raise _not_found(name, "file or example", examples())


def open_spec_or_table(source: Source, registry: Registry) -> Document:
    """As `open_document`, but any other file, or the name of a data set, is the data of a spec that says no more."""
    if isinstance(source, Mapping):
        return open_document(source)
    name = os.fspath(source)
    is_spec = Path(name).suffix.lower() in SPEC_SUFFIXES if _is_file(name) else name in examples()
    if is_spec:
        return open_document(source)
    if not (_is_file(name) or registry.known_as(Dataset.kind, name)):
        raise _not_found(name, "file, example or data set", [*examples(), *registry.all(Dataset)])
    return Document({"version": 1, "data": {_data_key(name, registry): name}})


def with_table(document: Document, source: str, registry: Registry) -> Document:
    """With a file named from the working folder, or a data set, in place of its own data. A file's options are kept."""
    key = _data_key(source, registry)
    data = document.data.get("data") if isinstance(document.data, dict) else None
    kept = dict(data) if isinstance(data, dict) and not data.keys() & {"dataset", "rows"} else {}
    kept.pop("file", None)
    return replace(document.with_settings({"data": kept | {key: source}}), folder=Path())


def _data_key(source: str, registry: Registry) -> str:
    """The key of a spec's `data` under which the source belongs."""
    return find_dataset(source, registry).kind if is_name(source) else "file"


def _is_file(name: str) -> bool:
    return name == "-" or (Path(name).exists() and not Path(name).is_dir())


def _not_found(name: str, sought: str, known: Iterable[str]) -> SpecError:
    path = Path(name)
    if path.is_dir():
        return SpecError(f"{name}: this is a folder, not a file")
    nearby = [str(other) for other in path.parent.glob("*")]
    hint = suggest(name, nearby if path.suffix else [*known, *nearby], or_list=False)
    what = "file" if path.suffix else f"{sought} (see `neurogrow examples`)"
    return SpecError(f"{name}: no such {what}{hint}")


def read_document(path: str | os.PathLike[str]) -> Document:
    """Parse a `.yaml` or `.yml` file as YAML, and any other as JSON."""
    file, source = Path(path), str(path)
    is_yaml = file.suffix.lower() in (".yaml", ".yml")
    limit = limits.YAML_BYTES if is_yaml else limits.JSON_BYTES
    try:
        with file.open("rb") as stream:
            content = stream.read(limit + 1) if file.stat().st_size <= limit else None
    except OSError as error:
        raise SpecError(f"{source}: cannot read: {error.strerror}") from error
    if content is None or len(content) > limit:
        advice = "; use JSON for a large network, or a file for many rows" if is_yaml else ""
        raise SpecError(f"{source}: the file is larger than the limit of {limit:,} bytes{advice}")
    if is_yaml:
        from neurogrow.spec.yaml_text import parse_yaml

        return replace(parse_yaml(content, source), folder=file.parent)
    return replace(parse_json(content, source), folder=file.parent)

"""Reading a spec or a model from a file, within the stated limits."""

import os
from dataclasses import replace
from pathlib import Path

from neurogrow import limits
from neurogrow.errors import SpecError
from neurogrow.spec.document import Document
from neurogrow.spec.json_text import parse_json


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

"""Weka's ARFF."""

import re
from collections.abc import Iterator
from itertools import islice

from neurogrow.data.formats.grid import BATCH_ROWS, Batch, Grid
from neurogrow.errors import DataError

OPENING = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\b", re.I)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_CELL = re.compile(rf"(?:^|[,\t])\s*({_QUOTED}|[^,\t]*)")


def read_arff(lines: Iterator[str]) -> Grid:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    numbered = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    names: list[str] = []
    categorical: set[str] = set()
    for number, line in numbered:
        if line.lower().startswith("@data"):
            return Grid(_batches(numbered), names=names, categorical=frozenset(categorical))
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]))
            if attribute[2].startswith("{"):
                categorical.add(names[-1])
        elif not line.lower().startswith("@relation"):
            raise DataError(f"line {number}: expected @attribute with a name and a type, or @data")
    raise DataError("the ARFF file has no @data section")


def _batches(numbered: Iterator[tuple[int, str]]) -> Iterator[Batch]:
    while batch := list(islice(numbered, BATCH_ROWS)):
        if sparse := [number for number, line in batch if line.startswith("{")]:
            raise DataError(f"line {sparse[0]}: sparse ARFF rows are not supported; save the file in dense form")
        yield (
            [number for number, _ in batch],
            [[_unquoted(c.strip()) for c in _CELL.findall(line)] for _, line in batch],
        )


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text

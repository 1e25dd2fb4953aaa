"""JSON in and out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from neurogrow import limits
from neurogrow.errors import SpecError
from neurogrow.spec.document import TOO_DEEP, Document, KeyPath
from neurogrow.text import DASHES

_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|\[[-+.\deE,\s]*+\]|[][{}]|[^][{}\s,]++', re.S)
"""A text, with its colon if it is a key; a whole list of numbers, since a model has millions; a bracket; or a word."""
_SHOWN_DEPTH = {"network": 3, "encoding": 3, "history": 3, "findings": 3, "trained_with": 2}

_SLIPS = {
    r"//|/\*|#": "JSON has no comments; remove this one, or write the spec in YAML",
    "['‘’“”„«]": 'text goes between plain double quotes, as in "text"',
    f"[{DASHES}]": "a typographic dash stands in place of a plain '-'",
    "\xa0": "a non-breaking space stands in place of a space",
    r"(?:True|False|None)\b": "write true, false and null in lower case",
    "```": "remove the ``` lines that were pasted with it",
}
"""The causes of faults, by the text at which the parser stops."""


def too_large(content: bytes) -> str | None:
    """The limit that this JSON passes, if any. Commas and brackets inside texts do not count."""

    def passed(structure: bytes) -> str | None:
        if structure.count(b",") > limits.JSON_VALUES:
            return f"more values than the limit of {limits.JSON_VALUES:,}"
        if structure.count(b"[") + structure.count(b"{") > limits.JSON_CONTAINERS:
            return f"more lists and objects than the limit of {limits.JSON_CONTAINERS:,}"
        return None

    if not (cause := passed(content)) or b"\0" in content[:4]:  # only UTF-8 can be scanned for texts
        return cause
    bare, texts = _TEXT.subn(b"", content, count=limits.JSON_VALUES)
    return passed(bare) if texts < limits.JSON_VALUES else cause


def parse_json(content: bytes, source: str) -> Document:
    if cause := too_large(content):
        raise SpecError(f"{source}: the file has {cause}")
    repeated: set[str] = set()

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated.update(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return found

    try:
        data = json.loads(content, object_pairs_hook=to_dict)
    except json.JSONDecodeError as error:
        line, cause = _explain(error)
        raise SpecError(f"{source}:{line}: not valid JSON: {cause}") from None
    except RecursionError:
        raise SpecError(f"{source}: {TOO_DEEP}") from None
    except ValueError as error:
        raise SpecError(f"{source}: not valid JSON: {error}") from None
    if _too_deep(data):
        raise SpecError(f"{source}: {TOO_DEEP}")
    suspects = [(path, line) for path, line in _places(content) if repeated.intersection(path[-1:])] if repeated else []
    uses = Counter(path for path, _ in suspects)
    twice = [(line, path, f"{path[-1]!r} is defined twice") for path, line in dict(suspects).items() if uses[path] > 1]
    return Document(data, source, partial(_places, content), twice)


def _explain(error: json.JSONDecodeError) -> tuple[int, str]:
    """The fault's line and its cause."""
    before, rest = error.doc[: error.pos], error.doc[error.pos : error.pos + 100]
    if not error.doc.strip():
        return 1, "it is empty"
    if re.fullmatch(r"[\w.+-]*\s*", rest) or error.msg.startswith("Unterminated"):
        return error.lineno, "the file ends too soon; it may be truncated"
    # Python points at the bracket after a trailing comma, and from 3.13 on at the comma.
    if (before.rstrip().endswith(",") and rest[0] in "]}") or "trailing comma" in error.msg:
        comma = error.doc.rfind(",", 0, error.pos + 1)
        return error.doc.count("\n", 0, comma) + 1, "remove the trailing comma after the last item"
    if (whole := re.search(r"-?\d+,\Z", before[-40:])) and (fraction := re.match(r"\d+", rest)):
        number = whole[0] + fraction[0]
        return error.lineno, f"{number} has a decimal comma; write {number.replace(',', '.')}"
    cause = next((cause for start, cause in _SLIPS.items() if re.match(start, rest)), error.msg)
    return error.lineno, f"{cause} (column {error.colno})"


def _too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(limits.NESTING):
        members = chain.from_iterable(value.values() if isinstance(value, dict) else value for value in level)
        level = [member for member in members if type(member) is not float and isinstance(member, dict | list)]
    return bool(level)


def _places(content: bytes) -> Iterator[tuple[KeyPath, int]]:
    """The root, and each key and item of valid JSON, with its line. The json module keeps no positions."""
    text = content.decode(json.detect_encoding(content), "replace")
    path: list[str | int] = []
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        if token[0] in ("]", "}"):
            path.pop()
        elif token[2]:
            path[-1] = json.loads(token[1])
            yield tuple(path), line
        elif not path:
            yield (), line
        elif isinstance(path[-1], int):
            path[-1] += 1
            yield tuple(path), line
        if token[0] in ("[", "{"):
            path.append(-1 if token[0] == "[" else "")


def format_json(data: dict[str, Any]) -> str:
    """JSON with one neuron, column or step to a line, so that people can read it and diffs stay small."""

    def lay_out(value: Any, depth: int, most: int) -> str:
        items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        if depth >= most or not any(isinstance(item, dict | list) for item in items):
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        if isinstance(value, list):
            parts, ends = [lay_out(item, depth + 1, most) for item in value], "[]"
        else:
            parts, ends = [], "{}"
            for key, item in value.items():
                shown = most if depth else _SHOWN_DEPTH.get(key, 1)
                parts.append(f"{json.dumps(key, ensure_ascii=False)}: {lay_out(item, depth + 1, shown)}")
        indent = "\n" + "  " * depth
        return ends[0] + ",".join(f"{indent}  {part}" for part in parts) + indent + ends[1]

    return lay_out(data, 0, 1) + "\n"

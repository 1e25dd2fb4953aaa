"""A spec's plain data together with where it came from, so that errors can name the line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from neurogrow import limits
from neurogrow.errors import SpecError

KeyPath: TypeAlias = tuple[str | int, ...]
Problem: TypeAlias = tuple[KeyPath, str]

MAX_PROBLEMS = 30
TOO_DEEP = f"the nesting is deeper than the limit of {limits.NESTING}"


@dataclass(frozen=True)
class Document:
    data: Any
    source: str = ""
    places: Callable[[], Iterable[tuple[KeyPath, int]]] = tuple
    """Gives each key and item with its line. It is called only for an error."""
    problems: list[tuple[int, KeyPath, str]] = field(default_factory=list)
    """Faults that did not stop the parser, such as a repeated key, with their lines."""
    folder: Path = Path()
    overridden: tuple[KeyPath, ...] = ()

    def with_settings(self, settings: Mapping[str, Any]) -> Document:
        """Override values by dotted paths, such as `rule.epochs`. A bare name on the way keeps its meaning."""
        if not isinstance(self.data, dict):
            return self
        data, paths = dict(self.data), []
        for dotted, value in settings.items():
            path = tuple(dotted.split("."))
            here = data
            for key in path[:-1]:
                below = here.get(key)
                if not isinstance(below, dict | str | None):
                    raise SpecError(f"cannot set {dotted}: {key} has no keys")
                here[key] = here = {"name": below} if isinstance(below, str) else dict(below or {})
            here[path[-1]] = value
            paths.append(path)
        return replace(self, data=data, overridden=(*self.overridden, *paths))

    def error(self, problems: Iterable[Problem]) -> SpecError:
        """One error that lists all the problems, each as `file:line: key.path: message`."""
        distinct = list(dict.fromkeys(problems))
        located = list(self.problems[:MAX_PROBLEMS])
        on_the_way = {path[:n] for path, _ in distinct[:MAX_PROBLEMS] for n in range(len(path) + 1)}
        known = {path: line for path, line in self.places() if path in on_the_way}
        for path, message in distinct[:MAX_PROBLEMS]:
            given = any(path[: len(changed)] == changed for changed in self.overridden)
            nearest = next((known[path[:n]] for n in range(len(path), -1, -1) if path[:n] in known), 0)
            located.append((-1 if given else nearest, path, message))
        lines = []
        for line, path, message in sorted(located, key=lambda problem: problem[0]):
            place = "" if line < 0 else f"{self.source}:{line}" if line else self.source
            lines.append(": ".join(part for part in (place, _dotted(path), message) if part))
        if (more := len(distinct) + len(self.problems) - len(lines)) > 0:
            lines.append(f"... and {more} more")
        return SpecError("\n".join(lines))


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")

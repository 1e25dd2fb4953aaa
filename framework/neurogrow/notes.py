"""Notes: what the user should know about a table or a fit. The terminal, Python, JSON and reports show the same."""

import inspect
import traceback
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from neurogrow.errors import NeurogrowWarning

NoteKind: TypeAlias = Literal["layout", "method", "left_out", "doubt", "unfinished"]
"""How a file was laid out; how the fit went, as asked; rows, columns or categories that were not learned from;
a guess that may be wrong; and work that a limit cut short. The last three change what was learned."""


class Override(NamedTuple):
    """The key of a spec that settles the matter otherwise, and the value to give it where that is not plain."""

    key: str
    """Its dotted path."""
    value: object = None
    """The value to give it, or None."""

    @property
    def name(self) -> str:
        """The last part of the key."""
        return self.key.rpartition(".")[2]

    def as_flag(self) -> str:
        """As the command line takes it."""
        flag = self.name.replace("_", "-")
        if self.value is False:
            return f"--no-{flag}"
        return f"--{flag}" if self.value is None or self.value is True else f"--{flag} {self.value}"

    def as_setting(self) -> str:
        """As Python's `settings` take it."""
        return f"the setting {self.key}" + ("" if self.value is None else f"={self.value!r}")


@dataclass(frozen=True)
class Note:
    """Something that the user should know about a table or a fit."""

    kind: NoteKind
    """One of layout, method, left_out, doubt and unfinished."""
    text: str
    """One sentence, without its full stop."""
    column: str | None = None
    """The column that it concerns."""
    lines: tuple[int, ...] = ()
    """The lines of the file that it concerns, or else rows counted from 1."""
    override: Override | None = None
    """How the user can have it otherwise."""
    details: tuple[str, ...] = ()
    """Lines that the terminal prints below it, such as a matrix."""

    def worded(self, remedy: Callable[[Override], str | None]) -> str:
        """The sentence, with its override in the reader's own terms: a flag, a setting or a parameter."""
        how = self.override and remedy(self.override)
        return f"{self.text} ({how} overrides)." if how else f"{self.text}."

    def __str__(self) -> str:
        return f"{self.text}."


class NoteWarning(NeurogrowWarning):
    """A note that changes what was learned. `note` is the `Note`."""

    def __init__(self, message: str, note: Note | None = None) -> None:
        super().__init__(message)
        self.note = note


def warn_of(notes: Iterable[Note], remedy: Callable[[Override], str | None]) -> None:
    for note in notes:
        if note.kind not in ("layout", "method"):
            warnings.warn(NoteWarning(note.worded(remedy), note), stacklevel=_callers_level())


def _callers_level() -> int:
    """The `stacklevel` of the nearest code outside this package, which is the user's."""
    frames = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return next((level for level, name in enumerate(frames) if name.partition(".")[0] != "neurogrow"), 1)

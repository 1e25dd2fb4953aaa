"""Writing C: literals, identifiers and constant tables. Users' text enters C only through this module."""

import re
import textwrap
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogrow_plugins.exporters._translation import rounded, without_repeats

MAX_LITERAL = 4095
"""The most bytes that C99 promises for a string literal."""

_UNSAFE_BYTE = re.compile(rb'[^ -~]|["\\]|(?<=\?)\?|(?<=/)\*|\*(?=/)')
"""All that could end a string or a comment, start one, splice lines or complete a trigraph."""
_FLOATING = re.compile(r"(?<![\w.])(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?![\w.])")
_LIBM = re.compile(
    r"\b(?:a?(?:sin|cos|tan)h?|atan2|exp(?:2|m1)?|log(?:2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|ceil|floor"
    r"|round|trunc|rint|nearbyint|f(?:abs|max|min|mod|dim|ma)|remainder|copysign|ldexp|scalbn)(?=\s*\()"
)


def string(text: str) -> str:
    """The text as a C string in UTF-8, written in ASCII: a literal or, if it is too long, an array's braces."""
    data = text.encode(errors="backslashreplace")
    if len(data) > MAX_LITERAL:
        return "{\n" + wrap(f"'\\{byte:o}'" for byte in (*data, 0)) + "}"
    return '"' + _UNSAFE_BYTE.sub(lambda match: b"\\%03o" % ord(match[0]), data).decode() + '"'


def quote(text: str) -> str:
    """The start of the text, as it may stand in a comment."""
    return string(text[:60]) + "..." * (len(text) > 60)


def identifier(text: str) -> str:
    """The text's ASCII letters and digits, without accents, joined by underscores. It may be empty."""
    bare = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return "_".join(re.findall("[A-Za-z0-9]+", bare))


def prefix_for(stem: str) -> str:
    """What starts a model's public names. A checksum stands in for letters that C cannot spell."""
    words = [identifier(stem)]
    if not words[0][:1].isalpha():
        words.insert(0, "model")
    if not stem.isascii():
        words.append(f"{zlib.crc32(stem.encode(errors='backslashreplace')):08x}")
    return "_".join(filter(None, words))


def wrap(items: Iterable[str]) -> str:
    """Indented lines of items, each followed by a comma."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > 110:
            lines.append("")
        lines[-1] += f" {item},"
    return "".join(f"   {line}\n" for line in lines)


def block(head: str, lines: Iterable[str]) -> str:
    """`head { lines }`, where a line may be a block itself. Empty ones are left out."""
    return f"{head} {{\n" + textwrap.indent("\n".join(filter(None, lines)), "    ") + "\n}"


def loop(counter: str, stop: object, *lines: str) -> str:
    head = f"for (int {counter} = 0; {counter} < {stop}; {counter}++)"
    return f"{head} {lines[0]}" if len(lines) == 1 and "\n" not in lines[0] else block(head, lines)


def plus(start: object, counter: str) -> str:
    return f"{start} + {counter}" if start else counter


class CSource:
    """The private part of a .c file: the definitions so far, and what their numbers weigh."""

    def __init__(self, precision: str) -> None:
        self.precision = precision
        self.definitions: list[str] = []
        self.tables: list[str] = []
        self.weight_bytes = 0
        self._names: dict[object, str] = {}
        self._serials: dict[str, int] = {}
        self._readers: dict[str, str] = {}

    def number(self, value: float) -> str:
        return self._literals(rounded([value], self.precision))[0]

    def adapt(self, code: str) -> str:
        """Code that was written for `double`, in the export's precision."""
        code = textwrap.dedent(code).strip()
        if self.precision == "float64":
            return code
        return _LIBM.sub(r"\g<0>f", _FLOATING.sub(lambda match: self.number(float(match[0])), code))

    def function(self, stem: str, signature: str, lines: Sequence[str], comment: str, preface: str = "") -> str:
        """Define a static function, unless the same is there already. `{}` in the signature is its name."""
        key = (signature, *lines)
        if key not in self._names:
            self._names[key] = name = self._new_name(stem)
            self.definitions.append(f"/* {comment} */\n{preface}" + block("static " + signature.format(name), lines))
        return self._names[key]

    def table(self, stem: str, values: ArrayLike) -> str:
        """Define a constant array of one or two dimensions, unless the same is there already."""
        array = np.asarray(values)
        if array.dtype.kind == "f":
            array, kind = rounded(array, self.precision), "real"
        else:
            array = array.astype(np.min_scalar_type(array.max()))
            kind = f"uint_least{8 * array.itemsize}_t"
        key = (kind, array.shape, array.tobytes())
        if key not in self._names:
            self._names[key] = name = self._new_name(stem)
            self.tables.append(name)
            self.weight_bytes += array.nbytes
            if array.ndim == 1:
                body = wrap(self._literals(array))
            else:
                body = "".join(f"    {{{wrap(self._literals(row)).strip()[:-1]}}},\n" for row in array)
            shape = "".join(f"[{length}]" for length in array.shape)
            self.definitions.append(f"static const {kind} {name}{shape} FLASH = {{\n{body}}};")
            self._readers[name] = "REAL" if kind == "real" else f"UINT{8 * array.itemsize}"
        return self._names[key]

    def read(self, table: str, *indices: str) -> str:
        """An expression for a table's entry, which may lie in a memory of its own."""
        return f"{self._readers[table]}({table}{''.join(f'[{index}]' for index in indices)})"

    def entry(self, stem: str, values: ArrayLike, index: str) -> str:
        """An expression for `values[index]`, with no table where a constant or a count will do."""
        array = np.asarray(values)
        if array.dtype.kind != "f":
            if (np.diff(array) == 1).all():
                return plus(array[0], index)
        elif (array == array[0]).all():
            return self._constant(array[0])
        return self.read(self.table(stem, array), index)

    def cell(self, stem: str, values: NDArray[Any], row: str, column: str) -> str:
        """An expression for `values[row][column]`, which stores a repeated row only once."""
        if values.shape[1] == 1:
            return self.entry(stem, values[:, 0], row)
        rows, numbers = without_repeats(rounded(values, self.precision))
        if len(rows) == 1:
            return self.entry(stem, rows[0], column)
        if numbers is not None:
            row = self.entry(f"{stem}_row", numbers, row)
        return self.read(self.table(stem, rows), row, column)

    def _constant(self, value: float) -> str:
        text = self.number(value)
        self.weight_bytes += np.dtype(self.precision).itemsize * (value not in (0, 0.5, 1))
        return f"({text})" if text.startswith("-") else text

    def _new_name(self, stem: str) -> str:
        self._serials[stem] = self._serials.get(stem, 0) + 1
        return f"{stem}{self._serials[stem]}"

    def _literals(self, values: NDArray[Any]) -> list[str]:
        """The shortest texts that read back as the same numbers."""
        if values.dtype == np.float32:
            return [str(value) + "f" if value == value else "NAN" for value in values]
        return [repr(value) if value == value else "NAN" for value in values.tolist()]

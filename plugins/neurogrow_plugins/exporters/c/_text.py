"""Writing C: literals, identifiers and definitions. Users' text enters C only through this module."""

import re
import textwrap
import unicodedata
import zlib
from collections.abc import Iterable, Sequence

MAX_LITERAL = 4095
"""The most bytes that C99 promises for a string literal."""

_UNSAFE_BYTE = re.compile(rb'[^ -~]|["\\]|(?<=\?)\?|(?<=/)\*|\*(?=/)')
"""All that could end a string or a comment, start one, splice lines or complete a trigraph."""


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
    """The private part of a .c file. Each method defines something, unless the same is there already, and names it."""

    def __init__(self) -> None:
        self.tables: dict[str, str] = {}
        self.functions: list[str] = []
        self.weight_bytes = 0
        self._names: dict[object, str] = {}

    def function(self, stem: str, signature: str, lines: Sequence[str], comment: str) -> str:
        """`{}` in the signature is its name."""
        if (key := (signature, *lines)) not in self._names:
            self._names[key] = name = f"{stem}{len(self.functions) + 1}"
            self.functions.append(f"/* {comment} */\n" + block("static " + signature.format(name), lines))
        return self._names[key]

    def array(self, stem: str, declaration: str, items: str, n_bytes: int) -> str:
        """`{}` in the declaration is its name."""
        if (key := (declaration, items)) not in self._names:
            self._names[key] = name = f"{stem}{len(self.tables) + 1}"
            self.tables[name] = f"static const {declaration.format(name)} FLASH = {{\n{items}}};"
            self.weight_bytes += n_bytes
        return self._names[key]

    def linked(self, library: str) -> list[str]:
        """Its functions, after those that they need of a library, in which each paragraph calls only those above."""
        functions = list(self.functions)
        called = set(_calls("".join(functions)))
        for function in reversed(library.split("\n\n")):
            name, *callees = _calls(function)
            if name in called:
                functions.insert(0, function)
                called.update(callees)
        return functions


def _calls(code: str) -> list[str]:
    """The functions that it names, outside its conditional parts and its comments, which may hold users' text."""
    return re.findall(r"\b([a-z]\w*)\(", re.sub(r"(?s)/\*.*?\*/|#if.*?#endif", "", code))

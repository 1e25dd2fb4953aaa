"""What every C export shares: its two files, and how the header names the columns, labels and categories."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow import Export, Model, OutputError
from neurogrow.toolkit import Array, CategoryColumn, Column
from neurogrow_plugins.exporters._translation import RowLayout, spellings
from neurogrow_plugins.exporters.c._text import CSource, block, identifier, quote, string, wrap

SYSTEM_HEADERS = (
    "alloca|arduino|assert|complex|ctype|endian|errno|features|fenv|float|inttypes|iso646|limits|locale|malloc|math"
    "|memory|newlib|setjmp|signal|std(align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn)|strings?|tgmath"
    "|threads|time|uchar|unistd|wchar|wctype"
)

_HEADER = """\
/* A neural network exported by neurogrow: C99, with no allocation and no state. {needs} */
#ifndef NEUROGROW_{PREFIX}_H
#define NEUROGROW_{PREFIX}_H

#include <{include}>

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}

#ifdef __cplusplus
}}
#endif

#endif
"""
_MAY_BE_UNUSED = "#ifdef __GNUC__\n__attribute__((unused))\n#endif\n"
AVR_REACH = 63 * 1024
"""An AVR's pointers reach 64 KB of flash, which starts with its vectors and trampolines."""
_NEAR_FLASH = """\
/* Where flash is larger than a pointer can reach, the linker puts this section before the program's own constants. */
#if defined(__GNUC__) && defined(__AVR_HAVE_ELPM__)
#undef FLASH
#define FLASH __attribute__((section(".progmem.gcc_neurogrow")))
#endif"""
_WITHIN_REACH = """\
#ifdef __AVR__
typedef char constants_must_fit_in_the_first_64_KB_of_flash[0UL
{sizes} <= {reach}UL ? 1 : -1];
#endif"""
_CATEGORY = """What to put in a row for a category's text in UTF-8: its number, or {missing}
   if it is NULL or unknown. A column that tells unknown from missing has -1 for the unknown."""
_WORD = "The number of one word of a column's text, in lower case and UTF-8; or -1 if it is unknown."
_WORDS = """\
/* The row goes on with the words of a text, which the caller splits: they are its runs of letters and digits, in lower
   case (Unicode case folding). Get the number of each distinct word from {prefix}_word. From the text's place
   {PREFIX}_WORDS_..., put the {PREFIX}_N_WORDS_... largest numbers, largest first, and -1 in the places left over. */
"""
_SEARCH = """\
long low = 0, high = count;
while (low < high) {
    const long middle = low + (high - low) / 2;
    const unsigned char *known = (const unsigned char *)texts[middle], *given = (const unsigned char *)text;
    while (*known && *known == *given) known++, given++;
    if (*known == *given) return numbers[middle];
    if (*known < *given) low = middle + 1;
    else high = middle;
}
return numbers[count];"""


class Program(ABC):
    """A model in C. Texts are static in the header, so that only a program that uses them links them."""

    def __init__(self, model: Model, prefix: str, source: CSource, entry: str, value: str, missing: str) -> None:
        """`entry` and `value` are the types of a row's entries and of a prediction; `missing` is a missing entry."""
        self.model, self.encoding, self.layout, self.source = model, model.encoding, RowLayout(model), source
        self.prefix, self.upper = prefix, prefix.upper()
        self.entry, self.value, self.missing = entry, value, missing
        self.answer_units = np.ones(len(model.encoding.targets) or 1)
        """What an answer of 1 stands for."""
        self.declarations: list[str] = []
        names = [column.name for column in self.encoding.columns]
        self.identifiers = dict(zip(names, identifiers(names), strict=True))
        """By the columns' names."""
        counted = {"classification": "LABELS", "clustering": "CLUSTERS"}.get(self.encoding.task, "TARGETS")
        self.n_answers = f"{self.upper}_N_{counted}"

    @abstractmethod
    def rows(self, raw: Array) -> NDArray[Any]:
        """Raw numbers as its functions take them."""

    @abstractmethod
    def export(self, stem: str) -> Export: ...

    @property
    def word_notes(self) -> list[str]:
        return [
            f"Split the text of {column.name!r} into words yourself, and put their numbers from {self.prefix}_word in "
            f"the row's {column.max_words} places from {self.place('WORDS', column.name)}; the header says how."
            for column in self.layout.words.values()
        ]

    def place(self, kind: str, column: str) -> str:
        """The name of a column's constant of this kind, such as COLUMN."""
        return f"{self.upper}_{kind}_{self.identifiers[column]}"

    def files(self, stem: str, needs: str, include: str, preamble: str, library: str) -> dict[str, str]:
        if re.fullmatch(SYSTEM_HEADERS, stem.lower()):
            raise OutputError(f"{stem}.h would hide the C library's header of that name; export as {stem}_model")
        source, declarations = self.source, "\n\n".join(self.declarations)
        header = _HEADER.format(needs=needs, PREFIX=self.upper, include=include, declarations=declarations)
        # #include has no escapes, so a file whose name it cannot spell is copied in.
        included = f'#include "{stem}.h"' if re.fullmatch(r"[A-Za-z0-9_. +-]+", stem) else header
        parts = [f"/* A neural network exported by neurogrow. */\n{included}", preamble, _NEAR_FLASH]
        parts += [*source.tables.values(), *source.linked(library)]
        if source.weight_bytes > AVR_REACH:
            sizes = "\n".join(f"    + sizeof {table}" for table in source.tables)
            parts.append(_WITHIN_REACH.format(sizes=sizes, reach=AVR_REACH))
        return {".c": "\n\n".join(parts) + "\n", ".h": header}

    def define(self, name: str, comment: str, results: str, lines: Sequence[str]) -> None:
        """A public function of a row. `results` are its further parameters."""
        signature = f"int {self.prefix}_{name}(const {self.entry} row[{self.upper}_N_COLUMNS]{results})"
        self.declarations.append(f"/* {comment} */\n{signature};")
        self.source.functions.append(block(signature, lines))

    def define_predict(self, lines: Sequence[str]) -> None:
        """With the counts and labels that it needs. For several targets, the lines fill in `values` or `labels`."""
        targets, count = self.encoding.targets, self.n_answers
        if self.encoding.task in ("classification", "clustering"):
            labels = [self._string(str(label)) for label in self.model.labels]
            self.declarations.append(f"enum {{ {count} = {len(labels) or len(self.model.plan.outputs)} }};")
            if labels:
                self._define_labels("The labels, in UTF-8.", f"[{count}]", labels)
            answer = f"the label's place in {self.prefix}_labels" if labels else "the cluster's number"
            return self.define("predict", f"Returns {answer}.", "", lines)
        listed = "".join(f"\n   {place} {quote(target.name)}" for place, target in enumerate(targets))
        self.declarations.append(f"/* The targets:{listed} */\nenum {{ {count} = {len(targets)} }};")
        what, results = "each target's value", f", {self.value} values[{count}]"
        if self.encoding.task == "multilabel":
            what, results = "0 or 1 for each target", f", int labels[{count}]"
            pairs = [", ".join(self._string(str((t.labels or [])[end])) for end in (0, -1)) for t in targets]
            self._define_labels("Each target's labels for 0 and 1.", f"[{count}][2]", [f"{{{p}}}" for p in pairs])
        return self.define("predict", f"Fills in {what}, and returns 0.", results, [*lines, "return 0;"])

    def declare_row(self, comment: str, details: Mapping[str, str]) -> None:
        """The places in a row, and the functions that number texts. `details` add to the meanings of some columns."""
        columns, worded = self.encoding.columns, self.layout.words
        lines = [
            f"{self.place('COLUMN', c.name)}, /* {quote(c.name)}: {_meaning(c)}{details.get(c.name, '')} */"
            for c in columns
        ]
        lines.append(f"{self.upper}_N_COLUMNS" + (f" = {len(self.layout.places)}" if worded else ""))
        self.declarations.append(f"/* {comment} */\n{block('enum', lines)};")
        if categories := {c.name: (spellings(c), c.unknown) for c in columns if isinstance(c, CategoryColumn)}:
            self._define_search("category", _CATEGORY.format(missing=self.missing), categories, self.missing)
        if worded:
            places = ",\n".join(
                f"{self.place('WORDS', c.name)} = {place}, {self.place('N_WORDS', c.name)} = {c.max_words}"
                for place, c in worded.items()
            )
            self.declarations.append(
                _WORDS.format(prefix=self.prefix, PREFIX=self.upper) + block("enum", [places]) + ";"
            )
            words = {c.name: ({word: n for n, word in enumerate(c.words)}, -1) for c in worded.values()}
            self._define_search("word", _WORD, words, "-1")

    def _define_search(
        self, name: str, comment: str, tables: Mapping[str, tuple[Mapping[str, float], float]], null: str
    ) -> None:
        """A binary search. Each column has its texts' numbers, and the number of any other text."""
        cases = []
        for column, (known, unknown) in tables.items():
            texts = sorted((t for t in known if "\0" not in t), key=lambda text: text.encode(errors="backslashreplace"))
            numbers = [self.missing if np.isnan(n) else str(int(n)) for n in (*(known[t] for t in texts), unknown)]
            lines = [
                f"static const char *const own_texts[] = {{\n{wrap([*map(self._string, texts), '0'])}}};",
                f"static const {self.entry} own_numbers[] = {{\n{wrap(numbers)}}};",
                f"texts = own_texts, numbers = own_numbers, count = {len(texts)};",
            ]
            cases.append(block(f"if (column == {self.place('COLUMN', column)})", lines))
        start = ["const char *const *texts = 0;", f"const {self.entry} *numbers = 0;", "long count = 0;"]
        lines = [*start, *cases, f"if (!text || !texts) return {null};", _SEARCH]
        signature = f"static inline {self.entry} {self.prefix}_{name}(int column, const char *text)"
        self.declarations.append(f"/* {comment} */\n{_MAY_BE_UNUSED}{block(signature, lines)}")

    def _define_labels(self, comment: str, shape: str, items: Sequence[str]) -> None:
        variable = f"static const char *const {self.prefix}_labels{shape}"
        self.declarations.append(f"/* {comment} */\n{_MAY_BE_UNUSED}{variable} = {{\n{wrap(items)}}};")

    def _string(self, text: str) -> str:
        """A text that is too long for a literal becomes an array of its own."""
        if (written := string(text)).startswith('"'):
            return written
        name = f"{self.prefix}_text{len(self.declarations)}"
        self.declarations.append(f"static const char {name}[] = {written};")
        return name


def identifiers(names: Sequence[str]) -> list[str]:
    """A distinct upper-case identifier for each name."""
    taken: dict[str, None] = {}
    for place, given in enumerate(names):
        name = identifier(given).upper()[:40] or str(place)
        while name in taken:
            name += f"_{place}"
        taken[name] = None
    return list(taken)


def _meaning(column: Column) -> str:
    if not isinstance(column, CategoryColumn):
        return column.meaning
    shown = [f"{number} {quote(text)}" for number, text in enumerate(column.categories[:8])]
    if len(column.categories) > 8:
        shown.append("...")
    if column.flags_gaps:
        shown.append("-1 any other text")
    return ", ".join(shown) or "ignored"

"""What every C export shares: its two files, and how the header names the columns, labels and categories."""

import re
from collections.abc import Sequence

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import CategoryColumn, Encoding
from neurogrow_plugins.exporters._translation import spellings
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


class Header:
    """The public names. Texts are static in the header, so that only a program that uses them links them."""

    def __init__(self, encoding: Encoding, prefix: str, source: CSource) -> None:
        self.encoding, self.prefix, self.upper, self.source = encoding, prefix, prefix.upper(), source
        self.declarations: list[str] = []
        self.column_names = identifiers([column.name for column in encoding.columns])
        self._texts: list[str] = []

    def files(self, stem: str, needs: str, include: str, preamble: str) -> dict[str, str]:
        if re.fullmatch(SYSTEM_HEADERS, stem.lower()):
            raise OutputError(f"{stem}.h would hide the C library's header of that name; export as {stem}_model")
        declarations = "\n\n".join([*self.declarations, *self._texts])
        header = _HEADER.format(needs=needs, PREFIX=self.upper, include=include, declarations=declarations)
        # #include has no escapes, so a file whose name it cannot spell is copied in.
        included = f'#include "{stem}.h"' if re.fullmatch(r"[A-Za-z0-9_. +-]+", stem) else header
        parts = [f"/* A neural network exported by neurogrow. */\n{included}", preamble, *self.source.definitions]
        return {".c": "\n\n".join(parts) + "\n", ".h": header}

    def define(self, comment: str, signature: str, *lines: str) -> None:
        """A public function."""
        self.declarations.append(f"/* {comment} */\n{signature};")
        self.source.definitions.append(block(signature, lines))

    def declare_row(self, comment: str, meanings: Sequence[str]) -> None:
        """`meanings` has a text for each column. A category's numbering takes its place."""
        lines = []
        for column, name, meaning in zip(self.encoding.columns, self.column_names, meanings, strict=True):
            told = _numbering(column) if isinstance(column, CategoryColumn) else meaning
            lines.append(f"{self.upper}_COLUMN_{name}, /* {quote(column.name)}: {told} */")
        self.declarations.append(f"/* {comment} */\n" + block("enum", [*lines, f"{self.upper}_N_COLUMNS"]) + ";")

    def declare_targets(self) -> None:
        targets = self.encoding.targets
        listed = "".join(f"\n   {place} {quote(target.name)}" for place, target in enumerate(targets))
        self.declarations.append(f"/* The targets:{listed} */\nenum {{ {self.upper}_N_TARGETS = {len(targets)} }};")
        if self.encoding.task == "multilabel":
            labels = [target.labels or [] for target in targets]
            pairs = [f"{{{self._string(str(own[0]))}, {self._string(str(own[-1]))}}}" for own in labels]
            self._define_labels("Each target's labels for 0 and 1.", f"[{self.upper}_N_TARGETS][2]", pairs)

    def declare_labels(self, n_outputs: int) -> tuple[str, str]:
        """For one label or cluster: the name of their count, and what `predict` returns."""
        labels = self.encoding.targets[0].labels or [] if self.encoding.targets else []
        count = f"{self.upper}_N_{'LABELS' if labels else 'CLUSTERS'}"
        self.declarations.append(f"enum {{ {count} = {len(labels) or n_outputs} }};")
        if not labels:
            return count, "the cluster's number"
        self._define_labels("The labels, in UTF-8.", f"[{count}]", [self._string(str(label)) for label in labels])
        return count, f"the label's place in {self.prefix}_labels"

    def define_category(self, kind: str, missing: str) -> None:
        """`kind` is the type of a row's entries, and `missing` the entry of a missing cell."""

        def entry(number: float) -> str:
            return missing if np.isnan(number) else str(int(number))

        cases = []
        for name, column in zip(self.column_names, self.encoding.columns, strict=True):
            if isinstance(column, CategoryColumn):
                known = {text: number for text, number in spellings(column).items() if "\0" not in text}
                texts, numbers = wrap([*map(self._string, known), "0"]), [*known.values(), column.unknown]
                lines = [
                    f"static const char *const own_texts[] = {{\n{texts}}};",
                    f"static const {kind} own_numbers[] = {{\n{wrap(map(entry, numbers))}}};",
                    "texts = own_texts, numbers = own_numbers;",
                ]
                cases.append(block(f"if (column == {self.upper}_COLUMN_{name})", lines))
        if not cases:
            return
        search = [
            "const char *known = *texts, *given = text;",
            "while (*known && *known == *given) known++, given++;",
            "if (*known == *given) break;",
        ]
        lines = [
            "const char *const *texts = 0;",
            f"const {kind} *numbers = 0;",
            *cases,
            f"if (!text || !texts) return {missing};",
            block("for (; *texts; texts++, numbers++)", search),
            "return *numbers;",
        ]
        self._texts.append(
            f"/* What to put in a row for a category's text in UTF-8: its number, or {missing}\n"
            "   if it is NULL or unknown. A column that tells unknown from missing has -1 for the unknown. */\n"
            + _MAY_BE_UNUSED
            + block(f"static inline {kind} {self.prefix}_category(int column, const char *text)", lines)
        )

    def _define_labels(self, comment: str, shape: str, items: Sequence[str]) -> None:
        variable = f"static const char *const {self.prefix}_labels{shape}"
        self._texts.append(f"/* {comment} */\n{_MAY_BE_UNUSED}{variable} = {{\n{wrap(items)}}};")

    def _string(self, text: str) -> str:
        """A text that is too long for a literal becomes an array of its own."""
        if (written := string(text)).startswith('"'):
            return written
        name = f"{self.prefix}_text{len(self._texts)}"
        self._texts.append(f"static const char {name}[] = {written};")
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


def _numbering(column: CategoryColumn) -> str:
    shown = [f"{number} {quote(text)}" for number, text in enumerate(column.categories[:8])]
    if len(column.categories) > 8:
        shown.append("...")
    if column.flags_gaps:
        shown.append("-1 any other text")
    return ", ".join(shown)

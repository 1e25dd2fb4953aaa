"""Writing SQL: quoted names and texts, and a SELECT in steps. Users' text enters SQL only through this module."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from neurogrow import OutputError

MAX_COLUMNS = 1600
"""PostgreSQL's limit for a view. SQLite's is 2,000."""
MAX_NAME_BYTES = 56
"""PostgreSQL cuts names at 63, which leaves room for a number."""
MAX_TERMS = 50
"""A longer sum is bracketed in parts, as SQLite and DuckDB limit an expression's depth."""
NEW_LINE = "\n      "
_REFERENCE = re.compile("\0([0-9]+)\0")


def string(text: str, mark: str = "'") -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise OutputError(f"SQL cannot hold the text {text!r}")
    return mark + text.replace(mark, 2 * mark) + mark


def identifier(name: str) -> str:
    if not name:
        raise OutputError("SQL cannot name a column or a table whose name is empty")
    return string(name, '"')


def remark(text: str) -> str:
    """A comment, which must end its line."""
    return f"  -- {text[:60]!r}"


def strings(texts: Iterable[str]) -> str:
    return ", ".join(map(string, texts))


def cast(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def case(subject: str, branches: Sequence[str], otherwise: object) -> str:
    """A CASE with a line for each branch, which is the text after WHEN."""
    lines = [f"CASE {subject}".rstrip(), *(f"  WHEN {branch}" for branch in branches), f"  ELSE {otherwise} END"]
    return NEW_LINE.join(lines) if branches else str(otherwise)


def joined(operator: str, terms: Sequence[str]) -> str:
    """A line for each term."""
    if len(terms) > MAX_TERMS:
        parts = [terms[start : start + MAX_TERMS] for start in range(0, len(terms), MAX_TERMS)]
        return joined(operator, [f"({joined(operator, part)}{NEW_LINE})" for part in parts])
    return f"{NEW_LINE}{operator} ".join(terms)


class _Column(NamedTuple):
    name: str
    expression: str
    step: int


class Query:
    """Columns that are computed from one another, each in the first step that has what it reads.

    A step is a common table expression. It is MATERIALIZED, or the engines would copy each column's expression into
    every reader, which takes exponential time.
    """

    def __init__(self, table: str) -> None:
        self._table = next(csv.reader([table], delimiter="."))
        self._columns: list[_Column] = []
        self._steps = [("cells", "The table's cells as text, whatever their types.")]
        self._first_step = 0
        self._row = self.define("row", "row_number() OVER ()")

    def begin(self, title: str, comment: str) -> None:
        """Put the columns that follow in steps of their own."""
        self._first_step = len(self._steps)
        self._steps.append((title, comment))

    def define(self, name: str, expression: str) -> str:
        """Add a column. What is returned stands for it in other expressions."""
        step = max([self._first_step, *(self._columns[read].step + 1 for read in _reads(expression))])
        if step == len(self._steps):
            self._steps.append((self._steps[-1][0], ""))
        self._columns.append(_Column(name, expression, step))
        return f"\0{len(self._columns) - 1}\0"

    def number(self, name: str, expression: str) -> str:
        """Add a column of doubles. A constant, or a choice of constants, would be an integer or a decimal."""
        if _REFERENCE.fullmatch(expression):
            return expression
        is_constant = expression.startswith("CASE") or not _reads(expression)
        return self.define(name, cast(expression) if is_constant else expression)

    def write(self, results: Sequence[tuple[str, str]], gaps: Iterable[str]) -> str:
        """The statement that selects these named expressions, in the table's order. Unneeded columns are left out."""
        labels = _distinct(name for name, _ in results)
        answers = [f"{expression} AS {label}" for (_, expression), label in zip(results, labels, strict=True)]
        last_read = dict.fromkeys(_reads("".join([self._row, *answers])), len(self._steps))
        for number, column in reversed(list(enumerate(self._columns))):
            for read in _reads(column.expression) if number in last_read else ():
                last_read[read] = max(last_read.get(read, 0), column.step)
        needed = {number: self._columns[number] for number in sorted(last_read)}
        names = dict(zip(needed, _distinct(column.name for column in needed.values()), strict=True))
        titles = _distinct([self._table[-1], *(title for title, _ in self._steps)])[1:]

        source = ".".join(map(identifier, self._table)) + " AS t"
        tables = [f'"gap spellings" (spelling) AS (VALUES\n  {", ".join(f"({string(gap)})" for gap in gaps)}\n)']
        for step, (_, comment) in enumerate(self._steps):
            made = [f"{column.expression} AS {names[n]}" for n, column in needed.items() if column.step == step]
            kept = [names[n] for n, column in needed.items() if column.step < step < last_read[n]]
            if len(made) + len(kept) > MAX_COLUMNS:
                raise OutputError(
                    f"the step {titles[step]} needs {len(made) + len(kept):,} columns, and SQL allows {MAX_COLUMNS:,}"
                )
            if made:
                select = _select([", ".join(kept), *made] if kept else made, source)
                tables.append(f"-- {comment}\n" * bool(comment) + f"{titles[step]} AS MATERIALIZED (\n{select}\n)")
                source = titles[step]
        text = "WITH " + ",\n\n".join(tables) + f"\n\n{_select(answers, source)}\n  ORDER BY {source}.{self._row}\n"
        return _REFERENCE.sub(lambda match: names[int(match[1])], text)


def _reads(expression: str) -> list[int]:
    return list(map(int, _REFERENCE.findall(expression)))


def _select(columns: Sequence[str], source: str) -> str:
    return "  SELECT\n    " + ",\n    ".join(columns) + f"\n  FROM {source}"


def _distinct(names: Iterable[str]) -> list[str]:
    """The names as identifiers that no engine confuses, though it ignore case."""
    taken: dict[str, str] = {}
    for name in names:
        found = stem = name.encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore")
        serial = 1
        while found.lower() in taken:
            serial += 1
            found = f"{stem} {serial}"
        taken[found.lower()] = identifier(found)
    return list(taken.values())

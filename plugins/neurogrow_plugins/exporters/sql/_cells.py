"""Reading cells in SQL. Each is read from its text, which is all that the engines' types have in common."""

import re
import string as characters
from collections import Counter
from collections.abc import Collection

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import MISSING, CategoryColumn, NumberColumn
from neurogrow_plugins.exporters._translation import spellings
from neurogrow_plugins.exporters.sql._query import Query, case, cast, identifier, joined, string, strings

DIGITS = "0123456789"
SEPARATORS = characters.punctuation + "\t\n\r\xa0‘’“”«»–—…"
MAX_NESTING = 12
"""SQLite's parser has a short stack."""
_ASCII_LOWER = str.maketrans(characters.ascii_uppercase, characters.ascii_lowercase)
"""What SQLite's `lower` does."""
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)


def read_text(sql: Query, column: NumberColumn | CategoryColumn, missing: Collection[str]) -> str:
    """The cell without padding: empty if it is NULL, or one of the user's spellings of a gap."""
    cell = f"CAST(t.{identifier(column.name)} AS TEXT)"
    cell = f"trim(replace({cell}, '\N{NO-BREAK SPACE}', ' '))" if column.takes_text else f"trim({cell})"
    text = f"coalesce({cell}, '')"
    if missing:
        gaps = strings(sorted({*missing, *(repr(number) for number in _numbers_among(missing))}))
        text = f"CASE WHEN {cell} IN ({gaps}) THEN '' ELSE {text} END"
    return sql.define(f"{column.name}: text", text)


def read_number(sql: Query, column: NumberColumn, text: str) -> tuple[str, str]:
    """The raw number, and the condition that the cell is one, or a gap."""
    read = {"number": _plain, "date": _date, "duration": _duration}[column.kind]
    number = sql.define(f"{column.name}: number", read(sql, column, text))
    readable = f'({number} IS NOT NULL OR lower({text}) IN (SELECT spelling FROM "gap spellings"))'
    for code in _numbers_among(column.missing) if column.kind == "number" else ():
        number = f"nullif({number}, {code})"  # a DECIMAL has zeros after its point
    return sql.number(f"{column.name}: number or gap", number), readable


def read_category(sql: Query, column: CategoryColumn, text: str) -> str:
    """The raw number, by the text in lower case; but by the text itself where its case matters."""
    others = [*sorted(MISSING), "true", "false", "1", "0", "1.0", "0.0"]  # the engines' ways to write a Boolean
    raw = dict(zip(others, column.number(others).tolist(), strict=True)) | spellings(column)
    numbers, unknown = {known: _whole(number) for known, number in raw.items()}, _whole(column.unknown)
    twins = Counter(category.casefold() for category in column.categories)
    loose = {
        lowered: numbers[known]
        for known in sorted((known for known in raw if raw[known] >= 0), key=raw.__getitem__)
        if twins[known.casefold()] < 2
        for lowered in (known.lower(), known.translate(_ASCII_LOWER))
    }
    exact: dict[str, list[str]] = {}
    for known, number in numbers.items():
        if loose.get(known.lower(), unknown) != number:
            exact.setdefault(number, []).append(known)
    by_lower = case(f"lower({text})", [f"{string(key)} THEN {number}" for key, number in loose.items()], unknown)
    by_text = [f"{text} IN ({strings(texts)}) THEN {number}" for number, texts in exact.items()]
    return sql.number(f"{column.name}: number", case("", by_text, by_lower))


def word_code(place: int) -> str:
    return f"#{place:07}"


def read_words(sql: Query, column: CategoryColumn, text: str) -> str:
    """A text of the codes of the known words in the cell: the last `max_words` of the vocabulary, as in Python."""
    letters = sorted({letter for word in column.words for letter in word if not letter.isascii()})
    folded = {other: other.casefold() for letter in letters for other in (letter.upper(), "ς") if len(other) == 1}
    changes = list((dict.fromkeys(SEPARATORS, " ") | {"ß": "ss"} | folded).items())
    spaced = f"' ' || lower({text}) || ' '"
    for start in range(0, len(changes), MAX_NESTING):
        for old, new in changes[start : start + MAX_NESTING]:
            spaced = f"replace({spaced}, {string(old)}, {string(new)})"
        spaced = sql.define(f"{column.name}: spaced", spaced)
    found = [
        f"CASE WHEN {spaced} LIKE {string(f'% {word} %')} THEN '{word_code(place)}' ELSE '' END"
        for place, word in enumerate(column.words)
    ]
    length = column.max_words * len(word_code(0))
    return sql.define(f"{column.name}: words", f"substr({joined('||', found[::-1])}, 1, {length})")


def _plain(sql: Query, column: NumberColumn, text: str) -> str:
    """SQLite would cast any text, so its shape is tested first."""
    ends_in_digit = f"rtrim({text}, '{DIGITS}') <> {text}"
    after_point = f"ltrim(ltrim(ltrim(ltrim({text}, '+-'), '{DIGITS}'), '.'), '{DIGITS}')"
    rest = sql.define(f"{column.name}: exponent", f"lower({after_point})")
    has_no_more = f"({rest} = '' OR rtrim({rest}, '{DIGITS}') IN ('e', 'e+', 'e-'))"
    branches = [f"{joined('  AND', [ends_in_digit, has_no_more])} THEN {cast(text)}"]
    if column.two_valued or column.limits is None:
        branches += [f"lower({text}) = 'true' THEN 1", f"lower({text}) = 'false' THEN 0"]
    return case("", branches, "NULL")


def _date(sql: Query, column: NumberColumn, text: str) -> str:
    """Days since 1970, from ISO text. Years are counted from March, so that a leap day comes last."""
    year, month, day = (cast(f"substr({text}, {place})") for place in ("1, 4", "6, 2", "9, 2"))
    is_date = f"{text} LIKE '____-__-__%' AND substr({text}, 6, 2) BETWEEN '01' AND '12'"
    months = sql.number(f"{column.name}: months", f"CASE WHEN {is_date} THEN 12 * {year} + {month} - 3 END")
    leap_days = f"floor({months} / 48) - floor({months} / 1200) + floor({months} / 4800)"
    in_year = f"floor((153 * ({months} - 12 * floor({months} / 12)) + 2) / 5)"
    zone = sql.define(f"{column.name}: zone", f"ltrim(substr({text}, 12), '{DIGITS}:.')")
    clock = f"coalesce(nullif(replace(substr({text}, 12), {zone}, ''), ''), '0:00')"
    time = sql.number(f"{column.name}: time", _duration(sql, column, sql.define(f"{column.name}: clock", clock)))
    is_zone = f"{zone} IN ('', 'Z', '+00', '+00:00')"
    if column.utc_offsets is not None:  # the local clock counts, so any offset will do
        is_zone += f" OR substr(ltrim({zone}), 1, 1) IN ('+', '-')"
    days = [f"365 * floor({months} / 12)", leap_days, in_year, f"{day} - 719469", time]
    return f"CASE WHEN {months} IS NOT NULL AND ({is_zone}) THEN {joined('+', days)} END"


def _duration(sql: Query, column: NumberColumn, text: str) -> str:
    """Days, from H:MM or H:MM:SS."""
    if column.minutes_first:
        raise OutputError(f"SQL cannot read the column {column.name!r}, whose times are MM:SS; write them as H:MM:SS")
    rest = sql.define(f"{column.name}: after the hours", f"ltrim({text}, '{DIGITS}')")
    is_clock = f"ltrim({text}, '{DIGITS}:.') = '' AND ({rest} LIKE ':__' OR {rest} LIKE ':__:__%')"
    places = f"{text}, 1, length({text}) - length({rest})", f"{rest}, 2, 2", f"{rest}, 5"
    hours, minutes, seconds = (cast(f"'0' || substr({place})") for place in places)
    return f"CASE WHEN {is_clock} THEN ({joined('+', [f'3600 * {hours}', f'60 * {minutes}', seconds])}) / 86400 END"


def _whole(number: float) -> str:
    return "NULL" if np.isnan(number) else str(int(number))


def _numbers_among(texts: Collection[str]) -> list[float]:
    return [float(text) for text in texts if _PLAIN_NUMBER.fullmatch(text)]

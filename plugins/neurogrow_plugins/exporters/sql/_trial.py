"""Running an SQL export on rows."""

import sqlite3
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from neurogrow import Model, OutputError
from neurogrow.toolkit import Array, CategoryColumn, NumberColumn
from neurogrow_plugins.exporters._translation import with_numbered_labels
from neurogrow_plugins.exporters.sql._model import write_model


def run_in_sqlite(model: Model, rows: Array) -> Array:
    """The export's answers, with labels as their numbers, for rows as `Exporter.run` takes them."""
    encoding, cells = model.encoding, {}
    raw = {column.name: numbers for column, numbers in zip(encoding.columns, rows.T, strict=False)}
    words = rows[:, len(raw) :].astype(int)
    for column in encoding.used:
        if isinstance(column, NumberColumn):
            cells[column.name] = _numbers(column, raw[column.name])
        else:
            cells[column.name] = _texts(column, raw[column.name], words[:, : column.max_words])
            words = words[:, column.max_words :]
    statement = write_model(with_numbered_labels(model), "rows", ())
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            pd.DataFrame(cells).to_sql("rows", database, index=False)
            answers = database.execute(statement).fetchall()
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise OutputError(f"cannot run the SQL export in SQLite {sqlite3.sqlite_version}: {error}") from error
    return np.array(answers, dtype=float)[:, : max(len(encoding.targets), 1)]


def _numbers(column: NumberColumn, raw: Array) -> Any:
    if column.kind == "number":
        return raw
    if column.kind == "date":
        return np.datetime_as_string((raw * 86_400e6).round().astype("datetime64[us]"))
    seconds = (raw * 86_400).round(6)
    return [f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:09.6f}" if np.isfinite(s) else None for s in seconds]


def _texts(column: CategoryColumn, raw: Array, words: Any) -> list[str]:
    """An unknown text is made of its known words, and of marks that keep it from being a category."""
    texts = []
    for number, places in zip(raw, words, strict=True):
        own = " ".join(column.words[place] for place in places if place >= 0)
        is_gap = np.isnan(number) and not own
        texts.append(column.categories[int(number)] if number >= 0 else "" if is_gap else f"~{own}~?")
    return texts

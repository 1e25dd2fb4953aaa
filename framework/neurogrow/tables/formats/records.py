"""Parquet and JSON lines, whose cells come with their types."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pandas as pd

from neurogrow.errors import DataError
from neurogrow.tables.table import Table, as_table


def read_parquet(file: BinaryIO) -> Table:
    """An index with a name is a column."""
    try:
        frame = pd.read_parquet(file)
    except ImportError:
        raise DataError("reading Parquet needs pyarrow: pip install pyarrow") from None
    except (OSError, ValueError) as error:
        raise DataError(f"not a Parquet file that can be read: {error}") from None
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return as_table(frame.reset_index(named) if named else frame)


def read_json_lines(lines: Iterator[str]) -> Table:
    """A key that a line lacks is a missing cell, so the columns are known only at the end."""
    records = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records[number] = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError):
            raise DataError(f"line {number} is not a JSON object; a table in JSON has one on each line") from None
    return replace(as_table(pd.DataFrame(list(records.values()), dtype=object)), lines=np.array(list(records)))

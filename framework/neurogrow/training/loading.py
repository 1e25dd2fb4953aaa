"""Getting the table that a spec's `data` section describes."""

from dataclasses import replace
from functools import partial

import pandas as pd

from neurogrow.spec.checking import CheckedSpec
from neurogrow.spec.models import DataSpec
from neurogrow.tables.cells import with_gaps
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import Table, as_table, find_column


def load_data(checked: CheckedSpec, given: Table | None = None) -> tuple[Table, TableOptions]:
    """The table (`given`, if there is one) and the options for it, with the spec's implied targets."""
    data, network = checked.spec.data or DataSpec(), checked.network
    outputs = network.outputs if network is not None and checked.spec.encoding is None else []
    targets: list[str] = []
    if given is not None:
        table = given
    elif checked.dataset is not None:
        table = checked.datasets.draw(checked.dataset)
        targets = list(table.columns)[-checked.dataset.n_targets :]
        if not data.target and data.task is None:
            data = data.model_copy(update={"task": checked.dataset.task})
    elif data.rows is not None:
        table = _inline(data, [*network.inputs, *outputs] if network is not None else [])
    elif (path := checked.data_file) is not None:
        from neurogrow.tables.reading import read_table

        table = read_table(path, data, like=checked.spec.encoding, as_written=partial(_labels, data, outputs))
    else:
        advice = "; give it a table with --data" if checked.spec.encoding else ": a `file`, a `dataset` or `rows`"
        raise checked.document.error([(("data",), f"there is no data to learn from{advice}")])
    table = with_gaps(table, [*data.missing, *(checked.spec.encoding.missing if checked.spec.encoding else ())])
    if outputs and all(name in table.columns for name in outputs):
        targets = outputs
    return table, data if data.target else data.model_copy(update={"target": targets})


def _labels(data: DataSpec, outputs: list[str], names: list[str]) -> list[str | None]:
    """The columns that may hold labels or categories, whose spelling must be kept."""
    ignored = {find_column(name, names) for name in data.not_inputs}
    last = [name for name in names if name not in ignored][-1:]
    labels = [*(data.target or [*outputs, *last]), *data.categorical, data.group]
    return [find_column(name, names) for name in labels if name is not None]


def _inline(data: DataSpec, declared: list[str]) -> Table:
    assert data.rows is not None
    width = len(data.rows[0])
    names = data.columns or (declared if len(declared) == width else [*(f"x{n}" for n in range(1, width)), "y"])
    frame = pd.DataFrame(data.rows, columns=names[:width], dtype=object)
    named = bool(data.columns) or not declared or len(declared) == width
    return replace(as_table(frame, "data.rows"), named=named, decimal=data.decimal, day_first=data.day_first)

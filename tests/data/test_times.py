"""Times and dates as people write them."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.tables.cells import read_numbers
from neurogrow.tables.dates import read_dates
from neurogrow.tables.table import as_table
from tests.conftest import TABLES
from tests.tables import LINEAR, rows_of


def hours(*texts):
    return (read_numbers(as_table({"a": texts}), "a") * 24).tolist()


def test_a_time_of_two_parts_is_read_like_its_neighbours():
    assert hours("1:15:00", "45:00", "6:00") == pytest.approx([1.25, 0.75, 0.1])
    assert hours("16:30:36", "0:30", "9:15", "20:00") == pytest.approx([16.51, 0.5, 9.25, 20])
    assert hours("45:00", "44:24.0") == pytest.approx([0.75, 0.74])
    assert hours("45:00", "20:3:36") == pytest.approx([45, 20.06])


def test_a_new_row_is_read_as_in_training_or_refused():
    assert ng.fit(TABLES / "stopwatch.csv", LINEAR).predict({"time": "45:00"}) == pytest.approx([450], abs=1)
    model = ng.fit({"time": ["30:00", "40:00", "50:00"], "y": [0.3, 0.4, 0.5]}, LINEAR)
    with pytest.raises(ng.DataError, match=r"column 'time'.*minutes and seconds"):
        model.predict({"time": ["45:00", "1:14:01"]})


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["16.05.30", "09.45.00", "23.59.59"], "duration"),
        (["16.05.30", "09.12.00", "23.01.59"], "date"),
        (["16:9", "4:3", "4:3"], "category"),
    ],
)
def test_dots_make_times_where_they_can_make_no_dates(cells, kind):
    assert rows_of({"a": cells * 2, "y": list("pqq") * 2}).encoding.used[0].kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "1970-01-15 20:3:7",
        "15.01.1970 20.03.07",
        "1970-01-15 20:03:07+00",
        "1970-01-15T20:03:07,000-05:30",
        "15/01/70 8:03:07 pm",
        "15-Jan-70 20:03:07",
        "15-JAN-70 08.03.07.000000 PM",
        "Thu, 15 Jan 1970 20:03:07 GMT",
    ],
)
def test_spellings_of_one_moment(text):
    assert read_dates(as_table({"a": [text]}), "a").days * 86400 == pytest.approx([14 * 86400 + 72187])


def test_the_clock_counts_as_written_with_or_without_its_offset():
    model = ng.fit(TABLES / "offset.csv", LINEAR)
    zoned = pd.read_csv(TABLES / "offset.csv", parse_dates=["when"])
    for rows in (TABLES / "offset-new.csv", zoned):
        np.testing.assert_allclose(model.outputs(rows), model.outputs(TABLES / "offset.csv"))
    with pytest.warns(ng.NoteWarning, match="offset from UTC that training did not: 'when' in 9 rows"):
        model.predict({"when": zoned["when"][:9].dt.tz_convert("UTC")})


@pytest.mark.parametrize("form", [str, pd.Timestamp])
def test_a_column_of_an_older_model_is_still_read_in_utc(form):
    table = as_table(pd.DataFrame({"a": [form("1970-01-02T00:00-06:00")] * 2}))
    assert ng.toolkit.NumberColumn(name="a", kind="date").read(table, "a").tolist() == [1.25] * 2


def test_offsets_of_hours_and_unpadded_times_are_learned_from():
    assert ng.fit(TABLES / "hours-offset.csv", LINEAR).evaluate(TABLES / "hours-offset.csv").r2 >= 0.93
    assert ng.fit(TABLES / "unpadded-clock.csv", LINEAR).evaluate(TABLES / "unpadded-clock.csv").accuracy >= 0.93

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.tables.cells import read_number
from neurogrow.tables.dates import read_dates
from neurogrow.tables.table import Table
from neurogrow_plugins.columns.category import MAX_ONE_HOT
from tests.tables import LINEAR, prepared


def column(cells, name="a", separator=","):
    return f"{name}{separator}b{separator}y\n" + "".join(
        separator.join([str(cell), f"{n % 3}.5", "pq"[n % 2]]) + "\n" for n, cell in enumerate(cells)
    )


def raw(encoding, task):
    return encoding.used[0].decode(task.inputs[:, 0])


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,289.8", ".", 1289.8),
        ("1.289,8", ",", 1289.8),
        ("1\xa0289,8", ",", 1289.8),
        ("1'289.8", ".", 1289.8),
        ("12,34,567", ".", 1234567),
        ("−3", ".", -3),
        ("(20)", ".", -20),
        ("0.05-", ".", -0.05),
        ("12 %", ".", 0.12),
        ("-$5", ".", -5),
        ("2,5E-3", ",", 0.0025),
        (".5", ".", 0.5),
        ("TRUE", ".", 1),
        ("－１２．５", ".", -12.5),
        ("10²", ".", None),
        ("1,7", ".", None),
        ("0,123", ".", None),
        ("10_20", ".", None),
        ("1-2", ".", None),
        ("-", ".", None),
    ],
)
def test_numbers_as_people_write_them(text, mark, number):
    assert read_number(text, mark) == number


def test_an_ambiguous_number_follows_the_rest_of_the_file(tmp_path):
    encoding, task, _ = prepared(tmp_path / "t.csv", "a;b;y\n1.234;0,5;p\n2.000;1,5;q\n12;2,5;q\n")
    assert raw(encoding, task) == pytest.approx([1234, 2000, 12])


def test_missing_numbers_take_the_training_median(tmp_path):
    blanks = ["", "?", "NA", "n/a", "NaN", "null", "-", "#DIV/0!", "None"]
    encoding, task, _ = prepared(tmp_path / "t.csv", column([1, 2, 9, *blanks]))
    assert raw(encoding, task) == pytest.approx([1, 2, 9] + [2] * len(blanks))


def test_two_values_are_coded_exactly_and_other_numbers_standardised(tmp_path):
    _, task, _ = prepared(tmp_path / "t.csv", "a,b,c,y\n0,no,1,p\n5,yes,2,q\n5,,6,q\n0,no,3,p\n5,yes,4,q\n")
    assert task.inputs[:3, :2].tolist() == [[-1, -1], [1, 1], [1, 0]]
    assert (task.inputs[:, 2].mean(), task.inputs[:, 2].std()) == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%d-%b-%y",
        '"%B %d, %Y"',
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_a_date_is_a_point_in_time(tmp_path, spelling):
    days = pd.date_range("2024-01-02", periods=12, freq="9D")
    encoding, task, _ = prepared(tmp_path / "t.csv", column(days.strftime(spelling)))
    assert raw(encoding, task) == pytest.approx((days - pd.Timestamp(0)).days.to_numpy())


@pytest.mark.parametrize("spelling", ["{}-12-31", "31.12.{}", "31 Dec {} 00:00+02:00"])
def test_distant_years_are_dates(spelling):
    years = [1492, 2024, 9999]
    table = Table({"a": np.array([spelling.format(year) for year in years], dtype=object)}, "t.csv")
    days = np.array([f"{year}-12-31" for year in years], dtype="datetime64[D]").astype(float)
    assert list(read_dates(table, "a").days) == list(days)


def test_iso_and_dotted_dates_give_the_same_model(tables):
    assert ng.fit(tables / "dates-iso.csv", LINEAR).as_spec() == ng.fit(tables / "dates-dotted.csv", LINEAR).as_spec()


def test_the_order_of_day_and_month_is_kept_for_a_single_row(tables, tmp_path):
    (tmp_path / "one.csv").write_text("sown\n01/02/2024\n")
    for day_first, iso in ((True, "2024-02-01"), (False, "2024-01-02")):
        model = ng.fit(tables / "dates-ambiguous.csv", LINEAR | {"data.day_first": day_first})
        assert model.outputs(tmp_path / "one.csv") == model.outputs({"sown": pd.to_datetime([iso])})


def test_an_impossible_date_is_refused(tmp_path):
    with pytest.raises(ng.DataError, match=r"line 4, column 'a': '2024-02-31' is not a date"):
        prepared(tmp_path / "t.csv", column(["2024-01-01", "2024-01-05", "2024-02-31"]))


def test_a_likely_id_is_pointed_out_and_can_be_ignored(tmp_path):
    content = column(np.random.default_rng(0).integers(10**6, 2 * 10**6, 30)).split("\n", 1)[1]
    assert (
        "Column 1 ('column1') looks like an id, but is used (--ignore 1 overrides)"
        in prepared(tmp_path / "t.data", content)[2]
    )
    assert prepared(tmp_path / "t.data", ignore=1)[0].features == ["column2"]


def test_thousands_of_categories_give_few_inputs(tmp_path):
    encoding, _, notes = prepared(tmp_path / "t.csv", column([f"town {n % 1000}" for n in range(6000)] + ["city"] * 9))
    assert len(encoding.features) == MAX_ONE_HOT + 1
    assert "a=city" in encoding.features
    assert "1001 categories" in notes


def test_numbers_mixed_with_words_can_be_categories(tmp_path):
    assert prepared(tmp_path / "t.csv", column([2, 4, "more"] * 9))[0].features[:3] == ["a=2", "a=4", "a=more"]
    assert prepared(tmp_path / "t.csv", column(["01", 2, 3] * 9), categorical="a")[0].features[0] == "a=01"


def test_declared_inputs_are_matched_by_name_and_never_rescaled():
    spec = {
        "data": {"columns": ["y", "b", "a"], "rows": [[0, 10, 1], [1, 30, 5], [1, 20, 7]]},
        "network": {
            "inputs": ["a", "b"],
            "neurons": {"y": {"activation": "step", "sources": ["a", "b"]}},
            "outputs": ["y"],
        },
    }
    assert ng.fit(spec).encoding.encode({"a": [5], "b": [30]}).tolist() == [[5, 30]]


def test_the_sign_of_a_zero_is_not_saved():
    table = {"x": [-1.0, -0.0, -0.0, -0.0, 2.0], "y": ["a", "a", "b", "b", "b"]}
    assert str(ng.fit(table, {"strategy": "fixed"}).encoding.columns[0].fill) == "0.0"

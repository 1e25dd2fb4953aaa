"""Ordinary columns as they come: gaps, codes, ids, times, wild cells, and what a model must not store."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.encoding.tally import Tally
from neurogrow.tables.cells import read_clock
from neurogrow.toolkit import transforms
from tests.conftest import TABLES
from tests.exported import assert_agrees, run_c, run_onnx
from tests.tables import LINEAR, prepared, rows_of

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")


def encoding_of(cells, name="a", weights=None, **options):
    frame = pd.DataFrame({name: cells, "b": np.arange(len(cells)) % 7 / 2, "y": np.arange(len(cells)) % 2})
    if weights is not None:
        frame, options = frame.assign(w=weights), options | {"weight": "w"}
    return rows_of(frame, **options).encoding


class TestWhatIsStored:
    def test_no_address_is_in_the_model(self):
        model = ng.fit(TABLES / "addresses.csv", LINEAR)
        assert model.encoding.features == ["x"]
        assert "@" not in json.dumps(model.as_spec())

    def test_not_even_if_it_is_the_only_column(self):
        with pytest.raises(ng.DataError, match=r"no column is left.*--keep"):
            ng.fit(pd.read_csv(TABLES / "addresses.csv").drop(columns="x"), LINEAR)

    def test_a_category_of_one_row_is_stored_only_for_an_exact_fit(self):
        frame = pd.DataFrame({"a": ["p", "q"] * 5 + ["Q.", "secret"], "y": [0, 1] * 6})
        assert "secret" not in json.dumps(ng.fit(frame, LINEAR).as_spec())
        exact = ng.fit(frame, {"strategy": "tower", "stop.exact": True})
        assert exact.encoding.used[0].categories == ["Q.", "p", "q", "secret"]

    def test_among_many_categories_each_needs_five_rows(self):
        cells = [f"c{n}" for n in range(20) for _ in range(5 if n < 3 else 4)]
        assert encoding_of(cells).used[0].categories == ["c0", "c1", "c2"]

    def test_a_weight_of_two_is_a_repeated_row_and_a_fraction_is_not(self):
        cells = ["p", "p", "q", "q", "r", "s"]
        for scale in (1, 0.37):
            weights = np.array([1, 1, 1, 1, 2, 1]) * scale
            assert encoding_of(cells, weights=weights).used[0].categories == ["p", "q", "r"]
        assert encoding_of(cells, weights=[1, 1, 1, 1, np.pi**3, 1]).used[0].categories == ["p", "q"]

    def test_the_limits_hold_every_row_and_are_no_rows_value(self):
        values = np.random.default_rng(0).lognormal(size=200)
        low, high = encoding_of(values).used[0].limits
        assert low < values.min() and values.max() < high < 1.5 * values.max()


class TestGapsAndCodes:
    @pytest.mark.parametrize("name", ["gap-is-signal.csv", "country-na.csv"])
    def test_an_empty_cell_is_learned_from_and_na_beside_it_is_a_word(self, name):
        assert ng.fit(TABLES / name, LINEAR).evaluate(TABLES / name).accuracy >= 0.99

    def test_na_is_a_gap_where_no_cell_is_empty_but_a_word_in_a_data_frame(self, tmp_path):
        cells = ["NA", "DE", "US"] * 5
        content = "a,y\n" + "".join(f"{cell},{'pq'[n % 2]}\n" for n, cell in enumerate(cells))
        assert prepared(tmp_path / "t.csv", content)[0].features == ["a=US", "a is missing"]
        assert encoding_of(cells).used[0].categories == ["DE", "NA", "US"]

    @pytest.mark.parametrize("codes", [["01001", "1001"], ["12345678901234567890", "12345678901234567891"]])
    def test_codes_are_compared_as_text(self, tmp_path, codes):
        content = "a,y\n" + f"{codes[0]},p\n{codes[1]},q\n" * 3
        assert prepared(tmp_path / "t.csv", content)[0].used[0].categories == codes
        encoding = encoding_of([codes[0], "x"] * 3)
        with pytest.warns(ng.NoteWarning, match="not seen in training"):
            assert encoding.encode({"a": codes, "b": [1, 1]})[:, 0].tolist() == [-1, 0]

    def test_codes_of_digits_and_letters_are_no_typing_errors_but_two_slips_are(self):
        assert prepared(TABLES / "mixed-codes.csv")[0].features == ["weight"]
        with pytest.raises(ng.DataError, match="row 41, column 'a': '4O' is not a number"):
            encoding_of([*map(str, range(100, 140)), "4O", "5l"])

    def test_a_no_break_space_is_a_space_and_a_stray_period_is_pointed_out(self):
        assert len(prepared(TABLES / "nbsp.csv")[0].used[-1].categories) == 3
        assert "stay distinct: 'oak', 'oak.'" in prepared(TABLES / "label-period.csv")[2]


class TestIds:
    @pytest.mark.parametrize(
        ("name", "column"), [("sorted-ids.csv", "customer_no"), ("id-one-unlabelled.csv", "sample_id")]
    )
    def test_an_id_is_left_out_unless_it_is_kept(self, name, column):
        encoding, _, notes = prepared(TABLES / name)
        assert encoding.features == ["x"]
        assert f"Left out column {column!r}: it is an id (--keep overrides)" in notes
        assert prepared(TABLES / name, keep=column)[0].features == [column, "x"]

    @pytest.mark.parametrize(
        ("name", "used"),
        [("id", False), ("PatientID", False), ("No.", False), ("x", True), ("year", True), ("grid", True)],
    )
    def test_only_a_column_named_like_an_id_can_be_a_row_number(self, name, used):
        assert (name in encoding_of(range(2000, 2020), name).features) == used

    def test_row_numbers_are_found_under_any_name_and_with_gaps(self):
        numbers = np.delete(np.arange(1, 60), [4, 5, 30])
        assert encoding_of(numbers, "case").features == ["b"]
        assert encoding_of(numbers, "day").features == ["day", "b"]
        assert encoding_of(np.random.default_rng(0).permutation(numbers), "rank").features == ["rank", "b"]

    def test_an_estimator_can_keep_an_id_and_declare_categories(self):
        X, y = pd.DataFrame({"id": range(30), "zone": [1, 2, 3] * 10}), [0, 1] * 15
        linear = ng.GrowingClassifier("fixed", {"optimizer": "lbfgs"})
        with pytest.warns(ng.NoteWarning, match="'id'.*the parameter keep"):
            assert linear.fit(X, y).model_.encoding.features == ["zone"]
        linear.set_params(keep=["id"], categorical=[1])
        assert linear.fit(X, y).model_.encoding.features == ["id", "zone=1", "zone=2", "zone=3"]


class TestTimes:
    def test_hour_and_weekday_carry_into_later_weeks(self):
        assert ng.fit(TABLES / "demand.csv", LINEAR).evaluate(TABLES / "demand-later.csv").rmse < 0.5

    @pytest.mark.parametrize(("name", "test"), [("hour-of-day.csv",) * 2, ("clock-time.csv", "clock-time-new.csv")])
    def test_the_time_of_day_is_learned(self, name, test):
        assert ng.fit(TABLES / name, LINEAR).evaluate(TABLES / test).accuracy >= 0.95

    @pytest.mark.parametrize(
        ("step", "rows", "cycles"),
        [("h", 100, {"hour"}), ("D", 70, {"Monday"}), ("7D", 120, {"season"}), ("D", 12, set()), ("min", 90, set())],
    )
    def test_only_the_cycles_that_the_rows_go_through_are_offered(self, step, rows, cycles):
        features = " ".join(encoding_of(pd.date_range("2024-01-01", periods=rows, freq=step)).features)
        assert {word for word in ("hour", "Monday", "season") if word in features} == cycles

    def test_weekdays_are_the_calendars(self):
        days = pd.date_range("1969-11-01 23:59", periods=140, freq="D")
        encoding = encoding_of(days)
        inputs = pd.DataFrame(encoding.encode({"a": days, "b": np.zeros(140)}), columns=encoding.features)
        assert inputs.filter(like="=").idxmax(axis=1).tolist() == [f"a={day}" for day in days.day_name()]

    @pytest.mark.parametrize(
        ("text", "hours"),
        [
            ("16:30", 16.5),
            ("4:30 PM", 16.5),
            ("12:15 am", 0.25),
            ("36:00:36", 36.01),
            ("1 day, 2:00:00", 26),
            ("-0:30", -0.5),
        ],
    )
    def test_clock_times_and_durations(self, text, hours):
        assert read_clock(text) * 24 == pytest.approx(hours)

    @pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
    def test_times_from_a_workbook_or_parquet_are_numbers(self, tmp_path, suffix):
        import openpyxl

        spans = pd.to_timedelta([1, 5, 14, 22], unit="h")
        columns = {"clock": (pd.Timestamp(0) + spans).time, "span": (3 * spans).to_pytimedelta(), "y": list("pqpq")}
        if suffix == ".parquet":
            pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
        else:
            book = openpyxl.Workbook()
            for row in [list(columns), *zip(*columns.values(), strict=True)]:
                book.active.append(row)
            book.save(tmp_path / "t.xlsx")
        encoding, task, _ = prepared(tmp_path / f"t{suffix}")
        hours = [column.decode(inputs) * 24 for column, inputs in zip(encoding.used, task.inputs.T, strict=True)]
        np.testing.assert_allclose(hours, [[1, 5, 14, 22], [3, 15, 42, 66]])


class TestWildValues:
    def test_gross_errors_lose_their_pull_and_are_pointed_out(self):
        model = ng.fit(TABLES / "wild-cells.csv", LINEAR)
        clean = ng.fit(pd.read_csv(TABLES / "wild-cells.csv").drop([5, 40]), LINEAR)
        assert (
            model.evaluate(TABLES / "wild-cells-new.csv").r2 > clean.evaluate(TABLES / "wild-cells-new.csv").r2 - 0.01
        )
        assert all(f"(line {line})" in " ".join(model.history.notes) for line in (7, 42))
        assert "(line 42)" not in prepared(TABLES / "wild-cells.csv", keep="y")[2]

    @pytest.mark.parametrize("rows", [100, 3000])
    def test_skewed_and_sparse_columns_keep_their_tails(self, rows):
        rng, cut = np.random.default_rng(0), 0
        for _ in range(50):
            sparse = rng.lognormal(8, 1, rows) * (rng.random(rows) < 0.08)
            for values in (rng.lognormal(0, 1.5, rows), rng.exponential(1, rows), sparse, rng.standard_t(3, rows)):
                tally = Tally.of(values, np.ones(rows))
                cut += len(tally.plausible()) < len(tally)
        assert cut <= 2  # of 200

    def test_several_wild_cells_do_not_squash_their_column(self):
        values = np.append(np.linspace(-2, 2, 295), [800, 5000, 7000, 9000, 12000])
        assert encoding_of(values).used[0].scale < 2

    def test_a_common_far_value_gets_an_input_of_its_own(self):
        values = np.where(np.arange(100) % 5, np.linspace(120, 250, 100), -999)
        encoding = encoding_of(values)
        inputs = encoding.encode({"a": values, "b": np.zeros(100)})
        assert encoding.features[1] == "a is far too low"
        assert inputs[:, 1].tolist() == (values < 0).tolist()
        assert inputs[values > 0, 0].std() > 0.7

    @pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
    def test_far_rows_are_answered_as_at_the_edge_and_counted(self, form):
        model = ng.fit(TABLES / "rising.csv", LINEAR)
        far = pd.read_csv(TABLES / "rising-far.csv")[["a", "b"]]
        with pytest.warns(ng.NoteWarning, match="outside the training range.*'a' in 6 rows"):
            outputs = model.outputs(form(far))
        column = model.encoding.used[0]
        np.testing.assert_allclose(outputs, model.outputs(form(far.assign(a=np.repeat(column.limits, 3)))))
        with warnings.catch_warnings(action="error"):
            model.outputs(form(far.assign(a=np.repeat(column.range, 3))))

    def test_a_target_that_was_never_negative_is_not_predicted_so(self):
        model = ng.fit(TABLES / "skewed-price.csv", LINEAR)
        assert model.predict(TABLES / "skewed-price.csv").min() == 0
        assert model.encoding.targets[0].offset == pytest.approx(
            pd.read_csv(TABLES / "skewed-price.csv").price.mean(), rel=0.05
        )

    def test_rounding_error_is_no_spread(self):
        model = ng.fit(TABLES / "near-constant.csv", LINEAR)
        assert model.encoding.features == ["x"]
        np.testing.assert_array_equal(*model.outputs(TABLES / "near-constant-new.csv"))

    def test_a_value_that_overflows_names_its_column(self):
        neurons = {"y": {"activation": "linear", "weights": {"a": 1, "b": 1e10}}}
        model = ng.load({"version": 1, "network": {"inputs": ["a", "b"], "neurons": neurons, "outputs": ["y"]}})
        with pytest.raises(ng.DataError, match="row 2, column 'b': the value is too large"):
            model.predict({"a": [1, 2], "b": [1, 1e300]})


class Compass(ng.ColumnKind):
    name = "compass"

    def claims(self, sample):
        return sample.holds == "category" and set(sample.words.texts) <= set("NESW")

    def learn(self, sample):
        east = transforms.Feature(name="east", transforms=[transforms.LookUp(values=[0.0, 1.0, 0.0, -1.0])])
        return sample.column(categories=list("NESW"), direct=False, derived=[east])


@pytest.mark.parametrize("run", [run_c, run_onnx])
def test_every_kind_of_column_is_saved_and_exported_from_its_one_definition(run, tmp_path):
    rng = np.random.default_rng(0)

    def table(rows, stretch):
        frame = pd.DataFrame(
            {
                "when": pd.Timestamp("1969-01-01") + pd.to_timedelta(rng.integers(20_000 * stretch, size=rows), "h"),
                "size": np.where(rng.random(rows) < 0.1, 9999, rng.normal(size=rows) * stretch),
                "wind": rng.choice(list("NESW"), rows),
                "soil": rng.choice(["clay", "sand", *["peat", "?"] * (stretch > 1)], rows),
                "cabin": [f"c{n}" for n in range(rows)],
            }
        )
        return frame.mask(rng.random(frame.shape) < 0.1).assign(y=np.maximum(frame["size"].clip(-9, 2), 0))

    ng.fit(table(200, 1), LINEAR, plugins=[Compass]).save(tmp_path / "m.json")
    model, new = ng.load(tmp_path / "m.json"), table(200, 3)
    expected = {
        "when: hour (sin)",
        "when=Monday",
        "size is far too high",
        "east",
        "soil is missing",
        "cabin is missing",
    }
    assert expected <= set(model.encoding.features)
    assert (model.predict(new) == 0).any()
    assert_agrees(run, model, new, tmp_path)
    assert_agrees(run, model, new, tmp_path, tolerance=1e-3, precision="float32")
    assert not model.export(tmp_path / ("m.c" if run is run_c else "m.onnx"), check=new).check.changed

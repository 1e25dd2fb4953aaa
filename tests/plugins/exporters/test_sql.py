"""SQLite, DuckDB and PostgreSQL against the executor."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests import databases
from tests.exported import HOSTILE, curved_model, hostile_model, look_up_model, model_of, regression_on
from tests.random_networks import REGISTRY, random_network
from tests.trained import cases, new_rows, trained

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")


@pytest.fixture(scope="module", params=databases.ENGINES)
def database(request):
    with databases.ENGINES[request.param]() as started:
        yield started


@pytest.fixture
def select(database, tmp_path):
    def run(model, rows):
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=[column.name for column in model.encoding.columns])
        model.export(tmp_path / "rows.sql", carry=["row id"])
        selected = database.select((tmp_path / "rows.sql").read_bytes().decode(), rows.assign(**{"row id": rows.index}))
        stored = database.connection.execute('SELECT "row id" FROM rows').fetchall()
        assert selected["row id"].tolist() == [number for (number,) in stored]
        return selected.set_index("row id").sort_index()

    return run


def assert_agrees(select, model, rows):
    selected, predicted = select(model, rows).to_numpy(), model.predict(rows).reshape(len(rows), -1)
    if model.encoding.task == "regression":
        numbers, expected = selected, predicted
    else:
        assert selected[:, : predicted.shape[1]].tolist() == predicted.tolist()
        numbers, expected = selected[:, predicted.shape[1] :], model.predict_proba(rows)
    assert {type(number) for number in numbers.flat} == {float}
    np.testing.assert_allclose(numbers.astype(float), expected, rtol=1e-9, atol=1e-9)


def showing(**column):
    """A model that predicts the sum of one column's inputs, weighted 1, 2, 3 and so on."""
    encoding = ng.toolkit.Encoding(task="regression", columns=[{"name": "x", **column}], targets=[{"name": "y"}])
    network = ng.Network({"x": len(encoding.features)}, REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=np.arange(len(encoding.features)) + 1.0)])
    return ng.Model(network, encoding)


@pytest.mark.parametrize("seed", range(12))
def test_random_dags_give_the_executors_answers(select, seed):
    rng = np.random.default_rng(seed)
    task = ["regression", "regression", "clustering", "multilabel"][seed // 3]
    model = model_of(random_network(rng, look_ups=seed % 2), task)
    assert_agrees(select, model, rng.normal(size=(60, model.plan.n_inputs)))


@pytest.mark.parametrize(("strategy", "case"), cases())
def test_every_strategy_and_task_with_gaps_and_unseen_categories(select, strategy, case):
    assert_agrees(select, trained(strategy, case), new_rows()[:80])


def test_every_transform_under_curves_and_hidden_layers(select):
    assert_agrees(select, *curved_model())


def test_many_rows_keep_their_order(select):
    rows = pd.DataFrame({"x": np.random.default_rng(0).choice(["1", "2", "NA", "?"], 5000)})
    assert_agrees(select, showing(kind="number", fill=0.0), rows)


def test_look_ups_of_categories_and_of_words(select):
    model, rows = look_up_model(towns=300)
    rows.loc[:3, "subject"] = ["LATE_parcel/(bill)", "Größe ЁЖ", "lately 77", "late late"]
    assert_agrees(select, model, rows)


MOMENTS = ["1899-12-31 23:59:59.5", "1900-03-01", "1970-01-01", "2000-02-29 06:30", "2024-01-31 00:00:01", "2100-03-01"]
READ_AS_IN_PYTHON = {
    "integers": ({"kind": "number", "scale": 2.0}, [1, -3, 10**12]),
    "decimals": ({"kind": "number", "fill": 7.0, "missing": ["-999"]}, [Decimal("1.25"), Decimal("-999.00"), None]),
    "Booleans": ({"kind": "number", "fill": 0.5}, [True, False, None]),
    "numbers as text": (
        {"kind": "number", "fill": 7.0, "flags_gaps": True, "missing": ["-999", "refused"]},
        [" 1.5 ", "-2e-3", "+.5", "1E+20", "NA", "Unknown", "-", ".", "", "-999.0", "refused", None],
    ),
    "TIMESTAMP": ({"kind": "date", "fill": 7.0}, [*map(pd.Timestamp, MOMENTS), None]),
    "DATE": ({"kind": "date", "fill": 7.0}, [dt.date(2023, month, 28) for month in range(1, 13)]),
    "ISO text": (
        {"kind": "date", "fill": 7.0, "utc_offsets": []},
        [*MOMENTS, "2024-05-06T07:08:09Z", "2024-05-06T07:08+02:00", "2024-05-06 07:08:09.25-05", "n/a", None],
    ),
    "TIME": ({"kind": "duration", "fill": 7.0}, [dt.time(0, 0), dt.time(16, 5, 3, 500000), None]),
    "durations as text": ({"kind": "duration", "fill": 7.0}, ["4:05", "136:00:10", "?"]),
    "categories": (
        {"kind": "category", "categories": ["3", "ab", "AB", "Null", "Lœss", "it's", "na"], "flags_gaps": True},
        [
            "3",
            "3.0",
            "ab",
            "AB",
            "Ab",
            "Null",
            "nULL",
            "NULL",
            " lœss\xa0",
            "LŒSS",
            "IT'S",
            "NA",
            "Na",
            "?",
            "x",
            "",
            None,
        ],
    ),
    "codes": ({"kind": "category", "categories": ["3", "10"], "missing": ["9"], "flags_gaps": True}, [3.0, 10, 9, 8]),
    "Booleans as categories": ({"kind": "category", "categories": ["False", "True"]}, [True, False, None]),
}


@pytest.mark.parametrize("kind", READ_AS_IN_PYTHON)
def test_cells_are_read_as_in_python(select, kind):
    column, cells = READ_AS_IN_PYTHON[kind]
    assert_agrees(select, showing(**column), pd.DataFrame({"x": cells}))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ({"kind": "number"}, ["1", None]),
        ({"kind": "number", "fill": 0.0}, [1.0, np.inf]),
        ({"kind": "number", "fill": 0.0}, ["1", "2.l", "1,289.8", "3-4", "1.2.3", "12 %", "abc", "1e5x5", "1e1.5"]),
        ({"kind": "date", "fill": 0.0}, ["1970-01-02", "31.12.2024", "2024-31-12", "2024-01-01 4:05 pm", "soon"]),
        ({"kind": "date", "fill": 0.0}, ["1970-01-02 00:00Z", "2024-01-01 04:05+02:00"]),
        ({"kind": "duration", "fill": 0.0}, ["24:00", "4:05 pm", "12:30.5", "1 day, 2:00:00"]),
    ],
)
def test_a_row_that_cannot_be_read_gets_no_answer(select, column, cells):
    selected = select(showing(**column), pd.DataFrame({"x": cells}))
    assert selected["prediction"].tolist() == [1.0, *[None] * (len(cells) - 1)]


def test_counts_are_proportional_to_an_exposure_that_must_be_positive(select):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("exp", ["x"], weights=[1], bias=np.log(3))])
    log = {"name": "log years", "transforms": [{"op": "log"}]}
    model = regression_on(network, [{"kind": "number", "name": "years", "direct": False, "derived": [log]}])
    selected = select(model, pd.DataFrame({"years": [0.5, 20, 0, -1, None]}))
    assert selected["prediction"].tolist() == [pytest.approx(1.5), pytest.approx(60), None, None, None]


def test_extreme_fields_neither_overflow_nor_underflow(select):
    network = ng.Network(["x"], REGISTRY)
    units = [network.add_neuron(name, ["x"], weights=[1]) for name in ("logistic", "silu", "gaussian", "tanh")]
    group = [network.add_neuron("softmax", ["x"], weights=[sign], group="g") for sign in (1, -1)]
    network.set_outputs([network.add_neuron("linear", [*units, *group], weights=np.full(6, 1e-30)), *units, *group])
    assert_agrees(select, model_of(network), np.array([[-1e6], [-740.0], [0.0], [740.0], [1e6]]))


def test_near_ties_go_to_the_first_of_many_classes(select):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[n == 19], bias=0.5) for n in range(20)])
    rows = np.array([[0], [1e-12], [2e-9], [-1]])
    assert select(model_of(network, labels=list(range(20))), rows)["prediction"].tolist() == [0, 0, 19, 0]


def test_long_sums_and_deep_chains_stay_within_the_engines_limits(select):
    rng, network = np.random.default_rng(0), ng.Network(["x"], REGISTRY)
    nodes = network.add_layer("linear", ["x"], rng.normal(size=(1100, 1)), np.zeros(1100))
    nodes = [network.add_neuron("relu", nodes, weights=rng.normal(size=1100) / 30, bias=1)]
    for _ in range(30):
        nodes.append(network.add_neuron("silu", nodes, weights=rng.normal(size=len(nodes)) / 3, bias=0.5))
    network.set_outputs(nodes[-1:])
    assert_agrees(select, model_of(network), rng.normal(size=(5, 1)))


def test_hostile_texts_stay_text(select):
    texts = [*HOSTILE[:-1], "'); DROP TABLE rows; --", '" FROM rows; --\nx', "\\'", "x" * 60 + "a", "readable"]
    assert_agrees(select, *hostile_model(texts))
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=np.arange(len(texts)), look_up=True)])
    model = regression_on(network, [{"kind": "category", "name": "c", "categories": texts, "indexed": True}])
    assert_agrees(select, model, pd.DataFrame({"c": texts}))


def test_the_command_reads_the_named_table_and_carries_columns(cli, database, here):
    assert cli("export", "xor", "-o", "xor.sql", "--from", "inputs", "--carry", "Prediction").code == 0
    rows = pd.DataFrame({"x1": [1], "Prediction": ["mine"], "x2": [0]})
    statement = f"SELECT * FROM ({(here / 'xor.sql').read_text()}) AS scored"
    [selected] = database.select(statement, rows, "inputs").to_dict("records")
    assert selected == {"prediction": 1, "p(0)": 0.0, "p(1)": 1.0, "Prediction 2": "mine"}
    with pytest.raises(Exception, match="x2"):  # SQLite would take a bare name in quotes for a text
        database.select(statement, rows.drop(columns="x2"), "inputs")


def test_a_table_may_have_a_schema_or_a_dot(tmp_path):
    ng.load("xor").export(tmp_path / "xor.sql", table='sales."2024.q1"')
    assert 'FROM "sales"."2024.q1" AS t' in (tmp_path / "xor.sql").read_text()


def test_an_additive_model_is_a_scorecard_in_the_columns_and_the_targets_units(tmp_path):
    network = ng.Network(["age", "town"], REGISTRY)
    curve = network.add_neuron("linear", ["age"], knots=[-1, 1], weights=[0, 2])
    look_up = network.add_neuron("linear", ["town"], weights=[1, -2], look_up=True)
    network.set_outputs([network.add_neuron("linear", [curve, "age", look_up], weights=[1, 0.5, 1], bias=1)])
    columns = [
        {"kind": "number", "name": "age", "offset": 40.0, "scale": 10.0},
        {"kind": "category", "name": "town", "categories": ["Leeds", "York"], "indexed": True},
    ]
    regression_on(network, columns, [{"name": "y", "offset": 500.0, "scale": 100.0}]).export(tmp_path / "card.sql")
    text = re.sub(r"\s+", " ", (tmp_path / "card.sql").read_text())
    assert 'WHEN "age: number" < 50 THEN -50 + 15 * ("age: number" - 30)' in text
    assert "WHEN 1 THEN -200.0 -- 'York'" in text
    assert '600.0 + "age: points" + "town: points"' in text


@pytest.mark.parametrize("make", [curved_model, look_up_model, lambda: (trained("widen", "multilabel"), new_rows())])
def test_a_check_runs_in_sqlite(make, tmp_path):
    model, rows = make()
    check = model.export(tmp_path / "net.sql", check=rows).check
    assert (check.rows, check.changed, check.ran_with) == (len(rows), [], "SQLite")


class Cube(ng.Activation):
    name = "cube"

    def value(self, field):
        return field**3


class Shares(Cube):
    name = "shares"
    joint = True


def alone(activation, width=1, **fields):
    network = ng.Network({"x": width}, REGISTRY)
    network.set_outputs([network.add_neuron(activation, ["x"], weights=np.ones(width), name="y", **fields)])
    return model_of(network)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: alone(Cube()), "'cube' .of the neuron 'y'. has no SQL form"),
        (lambda: alone(Shares(), group="g"), "the joint activation 'shares'"),
        (lambda: alone("linear", 1700), "the step .cells. needs 1,701 columns"),
        (lambda: showing(kind="duration", minutes_first=True), "the column 'x', whose times are MM:SS"),
        (lambda: showing(kind="category", categories=["a\0"]), r"the text 'a\\x00'"),
        (lambda: showing(kind="category", words=["a"], max_words=1), "the words of the column 'x'"),
    ],
)
def test_what_it_cannot_express_is_refused_by_name(make, message, tmp_path):
    with pytest.raises(ng.OutputError, match=message):
        make().export(tmp_path / "net.sql")
    assert not list(tmp_path.iterdir())

"""A lossy export estimates its own error, and refuses a bad result."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.model.rounding import field_spread
from neurogrow.results.findings import Findings
from tests.conftest import INPUTS, TABLES
from tests.exported import regression_on
from tests.programs import program
from tests.trained import cases, trained

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def wide_range():
    return ng.load(INPUTS / "trained" / "lux.json"), TABLES / "lux.csv"


def small_difference():
    """Two readings that rise and fall together. Which is the greater decides."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(1000, 300, (1000, 1)) + rng.normal(size=(1000, 2)), columns=["a", "b"])
    coding = {"kind": "number", "fill": 1000.0, "offset": 1000.0, "scale": 300.0, "limits": [-500.0, 2500.0]}
    columns, targets = [coding | {"name": name} for name in rows], [{"name": "y", "labels": ["b", "a"]}]
    network = ng.Network(["a", "b"])
    network.set_outputs([network.add_neuron("logistic", ["a", "b"], weights=[900, -900])])
    model = ng.Model(network, ng.toolkit.Encoding(task="classification", columns=columns, targets=targets))
    return model.replace(findings=Findings(field_spread=field_spread(model, model.encoding.encode(rows)))), rows


@pytest.mark.parametrize("case", [wide_range, small_difference])
def test_int8_is_refused_in_favour_of_int16_where_it_changes_many_labels(case, tmp_path):
    program("cc")
    model, rows = case()
    for check in None, rows:
        with pytest.raises(ng.OutputError, match=r"would change .* of the labels .* Use int16"):
            model.export(tmp_path / "net.c", precision="int8", check=check)
    assert not list(tmp_path.iterdir())
    accepted = model.export(tmp_path / "net.c", precision="int8", check=rows, max_changed=1)
    assert accepted.estimated_changed == pytest.approx(len(accepted.check.changed) / accepted.check.rows, rel=0.5)
    check = model.export(tmp_path / "net.c", precision="int16", check=rows).check
    assert len(check.changed) <= 0.02 * check.rows


def test_a_check_on_real_rows_overrules_the_estimate(tmp_path):
    program("cc")
    model, rows = small_difference()
    exported = model.export(tmp_path / "net.c", precision="int8", check=rows.assign(a=rows["a"] + 50))
    assert exported.estimated_changed > 0.02 and exported.check.changed == []


@pytest.mark.parametrize(("strategy", "case"), cases())
def test_a_harmless_export_is_written_with_its_estimate(strategy, case, tmp_path):
    precision = "int16" if strategy == "kolmogorov" else "int8"  # its curves of curves are refused in int8
    exported = trained(strategy, case).export(tmp_path / "net.c", precision=precision)
    assert exported.estimated_changed < 0.02 and "is estimated to" in exported.notes[-1]


def test_a_lossless_export_has_no_estimate_and_a_hand_written_network_asks_for_a_check(tmp_path):
    assert len(small_difference()[0].export(tmp_path / "net.c").notes) == 1
    exported = ng.load("xor").export(tmp_path / "net.c", precision="int8")
    assert exported.estimated_changed is None and "only a check" in exported.notes[-1]


@pytest.mark.parametrize("name", ["net.c", "net.onnx"])
def test_float32_is_refused_for_times_that_it_cannot_tell_apart(name, tmp_path):
    network = ng.Network(["when"])
    network.set_outputs([network.add_neuron("linear", ["when"], weights=[1])])
    half_an_hour = {"fill": 20_000.01, "offset": 20_000.01, "scale": 0.006, "limits": [20_000.0, 20_000.02]}
    model = regression_on(network, [{"kind": "date", "name": "when", **half_an_hour}])
    with pytest.raises(ng.OutputError, match=r"would move .* of the values .* Use float64"):
        model.export(tmp_path / name, precision="float32")
    assert model.export(tmp_path / "net.c", precision="int16").estimated_changed == 0


def test_a_fit_saves_what_the_estimate_and_the_units_need(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"count": rng.integers(0, 9, 99), "size": rng.normal(size=99)})
    model = ng.fit(table.assign(y=table["count"] > 4), {"strategy": "fixed"})
    assert model.findings.field_spread > 0
    for precision in ("int8", "int16"):
        model.export(tmp_path / "net.c", precision=precision)
        header = (tmp_path / "net.h").read_text()
        assert "#define NET_UNIT_COUNT 1.0\n" in header and "#define NET_UNIT_SIZE 1.0\n" not in header

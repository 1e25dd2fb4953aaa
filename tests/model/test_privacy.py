"""No single row's value can be read from a saved model or an export."""

import json
import re

import numpy as np
import onnx
import pandas as pd
import pytest

import neurogrow as ng
from tests.conftest import TABLES
from tests.tables import LINEAR

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
PAYROLL = pd.read_csv(TABLES / "payroll.csv")


def numbers_in(path):
    if path.suffix == ".onnx":
        tensors = [onnx.numpy_helper.to_array(tensor).ravel() for tensor in onnx.load(path).graph.initializer]
        return np.concatenate([tensor for tensor in tensors if tensor.dtype.kind == "f"])
    return np.array(re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", path.read_text()), dtype=float)


@pytest.mark.parametrize("blank", [0, None])
def test_no_salary_and_not_the_one_settlement_is_stored(tmp_path, blank):
    table = PAYROLL[["age", "settlement", "salary"]].replace({"settlement": {0: blank}})
    model = ng.fit(table.astype(float), LINEAR | {"stop.criterion": "validation"})
    assert model.findings.held_out.bins["salary"]
    secrets = np.append(PAYROLL["salary"], PAYROLL["settlement"].max())
    model.save(tmp_path / "m.json")
    for name in ("m.c", "m.onnx", "m.graphml"):
        model.export(tmp_path / name)
    column = model.encoding.used[1]
    stored = np.concatenate([*map(numbers_in, tmp_path.iterdir()), column.decode(np.array([1.0]))])
    is_precise = stored % 100 != 0  # a round number may lie near some salary by chance
    assert np.abs(stored[is_precise, None] - secrets).min() > 0.5
    assert np.abs(stored - secrets[-1]).min() > 10


def test_the_median_and_the_moments_are_rounded():
    values = np.append(np.zeros(99), [73412.55, 1.0])
    table = {"rare": values, "pay": PAYROLL["salary"][:101], "y": np.arange(101) % 7 / 2}
    rare, pay = ng.fit(table, LINEAR).encoding.used
    assert (rare.offset, rare.scale) != pytest.approx((values.mean(), values.std()), rel=1e-3)
    assert pay.fill == round(table["pay"].median(), -3)


def test_the_one_boss_cannot_be_recovered():
    model = ng.fit(TABLES / "one-boss.csv", LINEAR)
    assert model.predict(TABLES / "one-boss-new.csv") == pytest.approx(50_000, rel=0.1)
    assert "ceo" not in json.dumps(model.as_spec())


def test_the_base_is_rounded_and_leaves_out_the_furthest_rows():
    pay = np.append(PAYROLL["salary"][:36], [310_000, 320_000, 330_000, 340_000])
    base = ng.fit({"pay": pay, "y": np.arange(40) % 7 / 2}, LINEAR).findings.base["pay"]
    assert max(base) == round(PAYROLL["salary"][:36].max(), -3)
    assert all(value % 1000 == 0 for value in base)

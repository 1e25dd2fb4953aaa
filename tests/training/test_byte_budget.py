"""`max_bytes`: the constants of the real export fit, whatever the strategy."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng


def rings(size=400, noise_columns=2):
    X = np.random.default_rng(0).normal(size=(size, 2 + noise_columns))
    return pd.DataFrame(X).add_prefix("x").assign(y=np.where(np.hypot(X[:, 0], X[:, 1]) > 1.2, "out", "in"))


def size_of(model, folder):
    return model.export(folder / "net.c", precision="int8", max_changed=1).weight_bytes


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"strategy": {"name": "widen", "curves": False}}, 170),
        ({"strategy": {"name": "widen", "curves": True}}, 90),
        ({"strategy": "sgnt"}, 900),
        ({"strategy": "netlines"}, 110),
    ],
    ids=["plain", "curved", "sgnt", "netlines"],
)
@pytest.mark.filterwarnings("ignore:This network was trained on 80%")
def test_the_export_fits_and_the_network_has_learned(settings, most, tmp_path):
    table = rings()
    assert size_of(ng.fit(table, settings), tmp_path) > most
    model = ng.fit(table, settings | {"stop.max_bytes": most})
    assert most / 4 < size_of(model, tmp_path) <= most
    assert model.evaluate(table).accuracy > 0.7


def test_columns_are_left_out_where_a_linear_model_would_not_fit(tmp_path):
    table = rings(noise_columns=20)
    model = ng.fit(table, {"stop.max_bytes": 150})
    assert size_of(model, tmp_path) <= 150
    assert model.evaluate(table).accuracy > 0.85


def test_the_command_says_what_the_constants_take(cli, here):
    rings().to_csv("rings.csv", index=False)
    done = cli("fit", "rings.csv", "-o", "rings.json", "--max-bytes", "120", "--strategy", "cascade")
    assert f"int8 c export take {size_of(ng.load('rings.json'), here)} of the 120 bytes" in done.err + done.out


def test_a_budget_that_nothing_fits_is_named():
    with pytest.raises(ng.TrainingError, match="does not fit in max_bytes = 4"):
        ng.fit(rings(), {"stop.max_bytes": 4})

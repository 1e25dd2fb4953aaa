import json
import os
import stat
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurogrow as ng
from neurogrow.model.loading import plain_encoding
from tests.conftest import INPUTS
from tests.random_networks import random_network

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_any_network_survives_a_round_trip(tmp_path, suffix):
    for seed in range(30 if suffix == ".json" else 12):
        rng = np.random.default_rng(seed)
        network = random_network(rng)
        model = ng.Model(network, plain_encoding(network))
        model.save(tmp_path / f"m{suffix}")
        again = ng.load(tmp_path / f"m{suffix}")
        rows = rng.normal(size=(20, network.width(*network.inputs)))
        assert again.as_spec() == model.as_spec()
        assert np.array_equal(again.outputs(rows), model.outputs(rows))


@settings(seeded, max_examples=40)
@given(
    st.lists(
        st.text(min_size=1, max_size=6) | st.sampled_from(["no", "1e3", "null", "<<", "a: b", "007", "~"]),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_any_name_survives_a_round_trip(tmp_path_factory, names):
    network = ng.Network(names[:1])
    network.set_outputs([network.add_neuron("tanh", names[:1], weights=[1e-7], name=names[1])])
    model = ng.Model(network, plain_encoding(network))
    for suffix in (".json", ".yaml"):
        model.save(path := tmp_path_factory.getbasetemp() / f"names{suffix}")
        assert ng.load(path).as_spec() == model.as_spec()


def test_models_saved_in_format_1_still_open():
    expected = json.loads((INPUTS / "format-1" / "predictions.json").read_text(encoding="utf-8"))
    assert len(expected) >= 5
    for name, case in expected.items():
        path = INPUTS / "format-1" / name
        model = ng.load(path)
        np.testing.assert_allclose(model.outputs(case["rows"]), case["outputs"], rtol=1e-9, atol=1e-12)
        saved = json.loads(path.read_text(encoding="utf-8"))
        encoding = saved["encoding"] | {"code_pages": ["cp1251", "cp1252"]}
        assert model.as_spec() == saved | {"version": 3, "encoding": encoding}
        assert np.array_equal(ng.load(model.as_spec()).outputs(case["rows"]), model.outputs(case["rows"]))


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(INPUTS.glob("format-2/*.json")) if path.stem != "predictions"],
    ids=lambda p: p.stem,
)
@pytest.mark.filterwarnings("ignore:Values outside the training range", "ignore:Column .* not seen in training")
def test_models_saved_in_format_2_predict_as_they_did(path):
    case = json.loads(path.with_stem("predictions").read_text(encoding="utf-8"))[path.name]
    model = ng.load(path)
    for opened in model, ng.load(model.as_spec()):
        np.testing.assert_allclose(opened.outputs(case["rows"]), case["outputs"], rtol=1e-9, atol=1e-12)
        expected = case["predictions"]
        is_value = model.encoding.task == "regression"
        assert opened.predict(case["rows"]).tolist() == (pytest.approx(expected, rel=1e-9) if is_value else expected)


def test_a_model_opens_when_its_strategy_is_gone(tmp_path):
    model = ng.fit("half-adder")
    spec = model.as_spec()
    spec["trained_with"]["strategy"] = {"name": "long-gone", "option": 3}
    assert ng.load(spec).predict([[1, 1]]).tolist() == [[0, 1]]


FIT_AND_SAVE = """
import sys, neurogrow as ng
_, table, jobs, *strategies = sys.argv
for strategy in strategies:
    ng.fit(table, {"strategy": strategy}, jobs=int(jobs)).save(f"{strategy}-{jobs}.json")
"""


def test_one_seed_gives_the_same_bytes_in_two_processes_with_any_jobs(here, tables):
    strategies = "widen", "upstart", "sgnt"
    for jobs in "12":
        command = [sys.executable, "-c", FIT_AND_SAVE, tables / "missing.csv", jobs, *strategies]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": jobs}, check=True)
    for strategy in strategies:
        assert (here / f"{strategy}-1.json").read_bytes() == (here / f"{strategy}-2.json").read_bytes(), strategy


def test_a_truncated_model_is_called_truncated(tmp_path):
    ng.fit("half-adder").save(path := tmp_path / "m.json")
    whole = path.read_bytes()
    for size in range(1, len(whole) - 2, 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ng.SpecError, match=r"m.json:\d+: not valid JSON: .*truncated"):
            ng.load(path)


def places(value, path=()):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places(item, (*path, key))


def test_a_model_with_any_value_changed_works_or_is_refused():
    rng = np.random.default_rng(0)
    strange = [None, True, -1, 0, 1e308, 10**30, "", "x", "winner", [], {}, [[]], {"a": 1}, [1, 2]]
    saved = json.loads((INPUTS / "format-1" / "layers.json").read_text(encoding="utf-8"))
    every, refused = list(places(saved))[1:], 0
    for _ in range(500):
        spec = parent = json.loads(json.dumps(saved))
        *above, key = every[rng.integers(len(every))]
        for step in above:
            parent = parent[step]
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = strange[rng.integers(len(strange))]
        try:
            with np.errstate(all="ignore"):
                assert len(ng.load(spec).predict({"length": [1.0], "mass": [None], "soil": [None]})) == 1
        except ng.NeurogrowError:
            refused += 1
    assert 200 < refused < 500


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    path.write_text("precious")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ng.OutputError, match="No space left"):
        ng.load("xor").save(path, force=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_saving_keeps_links_and_permissions(tmp_path):
    (real := tmp_path / "real.json").touch(0o600)
    (link := tmp_path / "link.json").symlink_to(real)
    ng.load("xor").save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    assert ng.load(real).network.n_neurons == 3


def test_what_is_saved_opens_again(tmp_path, monkeypatch):
    model = ng.load("xor")
    wordy = ng.Model(model.network, model.encoding, description='[{,"' * 500)
    monkeypatch.setattr(ng.limits, "JSON_CONTAINERS", 200)
    wordy.save(tmp_path / "m.json")
    assert ng.load(tmp_path / "m.json").description == wordy.description
    monkeypatch.setattr(ng.limits, "JSON_CONTAINERS", 5)
    with pytest.raises(ng.OutputError, match="not open again"):
        model.save(tmp_path / "m.json")

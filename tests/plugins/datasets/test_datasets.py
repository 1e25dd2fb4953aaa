import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import neurogrow as ng

DATASETS = ng.Registry().all(ng.Dataset)


def frame(name, seed=0, **options):
    return pd.DataFrame(DATASETS[name](**options).columns(np.random.default_rng(seed)))


@pytest.mark.parametrize("name", DATASETS)
def test_a_data_set_depends_only_on_its_seed_and_has_targets_that_vary(name):
    table = frame(name)
    assert table.equals(frame(name))
    assert not table.isna().any(axis=None)
    assert (table.iloc[:, -DATASETS[name].n_targets :].nunique() > 1).all()


@pytest.mark.parametrize(
    ("function", "truth"),
    [("and", "00000001"), ("nor", "10000000"), ("xor", "01101001"), ("majority", "00010111"), ("symmetry", "10100101")],
)
def test_boolean_functions(function, truth):
    assert "".join(map(str, frame("boolean", function=function, bits=3)["y"])) == truth


def test_the_spirals_are_wielands():
    points = frame("spirals")[["x", "y"]].to_numpy()
    assert len(points) == 194
    np.testing.assert_allclose(points[[0, 8, 96]], [[0, 6.5], [6, 0], [0, 0.5]], atol=1e-12)
    np.testing.assert_array_equal(points[97:], -points[:97])


def test_noise_flips_pixels():
    clean, noisy = (frame("pixel-digits", copies=50, noise=noise).drop(columns="digit") for noise in (0, 0.1))
    assert len(clean.drop_duplicates()) == 10
    assert (clean != noisy).to_numpy().mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits", "diabetes"])
def test_the_bundled_tables_are_those_of_scikit_learn(name):
    load = getattr(datasets, "load_" + name.replace("-", "_"))
    bunch = load(scaled=False) if name == "diabetes" else load()
    *inputs, (_, answers) = DATASETS[name]().columns(None).items()
    assert [column for column, _ in inputs] == list(bunch.feature_names)
    assert np.array_equal([cells for _, cells in inputs], bunch.data.T)
    assert np.array_equal(answers, bunch.target if name == "diabetes" else bunch.target_names[bunch.target])

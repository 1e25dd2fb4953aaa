"""The default and its boosting peers. Each takes a split and a seed, and gives its loss, size and time."""

import itertools
import time
from pathlib import Path
from typing import NamedTuple

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import neurogrow as ng

NOISE_COLUMNS = 20
LEAVES, RATES = (2, 4, 8, 16), (0.1, 0.3, 0.6)
CACHE = joblib.Memory(Path(__file__).parent / ".cache" / catboost.__version__, verbose=0)
"""CatBoost takes most of the time, and the same rows and seed always give it the same loss."""


class Split(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    regression: bool


class Outcome(NamedTuple):
    loss: float
    numbers: float
    seconds: float


def widen(split, seed, members=1, **options):
    estimator = ng.GrowingRegressor if split.regression else ng.GrowingClassifier
    model = estimator({"name": "widen", "members": members}, random_state=seed, **options)
    return outcome_of(model, split, lambda: model.network_.n_parameters)


def widen_with_noise(split, seed):
    rng = np.random.default_rng(seed)
    X, X_test = (
        rows.assign(**{f"noise{number}": rng.normal(size=len(rows)) for number in range(NOISE_COLUMNS)})
        for rows in (split.X, split.X_test)
    )
    return widen(split._replace(X=X, X_test=X_test), seed)


@CACHE.cache
def default_catboost(split, seed):
    """A tree stores its leaves, and a column and a threshold for each of its six levels."""
    split = for_trees(split)
    estimator = catboost.CatBoostRegressor if split.regression else catboost.CatBoostClassifier
    categories = list(split.X.select_dtypes("category"))
    model = estimator(cat_features=categories, random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
    return outcome_of(model, split, lambda: len(model.get_leaf_values()) + 12 * model.tree_count_)


def default_lightgbm(split, seed, **options):
    return _lightgbm(for_trees(split), seed, **options)


def small_lightgbm(split, seed, numbers):
    """As many rounds as fit in `numbers`, with the leaves and the rate that do best on a fifth of the training rows."""
    split = for_trees(split)
    classes = 1 if split.regression else len(set(split.y))
    trees_a_round = classes if classes > 2 else 1
    rounds = {leaves: int(numbers // (trees_a_round * (3 * leaves - 2))) for leaves in LEAVES}
    settings = [
        {"num_leaves": leaves, "learning_rate": rate, "n_estimators": max(rounds[leaves], 1)}
        for leaves, rate in itertools.product(LEAVES, RATES)
        if rounds[leaves] or leaves == LEAVES[0]
    ]
    held = np.random.default_rng(seed).permutation(len(split.y)) % 5 == 0
    inner = Split(split.X[~held], split.y[~held], split.X[held], split.y[held], split.regression)
    return _lightgbm(split, seed, **min(settings, key=lambda options: _lightgbm(inner, seed, **options).loss))


def _lightgbm(split, seed, **options):
    estimator = lightgbm.LGBMRegressor if split.regression else lightgbm.LGBMClassifier
    model = estimator(random_state=seed, n_jobs=1, verbose=-1, **options)
    return outcome_of(model, split, lambda: lightgbm_numbers(model))


def lightgbm_numbers(model):
    """A tree stores its leaves, and a column and a threshold for each fork."""
    return sum(3 * tree["num_leaves"] - 2 for tree in model.booster_.dump_model()["tree_info"])


def for_trees(split):
    """Texts become categories, and a date becomes its number, its weekday and its day of the year."""
    rows = pd.concat([split.X, split.X_test])
    for name in rows.select_dtypes(exclude=["number", "bool"]):
        if rows[name].dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            days = pd.to_datetime(rows[name])
            rows[name] = (days - pd.Timestamp(0)).dt.days
            rows[f"{name} weekday"], rows[f"{name} day"] = days.dt.weekday, days.dt.dayofyear
        else:
            rows[name] = rows[name].fillna("").astype(str).astype("category")
    rows.columns = [f"column{number}" for number in range(rows.shape[1])]  # LightGBM refuses some names
    return split._replace(X=rows.iloc[: len(split.X)], X_test=rows.iloc[len(split.X) :])


def outcome_of(model, split, count_numbers):
    began = time.process_time()
    model.fit(split.X, split.y)
    seconds = time.process_time() - began
    if split.regression:
        loss = root_mean_squared_error(split.y_test, model.predict(split.X_test))
    else:
        loss = log_loss(split.y_test, model.predict_proba(split.X_test), labels=model.classes_)
    return Outcome(loss, count_numbers(), seconds)

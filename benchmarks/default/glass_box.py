"""Figures are ours over the peer's, which has default options and the same constraints or loss. EBM is InterpretML's
explainable boosting machine without pairs, on one seed.
Claims, their amounts and each policy's costs are made up, with an exposure.
"""

import time

import lightgbm
import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from scipy.stats import gmean
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

import neurogrow as ng
from benchmarks.default import contestants, made_up
from benchmarks.default.boosting import EVERYDAY, SEEDS, split_of
from benchmarks.default.contestants import Outcome, for_trees, outcome_of
from benchmarks.pages import report, table

MONOTONE = {  # for classes, in the probability of "good"
    "credit": {"Seniority": 1, "Income": 1, "Assets": 1, "Expenses": -1, "Debt": -1, "Amount": -1},
    "lending": {"annual_inc": 1, "int_rate": -1, "delinq_2yrs": -1, "inq_last_6mths": -1},
    "diamonds": {"carat": 1, "x": 1, "y": 1, "z": 1},
}
POISSON, TWEEDIE = {"loss": "poisson"}, {"loss": "tweedie"}
MEDIAN, UPPER = ({"loss": "quantile", "quantile": quantile} for quantile in (0.5, 0.9))
LOSSES = {
    "visits": [POISSON, MEDIAN, UPPER],
    "bikeshare": [POISSON, MEDIAN, UPPER],
    "claims": [POISSON | {"exposure": "years"}],
    "costs": [TWEEDIE | {"exposure": "years"}],
    "amounts": [MEDIAN, UPPER],
}


def ebm(split, seed):
    estimator = ExplainableBoostingRegressor if split.regression else ExplainableBoostingClassifier
    model = estimator(interactions=0, n_jobs=1, random_state=seed)
    return outcome_of(model, for_trees(split), lambda: sum(scores.size for scores in model.term_scores_))


def loss_of(options, truth, predicted):
    if options["loss"] == "quantile":
        return mean_pinball_loss(truth, predicted, alpha=options["quantile"])
    return mean_tweedie_deviance(truth, predicted, power=1 if options["loss"] == "poisson" else 1.5)


def ours_under(options, split, seed):
    began = time.process_time()
    model = ng.GrowingRegressor(**options, random_state=seed).fit(split.X, split.y)
    seconds = time.process_time() - began
    return Outcome(loss_of(options, split.y_test, model.predict(split.X_test)), model.network_.n_parameters, seconds)


def lightgbm_under(options, split, seed):
    exposure = options.get("exposure")
    own, later = (rows[exposure].to_numpy() if exposure else np.ones(len(rows)) for rows in (split.X, split.X_test))
    left_out = [exposure] if exposure else []
    split = for_trees(split._replace(X=split.X.drop(columns=left_out), X_test=split.X_test.drop(columns=left_out)))
    rate = split.y.sum() / own.sum() if exposure else 1  # it finds no starting point of its own beside an offset
    settings = {"objective": options["loss"], "alpha": options.get("quantile", 0.9)}
    model = lightgbm.LGBMRegressor(**settings, random_state=seed, n_jobs=1, verbose=-1)
    began = time.process_time()
    model.fit(split.X, split.y, init_score=np.log(rate * own) if exposure else None)
    seconds = time.process_time() - began
    loss = loss_of(options, split.y_test, rate * later * model.predict(split.X_test))
    return Outcome(loss, contestants.lightgbm_numbers(model), seconds)


def ratios(ours, peer):
    """Of the loss, the numbers and the seconds, each a mean over the seeds."""
    return np.mean([ours(seed) for seed in SEEDS], axis=0) / np.mean([peer(seed) for seed in SEEDS], axis=0)


def additive(split):
    theirs = ebm(split, seed=0)
    return ratios(lambda seed: contestants.widen(split, seed, additive=True), lambda _: theirs)


def monotone(split, signs):
    each = [signs.get(name, 0) for name in split.X]
    return ratios(
        lambda seed: contestants.widen(split, seed, monotonic_cst=each),
        lambda seed: contestants.default_lightgbm(split, seed, monotone_constraints=each),
    )


def under(options, split):
    return ratios(lambda seed: ours_under(options, split, seed), lambda seed: lightgbm_under(options, split, seed))


def splits_in(folder):
    splits = {name: split_of(folder / "everyday" / f"{name}.csv.gz") for name in EVERYDAY}
    splits["visits"] = split_of(folder / "harder" / "visits.csv.gz")
    return splits | {name: made_up.split_of(make, seed=0, rows=40_000) for name, make in made_up.INSURANCE.items()}


def sections(folder):
    splits = splits_in(folder)
    contestants.widen(splits["credit"], seed=0)  # compiles the kernels
    beside_ebm = {name: additive(splits[name]) for name in EVERYDAY}
    print(beside_ebm, flush=True)
    mean = gmean(list(beside_ebm.values()))
    report("additive: loss over EBM's", mean[0], most=1.01)
    report("additive: fit time over EBM's", mean[2], most=0.1)
    best, *_, worst = sorted(beside_ebm, key=lambda name: beside_ebm[name][0])
    rows = {
        ("`--additive`", "everyday", "EBM"): mean,
        ("", f"the best: {best}", ""): beside_ebm[best],
        ("", f"the worst: {worst}", ""): beside_ebm[worst],
    }
    beside_lightgbm = {("monotone", name, "LightGBM"): monotone(splits[name], MONOTONE[name]) for name in MONOTONE}
    for name, losses in LOSSES.items():
        for options in losses:
            title = f"{options['loss']} {options.get('quantile', '')}".strip()
            beside_lightgbm[title, name, "LightGBM"] = under(options, splits[name])
    for (title, name, _), figures in beside_lightgbm.items():
        report(f"{title} on {name}: loss over LightGBM's", figures[0], most=1)
    cells = [
        [*names, f"{loss:.3f}", f"{numbers:.2g}", f"{seconds:.2g}"]
        for names, (loss, numbers, seconds) in (rows | beside_lightgbm).items()
    ]
    header = ["model", "table", "peer", "loss", "parameters", "fit time"]
    return ["## Additive, monotone and other losses", table(header, cells), " ".join(__doc__.split())]

"""A fixed random quarter of each table is for testing, by log loss or RMSE. All models have default options and one
thread. Figures are means over three seeds, and geometric means over tables. The peers get categories natively, and a
date's weekday and day of the year. A tree's parameters are its leaves, and two for each split. *Small LightGBM* has as
many as ours, with its leaves and rate tuned. CatBoost's fits are kept from run to run.

The default's constants were chosen on folds of these tables' training rows and on made-up tables, starting from a
sketch that had seen their test rows. The test rows have been scored for four versions of the method.
"""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import gmean

from benchmarks.data import quarter_split, read
from benchmarks.default import contestants, made_up
from benchmarks.default.contestants import Split
from benchmarks.pages import DOCS, report, table

EVERYDAY = (
    *("adult", "bank", "titanic", "california", "telco", "churn", "credit", "lending", "hpc", "ames", "hotel"),
    *("diamonds", "computers", "bikeshare"),
)
HARDER = (
    *("salaries", "midwest", "payments", "lectures", "grants", "voices", "cells", "caravan", "visits", "cardio"),
    *("energy", "grid", "telescope"),
)
SPECTRA = "meats"
"""Trees do so badly on it that it would hide the rest in a mean."""
CLEAN = (
    *("vehicle", "segment", "waveform", "spambase", "pima", "credit-g", "pendigits-train", "letter", "concrete"),
    "abalone",
)
SEEDS = range(3)
OURS, MEMBERS, NOISY, CATBOOST, LIGHTGBM, SMALL = (
    *("neurogrow", "`members: 4`", "with noise", "CatBoost", "LightGBM", "small LightGBM"),
)
SUMMARISED = OURS, MEMBERS, CATBOOST, LIGHTGBM, SMALL
LOSS, NUMBERS, SECONDS = range(3)


def measure(name, split, with_extras=False):
    """For each model, its loss, numbers and seconds under each seed."""
    ours = [contestants.widen(split, seed) for seed in SEEDS]
    outcomes = {OURS: ours}
    if with_extras:
        outcomes[MEMBERS] = [contestants.widen(split, seed, members=4) for seed in SEEDS]
        outcomes[SMALL] = [contestants.small_lightgbm(split, seed, ours[seed].numbers) for seed in SEEDS]
        outcomes[NOISY] = [contestants.widen_with_noise(split, seed) for seed in SEEDS]
    outcomes[CATBOOST] = [contestants.default_catboost(split, seed) for seed in SEEDS]
    outcomes[LIGHTGBM] = [contestants.default_lightgbm(split, seed) for seed in SEEDS]
    print(name, {model: np.mean(each, axis=0).round(4).tolist() for model, each in outcomes.items()}, flush=True)
    return {model: np.array(each) for model, each in outcomes.items()}


def split_of(path):
    frame = read(path)
    return Split(*quarter_split(frame), regression=frame.columns[-1] == "target")


def figures(results, model, field):
    """One for each table."""
    return np.array([outcomes[model][:, field].mean() for outcomes in results.values()])


def over_catboost(results, model):
    return figures(results, model, LOSS) / figures(results, CATBOOST, LOSS)


def time_over_lightgbm(results, model):
    return figures(results, model, SECONDS) / figures(results, LIGHTGBM, SECONDS)


def summary(suites):
    rows = [
        [
            suite,
            model,
            f"{gmean(over_catboost(results, model)):.3f}",
            f"{over_catboost(results, model).max():.2f}",
            f"{gmean(figures(results, model, NUMBERS)):,.0f}",
            f"{gmean(time_over_lightgbm(results, model)):.2g}",
        ]
        for suite, results in suites.items()
        for model in SUMMARISED
        if model in next(iter(results.values()))
    ]
    return table(["tables", "model", "loss", "worst table", "parameters", "fit time"], rows)


def by_table(results):
    """Each table's loss, the best first, with half its range over the seeds."""
    losses = over_catboost(results, OURS)
    spreads = [np.ptp(each[OURS][:, LOSS]) / each[CATBOOST][:, LOSS].mean() / 2 for each in results.values()]
    ranked = sorted(zip(losses, spreads, results, strict=True))
    return ", ".join(f"{name} {loss:.2f}" + f"±{spread:.2f}" * bool(spread >= 0.025) for loss, spread, name in ranked)


def draw(points, path):
    """`points` has each model's numbers, and its least, mean and largest loss."""
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for model, (numbers, best, mean, worst) in points.items():
        colour, side = "#0072b2" if model in (OURS, MEMBERS) else "#d55e00", -1 if model == SMALL else 1
        place = numbers * (1.02 if model == OURS else 0.98 if model == SMALL else 1)  # or their lines would be one
        axes.plot([place, place], [best, worst], color=colour, alpha=0.35, linewidth=3)
        axes.scatter(place, mean, s=110, color=colour, edgecolors="white", zorder=3)
        words = {"ha": "left" if side > 0 else "right", "color": colour, "weight": "bold"}
        offset = 9 * side, 3 if mean >= 1 else -9
        axes.annotate(model.strip("`"), (place, mean), offset, textcoords="offset points", **words)
    axes.axhline(1, color="#444444", linewidth=0.6, zorder=0)
    axes.set(xscale="log", xlim=(80, 400_000), xlabel="parameters", ylabel="test loss over CatBoost's")
    axes.set_title(f"{len(EVERYDAY)} everyday tables: the mean, and the best to the worst. Lower is better", loc="left")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def point(results, model):
    losses = over_catboost(results, model)
    return gmean(figures(results, model, NUMBERS)), losses.min(), gmean(losses), losses.max()


def with_noise(results):
    return gmean(over_catboost(results, NOISY) / over_catboost(results, OURS))


def report_targets(everyday, harder, spectra, clean):
    losses = over_catboost(everyday, OURS)
    report("everyday: loss over CatBoost's", gmean(losses), most=1)
    report("parameters", gmean(figures(everyday, OURS, NUMBERS)), most=800)
    report("fit time over LightGBM's", gmean(time_over_lightgbm(everyday, OURS)), most=6)
    report("loss with four members", gmean(over_catboost(everyday, MEMBERS)), most=0.97)
    report("loss with noise over loss without", with_noise(everyday), most=1.02)
    report("harder: loss over CatBoost's", gmean(over_catboost(harder, OURS)), most=1)
    report("the worst of them", over_catboost(harder, OURS).max(), most=1.25)
    report(f"{SPECTRA}: loss over CatBoost's", gmean(over_catboost(spectra, OURS)), most=0.3)
    report("clean: loss over CatBoost's", gmean(over_catboost(clean, OURS)), most=0.98)


def sections(folder):
    contestants.widen(split_of(folder / "everyday" / "credit.csv.gz"), seed=0)  # compiles the kernels
    everyday = {name: measure(name, split_of(folder / "everyday" / f"{name}.csv.gz"), True) for name in EVERYDAY}
    harder, spectra = (
        {name: measure(name, split_of(folder / "harder" / f"{name}.csv.gz")) for name in names}
        for names in (HARDER, [SPECTRA])
    )
    clean = {name: measure(name, split_of(folder / f"{name}.csv")) for name in CLEAN}
    for_trees = {name: measure(name, made_up.split_of(make, seed=0)) for name, make in made_up.TABLES.items()}
    report_targets(everyday, harder, spectra, clean)
    draw({model: point(everyday, model) for model in SUMMARISED}, DOCS / "images" / "loss-against-size.png")
    return [
        "## Beside boosting",
        "Losses are over default CatBoost's, and times over default LightGBM's, so below 1 is better.",
        summary({"everyday": everyday, "harder": harder, "clean": clean}),
        "![Test loss against model size, for the default and for boosting](images/loss-against-size.png)",
        table(
            ["tables", "what they test", "our loss on each, with the seeds' spread where it is large"],
            [
                ["everyday", "mixed columns, gaps, skew and dates; 891 to 53,940 rows", by_table(everyday)],
                ["harder", "many categories, text, many columns, sharp rules or few rows", by_table(harder)],
                ["spectra", "nearly equal columns, which trees cannot use", by_table(spectra)],
                ["clean", "numeric tables", by_table(clean)],
                ["made up", "what trees do best", by_table(for_trees)],
            ],
        ),
        f"Twenty more columns of noise raise our everyday loss by {with_noise(everyday) - 1:.1%}.",
        __doc__.strip(),
    ]

"""Which differences between entrants are more than chance. In every matrix of losses, less is better."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from neurogrow.arrays import Array

ALPHA = 0.05


@dataclass(frozen=True)
class Pair:
    better: str
    worse: str
    statistic: float | None
    """z or t; None where the p-value is the sign test's."""
    p: float
    holm_p: float
    significant: bool


@dataclass(frozen=True)
class Significance:
    method: str
    pairs: list[Pair] = field(default_factory=list)
    winner: str | None = None
    """The entrant that is significantly better than every other, if there is one."""
    friedman_statistic: float | None = None
    friedman_p: float | None = None
    critical_difference: float | None = None
    """Mean ranks that lie further apart than this differ significantly, and no others do."""
    alpha: float = ALPHA


def mean_ranks(losses: Array) -> Array:
    """Of (tables, entrants). Ties share their mean rank."""
    return np.asarray(stats.rankdata(losses, axis=1).mean(axis=0))


def over_tables(names: Sequence[str], losses: Array) -> Significance:
    """Friedman's test on (tables, entrants) and, if it rejects, Holm-corrected z-tests of mean ranks (Demšar 2006)."""
    tables, entrants = losses.shape
    ranks = mean_ranks(losses)
    if entrants == 2:  # Friedman's test is then the sign test, whose exact form is known
        better, worse = np.argsort(ranks, kind="stable")
        p = _sign_test(losses[:, worse] - losses[:, better])
        return _concluded("sign test", {(names[better], names[worse]): (None, p)})
    statistic, friedman_p = stats.friedmanchisquare(*losses.T) if np.ptp(losses, axis=1).any() else (0.0, 1.0)
    standard_error = math.sqrt(entrants * (entrants + 1) / (6 * tables))
    tests = {}
    for better, worse in itertools.combinations(np.argsort(ranks, kind="stable"), 2):
        z = float((ranks[worse] - ranks[better]) / standard_error)
        tests[names[better], names[worse]] = z, float(2 * stats.norm.sf(z))
    found = _concluded("Friedman's test with Holm's correction", tests, allowed=bool(friedman_p < ALPHA))
    left = max(sum(not pair.significant for pair in found.pairs), 1)  # Holm's procedure stopped at ALPHA / left
    critical = float(stats.norm.isf(ALPHA / left / 2) * standard_error) if friedman_p < ALPHA else None
    return Significance(found.method, found.pairs, found.winner, float(statistic), float(friedman_p), critical)


def on_one_table(names: Sequence[str], losses: Array, held_out_ratio: float) -> Significance:
    """Holm-corrected t-tests of each pair, on (folds of all seeds, entrants)."""
    order = np.argsort(losses.mean(axis=0), kind="stable")
    tests = {
        (names[better], names[worse]): corrected_t_test(losses[:, worse] - losses[:, better], held_out_ratio)
        for better, worse in itertools.combinations(order, 2)
    }
    return _concluded("corrected resampled t-test" + (" with Holm's correction" if len(tests) > 1 else ""), tests)


def corrected_t_test(differences: Array, held_out_ratio: float) -> tuple[float | None, float]:
    """t and its two-sided p-value, allowing for the overlap of the training sets (Nadeau and Bengio 2003)."""
    if np.allclose(differences, differences[0], rtol=1e-9, atol=0):  # with no variance there is no t
        return None, _sign_test(differences)
    t = differences.mean() / math.sqrt((1 / len(differences) + held_out_ratio) * differences.var(ddof=1))
    return float(t), float(2 * stats.t.sf(abs(t), len(differences) - 1))


def holm(p_values: Sequence[float]) -> Array:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _sign_test(differences: Array) -> float:
    """Ties are split evenly between the two, and an odd one is left out (Demšar 2006)."""
    shared = int((differences == 0).sum()) // 2
    wins, losses = int((differences > 0).sum()) + shared, int((differences < 0).sum()) + shared
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def _concluded(
    method: str, tests: Mapping[tuple[str, str], tuple[float | None, float]], allowed: bool = True
) -> Significance:
    """`tests` gives each pair's statistic and p-value, starting with the pairs of the best entrant."""
    adjusted = holm([p for _, p in tests.values()])
    pairs = [
        Pair(*names, *test, float(p), bool(allowed and p < ALPHA))
        for (names, test), p in zip(tests.items(), adjusted, strict=True)
    ]
    best = pairs[0].better
    return Significance(method, pairs, best if all(p.significant for p in pairs if p.better == best) else None)

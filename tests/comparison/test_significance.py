import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from neurogrow.comparison.significance import corrected_t_test, holm, mean_ranks, on_one_table, over_tables
from neurogrow.views.comparisons import critical_difference

# Demšar (2006), table 6: the ranks of four variants of C4.5 on 14 data sets.
NAMES = ["C4.5", "m", "cf", "m+cf"]
RANKS = np.array(
    [
        [4, 1, 4, 4, 4, 1, 3, 2.5, 4, 2.5, 4, 3, 4, 3],
        [3, 2, 1, 1, 2, 2.5, 2, 2.5, 3, 2.5, 2.5, 2, 1, 1],
        [2, 3, 2, 3, 3, 4, 4, 4, 2, 2.5, 1, 4, 2, 4],
        [1, 4, 3, 2, 1, 2.5, 1, 1, 1, 2.5, 2.5, 1, 3, 2],
    ]
).T


def test_demsar_s_worked_example():
    found = over_tables(NAMES, RANKS)
    assert mean_ranks(RANKS) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    ties = np.mean([stats.tiecorrect(row) for row in RANKS])  # the paper does not correct for them
    assert found.friedman_statistic * ties == pytest.approx(9.28, abs=0.01)
    assert found.friedman_p == pytest.approx(stats.friedmanchisquare(*RANKS.T).pvalue)
    against_plain = {pair.better: pair.statistic for pair in found.pairs if pair.worse == "C4.5"}
    assert against_plain == pytest.approx({"m+cf": 2.416, "m": 2.342, "cf": 0.512}, abs=1e-3)
    assert found.friedman_p < 0.05 and found.winner is None  # as there, no two differ when all pairs are tested


def test_scikit_learn_s_worked_example_of_the_corrected_t_test():
    """From its "Statistical comparison of models using grid search", which gives a one-sided p."""
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    rbf, linear = (cross_val_score(SVC(kernel=k), X, y, cv=folds, scoring="roc_auc") for k in ("rbf", "linear"))
    assert corrected_t_test(rbf - linear, 10 / 90) == pytest.approx((0.750, 2 * 0.227), abs=1e-3)
    assert corrected_t_test(rbf - linear, 0) == pytest.approx(tuple(stats.ttest_rel(rbf, linear)))


def test_holm_steps_down_and_never_lets_a_later_p_value_be_smaller():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(("tables", "winner"), [(5, None), (6, "a")])
def test_of_two_entrants_one_must_win_six_tables(tables, winner):
    assert over_tables("ba", np.tile([1.0, 0.0], (tables, 1))).winner == winner


def test_equal_entrants_have_no_winner():
    assert over_tables("abc", np.ones((20, 3))).winner is on_one_table("abc", np.ones((20, 3)), 0.25).winner is None


def test_chance_alone_rarely_gives_a_significant_pair():
    draws = np.random.default_rng(0).normal(size=(150, 8, 4))
    assert np.mean([any(pair.significant for pair in over_tables("abcd", losses).pairs) for losses in draws]) <= 0.06


def test_the_critical_difference_and_the_plot_s_bars_agree_with_the_pairs():
    losses = np.random.default_rng(0).normal(size=(12, 6)) + np.arange(6)
    found, ranks = over_tables("abcdef", losses), dict(zip("abcdef", mean_ranks(losses), strict=True))
    different = {(pair.better, pair.worse) for pair in found.pairs if pair.significant}
    lines = critical_difference(ranks, different, found.critical_difference, "AUC").axes[0].lines
    bars = [line.get_xdata() for line in lines if len(line.get_xdata()) == 2]
    assert 0 < len(different) < len(found.pairs)
    for pair in found.pairs:
        low, high = ranks[pair.better], ranks[pair.worse]
        assert pair.significant == (high - low > found.critical_difference)
        assert pair.significant != any(start <= low and high <= end for start, end in bars)


@pytest.mark.parametrize("ties", [14, 15])
def test_the_sign_test_splits_ties_and_leaves_an_odd_one_out(ties):
    found = over_tables(["a", "b"], np.array([[0, 1]] * 6 + [[1, 1]] * ties))
    assert found.pairs[0].p == pytest.approx(0.263, abs=5e-4) and found.winner is None

import numpy as np

from neurogrow.gradient.hats import Hats

KNOTS = np.array([-2, -1.5, 0, 0.1, 1, 4, 9.0])
HATS = Hats([(1, KNOTS), (8, KNOTS[:3])])


def test_a_straight_line_has_only_its_ends():
    heights = np.r_[5, 2 * KNOTS + 1, -KNOTS[:3]]
    np.testing.assert_allclose(HATS.from_heights(heights), [5, -3, 0, 0, 0, 0, 0, 19, 2, 0, 0], atol=1e-12)


def test_heights_come_back_from_their_hats():
    heights = np.random.default_rng(0).normal(size=11)
    np.testing.assert_allclose(HATS.to_heights(HATS.from_heights(heights)), heights)


def test_slopes_go_back_by_the_transpose():
    np.testing.assert_allclose(HATS.chain(np.eye(11)), HATS.to_heights(np.eye(11)).T, atol=1e-12)

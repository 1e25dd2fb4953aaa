import numpy as np
import pytest

from neurogrow.executor.field import interpolate


@pytest.mark.parametrize("count", [2, 7, 255, 300])
def test_many_values_are_interpolated_as_numpy_does(count):
    rng = np.random.default_rng(count)
    knots, heights = np.sort(rng.normal(size=count)), rng.normal(size=count)
    values = np.r_[rng.normal(0, 2, 1000), knots, np.inf, -np.inf, np.nan]
    np.testing.assert_allclose(interpolate(values, knots, heights), np.interp(values, knots, heights), atol=1e-12)

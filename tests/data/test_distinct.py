import numpy as np
import pytest

from neurogrow.toolkit import distinct_rows


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("first_values", [2, 1500, 10**6])
def test_rows_are_numbered_in_the_order_of_their_bytes(dtype, first_values):
    rng = np.random.default_rng(0)
    matrix = (rng.integers([first_values, 3, 3], size=(3000, 3)) / 7).astype(dtype)
    keys = [row.tobytes() for row in matrix]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    matrix[::2][matrix[::2] == 0] = -0.0
    first, number = distinct_rows(matrix[:, :2], matrix[:, 2:])
    assert number.tolist() == [numbers[key] for key in keys]
    assert first.tolist() == np.unique(number, return_index=True)[1].tolist()

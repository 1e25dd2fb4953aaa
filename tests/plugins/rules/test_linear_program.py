import itertools

import numpy as np

from neurogrow_plugins.rules.linear_program import LinearProgram


def test_it_finds_exactly_the_104_separable_functions_of_three_bits():
    inputs = np.array([[1, *bits] for bits in itertools.product([0.0, 1.0], repeat=3)])
    separable = 0
    for targets in map(np.array, itertools.product([-1.0, 1.0], repeat=8)):
        weights = LinearProgram().fit(inputs, targets, np.ones(8), np.zeros(4), np.random.default_rng(0))
        separable += np.array_equal(inputs @ weights >= 0, targets > 0)
    assert separable == 104

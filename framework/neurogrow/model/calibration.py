"""How often a model's probabilities come true."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array
from neurogrow.encoding.encoding import Encoding
from neurogrow.results.findings import Reliability

MAX_BINS, ROWS_A_BIN = 10, 30


def calibration(encoding: Encoding, outputs: Array, truth: NDArray[Any], weights: Array) -> list[Reliability]:
    """In bins of like probability: that of the rarer of two classes, or else that of the predicted class."""
    if encoding.task != "classification" or len(truth) < 2 * ROWS_A_BIN:
        return []
    probabilities = encoding.probabilities(outputs)
    classes = np.full(len(truth), encoding.targets[0].rarer) if encoding.two_classes else probabilities.argmax(axis=1)
    predicted = probabilities[np.arange(len(truth)), classes]
    n_bins = min(MAX_BINS, len(truth) // ROWS_A_BIN)
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, n_bins) / n_bins), predicted)
    sizes, expected, found = (np.bincount(bins, weights * each) for each in (1, predicted, truth[:, 0] == classes))
    return [
        Reliability(rows=rows, predicted=round(expected[n] / sizes[n], 3), true=round(found[n] / sizes[n], 3))
        for n, rows in enumerate(np.bincount(bins).tolist())
        if rows >= ROWS_A_BIN / 2 and sizes[n]
    ]

"""Which columns a network's errors depend on, by score tests on each column and on each pair.

Some columns that matter pass no such test, as in a parity, so held-out rows must have the last word.
"""

import numpy as np

from neurogrow import Network, Task
from neurogrow.toolkit import Array, Index

BINS = 8
SURPRISE = 2.5
"""In the tail bound of Laurent and Massart (2000). About one column of pure noise in 150 passes."""
SAMPLE, PAIR_SAMPLE = 20_000, 4000
PAIR_OUTPUTS = 3
"""Pairs are tested on only the largest principal components of the errors."""


def telling_inputs(network: Network, task: Task) -> set[str]:
    """The inputs along which the errors vary more than by chance. Without outputs, the errors are the targets."""
    rows = task.thinned(SAMPLE)
    errors = _whitened(rows.targets - (rows.outputs(network) if network.outputs else 0), rows.weights)
    names, spans = zip(*network.spans(network.inputs), strict=True)
    bins = np.array([_bins(rows.inputs[:, span]) for span in spans])
    tells = np.array([_tells_alone(each, errors, rows.weights) for each in bins])
    if network.outputs:  # else the columns' own effects would pass for those of pairs
        some = slice(None, None, 1 + len(rows) // PAIR_SAMPLE)
        for error in errors[some].T[-PAIR_OUTPUTS:]:
            tells |= _tell_in_pairs(bins[:, some], error, rows.weights[some])
    return {name for name, told in zip(names, tells, strict=True) if told}


def _whitened(errors: Array, weights: Array) -> Array:
    centred = errors - np.average(errors, axis=0, weights=weights)
    variances, directions = np.linalg.eigh((centred.T * weights) @ centred / weights.sum())
    real = variances > 1e-6 * variances.max()  # the errors on all classes sum to 0
    return np.asarray(centred @ directions[:, real] / np.sqrt(variances[real]))


def _bins(values: Array) -> Index:
    """Each row's category, or the quantile that its number falls in, counted from 0 with none empty."""
    if values.shape[1] > 1:
        return np.unique(values.argmax(axis=1), return_inverse=True)[1]
    edges = np.quantile(values, np.arange(1, BINS) / BINS)
    ranks = np.searchsorted(edges, values[:, 0]) + np.searchsorted(edges, values[:, 0], side="right")
    return np.unique((ranks + 1) // 2, return_inverse=True)[1]


def _tells_alone(bins: Index, errors: Array, weights: Array) -> bool:
    """Whether the bins' mean errors differ, or rise or fall from bin to bin."""
    sizes = np.bincount(bins, weights)
    if len(sizes) < 2 or not errors.size:
        return False
    sums = np.array([np.bincount(bins, weights * error) for error in errors.T])
    places = np.arange(len(sizes)) - np.average(bins, weights=weights)
    differences = (np.square(sums) / sizes).sum()
    trend = np.square(sums @ places).sum() / (sizes @ np.square(places))
    return bool(differences > _by_chance(sums.size - len(sums)) or trend > _by_chance(len(sums)))


def _tell_in_pairs(bins: Index, error: Array, weights: Array) -> Array:
    """Whether the error's slope along one column differs between the bins of another. Both then tell."""
    slopes = ((bins - bins.mean(axis=1, keepdims=True)) * error).T
    slopes -= np.average(slopes, axis=0, weights=weights)
    moments = np.hstack([slopes, np.square(slopes)], dtype=np.float32)
    passed = np.zeros((len(bins), len(bins)), dtype=bool)
    for column, own in enumerate(bins):
        members = (own == np.unique(own)[:, None]) * weights.astype(np.float32)
        sums, squares = np.hsplit(members @ moments, 2)
        pooled = np.outer(members.sum(axis=1), squares.sum(axis=0)) / members.sum()
        variances = np.maximum(squares, pooled) + 1e-9  # a bin's own estimate is too low if it misses the rare rows
        passed[column] = (np.square(sums) / variances).sum(axis=0) > _by_chance(len(members), tests=len(bins))
    return np.asarray(passed.any(axis=0) | passed.any(axis=1))


def _by_chance(freedom: int, tests: int = 1) -> float:
    """What the largest of so many χ² statistics seldom exceeds."""
    surprise = SURPRISE + np.log(tests)
    return float(freedom + 2 * np.sqrt(freedom * surprise) + 2 * surprise)

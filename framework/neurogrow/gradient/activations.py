"""The known shapes of activation, and the losses, compiled. Every loop here runs over rows, and vectorises."""

import math

import numpy as np

from neurogrow.arrays import Index, Single
from neurogrow.kernels import subroutine

SHAPES = ("linear", "sigmoid", "relu", "silu", "exp", "gaussian", "softmax")
LINEAR, SIGMOID, RELU, SILU, EXP, GAUSSIAN, SOFTMAX = range(len(SHAPES))
SQUARED, PINBALL, DEVIANCE, CROSS_ENTROPY, JOINT_CROSS_ENTROPY = range(5)
"""The cross-entropies, which come last, give slopes by the fields; the others by the outputs."""
ZERO, HALF, ONE, LOWEST = np.float32(0), np.float32(0.5), np.float32(1), np.float32(-np.inf)
MAX_EXPONENT = np.float32(20)
EXP_SERIES = tuple(np.float32(1 / math.factorial(n)) for n in range(7, -1, -1))
ATANH_SERIES = tuple(np.float32(1 / n) for n in range(13, 0, -2))


@subroutine
def activate(shape: int, steepness: float, low: float, fields: Single, values: Single, derivatives: Single) -> None:
    """Fill in the values and their derivatives. All three arrays are flat."""
    steep, bottom = np.float32(steepness), np.float32(low)
    if shape == RELU:
        for i in range(len(fields)):
            derivatives[i] = ONE if fields[i] > 0 else ZERO
            values[i] = derivatives[i] * fields[i]
    elif shape == EXP:
        for i in range(len(fields)):
            values[i] = derivatives[i] = math.exp(max(min(fields[i], MAX_EXPONENT), -MAX_EXPONENT))
    elif shape == GAUSSIAN:
        for i in range(len(fields)):
            values[i] = _exp_minus(HALF * fields[i] * fields[i])
            derivatives[i] = -fields[i] * values[i]
    else:
        for i in range(len(fields)):
            field = fields[i]
            odds = _exp_minus(steep * abs(field))
            sigmoid = (ONE if field > 0 else odds) / (ONE + odds)
            slope = steep * sigmoid * (ONE - sigmoid)
            values[i] = field * sigmoid if shape == SILU else bottom + (ONE - bottom) * sigmoid
            derivatives[i] = sigmoid + field * slope if shape == SILU else (ONE - bottom) * slope


@subroutine
def softmax(first: int, stop: int, fields: Single, values: Single, spare: Single) -> None:
    """Over the slots from `first` to `stop`. Here and below, arrays are (slots, rows), and `spare` has two slots."""
    rows = values.shape[1]
    for p in range(rows):
        spare[0, p], spare[1, p] = LOWEST, ZERO
    for slot in range(first, stop):
        for p in range(rows):
            spare[0, p] = fields[slot, p] if fields[slot, p] > spare[0, p] else spare[0, p]
    for slot in range(first, stop):
        for p in range(rows):
            values[slot, p] = _exp_minus(spare[0, p] - fields[slot, p])
            spare[1, p] += values[slot, p]
    for slot in range(first, stop):
        for p in range(rows):
            values[slot, p] /= spare[1, p]


@subroutine
def softmax_back(first: int, stop: int, values: Single, slopes: Single, spare: Single) -> None:
    """Turn slopes by the values into slopes by the fields."""
    rows = values.shape[1]
    for p in range(rows):
        spare[0, p] = ZERO
    for slot in range(first, stop):
        for p in range(rows):
            spare[0, p] += slopes[slot, p] * values[slot, p]
    for slot in range(first, stop):
        for p in range(rows):
            slopes[slot, p] = values[slot, p] * (slopes[slot, p] - spare[0, p])


@subroutine
def compare(
    loss: int, setting: float, outputs: Index, values: Single, fields: Single, errors: Single, spare: Single
) -> float:
    """The rows' weighted loss. `errors` holds the targets and then the rows' weights; it receives the loss's slopes.

    `setting` is the pinball's quantile, the deviance's power, or the steepness of a sigmoid under a cross-entropy.
    A joint loss takes each row's largest field, and its sum of exponentials, from where `softmax` left them.
    """
    total, steep, rows, last = ZERO, np.float32(setting), values.shape[1], len(outputs)
    for n in range(last):
        slot = outputs[n]
        if loss == SQUARED:
            for p in range(rows):
                gap = values[slot, p] - errors[n, p]
                total += HALF * errors[last, p] * gap * gap
                errors[n, p] = errors[last, p] * gap
        elif loss == PINBALL:
            for p in range(rows):
                gap = values[slot, p] - errors[n, p]
                errors[n, p] = errors[last, p] * ((ONE if gap > 0 else ZERO) - np.float32(setting))
                total += errors[n, p] * gap
        elif loss == DEVIANCE:
            for p in range(rows):
                own, slope = _deviance(setting, np.float64(values[slot, p]), np.float64(errors[n, p]))
                total += np.float32(errors[last, p] * own)
                errors[n, p] = errors[last, p] * slope
        elif loss == CROSS_ENTROPY:
            for p in range(rows):
                logit, target = steep * fields[slot, p], errors[n, p]
                odds = _exp_minus(abs(logit))
                total += errors[last, p] * ((logit if logit > 0 else ZERO) - target * logit + _log(ONE + odds))
                errors[n, p] = errors[last, p] * steep * ((ONE if logit > 0 else odds) / (ONE + odds) - target)
        else:
            for p in range(rows):
                total += errors[last, p] * errors[n, p] * (spare[0, p] - fields[slot, p])
                errors[n, p] = errors[last, p] * (values[slot, p] - errors[n, p])
    if loss == JOINT_CROSS_ENTROPY:
        for p in range(rows):
            total += errors[last, p] * _log(spare[1, p])
    return np.float64(total)


@subroutine
def _deviance(power: float, mean: float, truth: float) -> tuple[float, float]:
    """Half the deviance, and its slope by the mean."""
    ratio = truth / mean
    if power == 1:
        return (truth * math.log(ratio) if truth > 0 else 0.0) - truth + mean, 1 - ratio
    scale = mean ** (1 - power)
    relative = (ratio ** (2 - power) - (2 - power) * ratio) / (1 - power) + 1
    return mean * scale * relative / (2 - power), scale * (1 - ratio)


@subroutine
def _exp_minus(x: np.float32) -> np.float32:
    """exp(−x) for x >= 0, as the 32nd power of a Taylor series, which vectorises where the C library's would not."""
    small = (x if x < np.float32(30) else np.float32(30)) * np.float32(-1 / 32)
    value = ZERO
    for coefficient in EXP_SERIES:
        value = value * small + coefficient
    for _ in range(5):
        value *= value
    return value


@subroutine
def _log(x: np.float32) -> np.float32:
    """log(x) for x from 1 to 1,000, as 16·atanh((r − 1)/(r + 1)) with r its eighth root. This too vectorises."""
    root = np.sqrt(np.sqrt(np.sqrt(x)))
    ratio = (root - ONE) / (root + ONE)
    value = ZERO
    for coefficient in ATANH_SERIES:
        value = value * ratio * ratio + coefficient
    return np.float32(np.float32(16) * ratio * value)

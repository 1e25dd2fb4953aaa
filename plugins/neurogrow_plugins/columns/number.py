"""Columns of numbers."""

import math
from typing import Any

import numpy as np

from neurogrow import ColumnKind
from neurogrow.toolkit import Column, Note, Sample, Tally, round_within, transforms

MARGIN = 0.2
"""The limits lie beyond the least and the greatest value, by this share of their distance from the median."""
TREND_REACH = {"date": 20.0, "number": 5.0, "duration": 5.0}
"""Where a trend may go on, the limits lie at least this many interquartile ranges beyond the quartiles.

A number past that is likelier an error than a trend (Tukey's far fences are at 3). A later date is no error."""
RANGE_STEPS = 50
"""The saved range is rounded outwards to a grid of at least this many steps, which hides the extremes themselves."""
CODE_SHARE = 0.5
"""Far values, such as -999, are codes for something else if they have at most this share of the rows."""


class Number(ColumnKind):
    """One standardised input, held within the training range. Two values become −1 and +1."""

    name = "number"
    priority = -20

    def claims(self, sample: Sample) -> bool:
        return sample.holds == "number"

    def learn(self, sample: Sample) -> Column:
        tally = sample.tally
        if not len(tally):
            return sample.leave_out("it is empty")
        if tally.constant:
            return _tick(sample) if sample.missing.any() else sample.leave_out("it is constant")
        plausible = tally if sample.exact else tally.plausible(CODE_SHARE)
        if plausible.constant:
            plausible = tally
        coding = _two_values(sample, tally) if len(tally) == 2 else _many_values(sample, plausible)
        marks = _mark_far_values(sample, plausible) if len(plausible) < len(tally) else []
        return sample.column(**coding, flags_gaps=sample.has_gaps, derived=[*self.derive(sample), *marks])

    def derive(self, sample: Sample) -> list[transforms.Feature]:
        """Further inputs, for kinds that build on this one."""
        return []


def _tick(sample: Sample) -> Column:
    """One value or a blank: the blank stands for the other value."""
    value = float(sample.tally.values[0])
    blank = 0.0 if value > 0 else value - (abs(value) or 1.0)
    rows = np.array([sample.repeats[sample.missing].sum(), sample.tally.weights[0]])
    coding = _two_values(sample, Tally(np.array([blank, value]), rows))
    return sample.column(**coding | {"fill": coding["offset"] - coding["scale"]})


def mean_sign(first: float, second: float) -> float:
    """The mean of so many −1 and +1, which a gap is read as. In quarters it stays exact in an integer export."""
    return round(4 * (second - first) / (second + first)) / 4


def _two_values(sample: Sample, tally: Tally) -> dict[str, Any]:
    """They become −1 and +1, or nearly so where a value that only one row has must be rounded."""
    values = tally.values.tolist()
    step = (values[1] - values[0]) / 10
    is_hidden = (tally.weights < 2) & (not sample.exact)
    stored = [round_within(value, step) if hide else value for value, hide in zip(values, is_hidden, strict=True)]
    middle, reach = stored[0] / 2 + stored[1] / 2, stored[1] / 2 - stored[0] / 2
    limits = _finite([middle - 2 * reach, middle + 2 * reach])
    fill = middle + reach * mean_sign(*tally.weights)
    return {"fill": fill, "limits": limits, "offset": middle, "scale": reach, "two_valued": stored == values}


def _many_values(sample: Sample, plausible: Tally) -> dict[str, Any]:
    tally, seen, limits = sample.tally, _range(plausible), _limits(plausible)
    if sample.holds == "date" and np.ptp(plausible.values[-2:]) <= 1:  # in a daily log, the next day counts as later
        seen[1] = float(np.ceil(plausible.values[-1]))
    if len(plausible) < len(tally):
        tally = Tally(tally.values.clip(limits[0], limits[1]), tally.weights)
    elif sample.embedded:
        lower, upper = tally.quantile(0.25), tally.quantile(0.75)
        reach = TREND_REACH[sample.holds] * (upper - lower)
        limits = [min(limits[0], -_limit(reach - lower, -lower)), max(limits[1], _limit(upper + reach, upper))]
    offset, scale = tally.standardisation()
    return {
        "fill": plausible.typical(),
        "range": _finite(seen),
        "limits": _finite(limits),
        "offset": offset,
        "scale": scale,
        "integer": plausible.whole,
    }


def _range(tally: Tally) -> list[float]:
    least, greatest = tally.values.item(0), tally.values.item(-1)
    if not 1e-300 < (step := (greatest - least) / RANGE_STEPS) < 1e300:
        return [least, greatest]
    digits = -math.floor(math.log10(step))
    low, high, unit = round(least, digits), round(greatest, digits), 10.0**-digits
    return [
        low if low <= least else round(low - unit, digits),
        high if high >= greatest else round(high + unit, digits),
    ]


def _limits(tally: Tally) -> list[float]:
    least, greatest = tally.values.item(0), tally.values.item(-1)
    return [0.0 - _limit(-least, -tally.median), _limit(greatest, tally.median)]


def _limit(greatest: float, median: float) -> float:
    """A round number a little above the greatest value, so that the model does not give that value away."""
    margin = MARGIN * (greatest - median)
    if not 1e-300 < margin < 1e300:
        return greatest
    digits = -math.floor(math.log10(margin))
    return max(greatest, round(greatest + margin + 10.0**-digits / 2, digits))


def _finite(limits: list[float]) -> list[float] | None:
    return limits if all(map(math.isfinite, limits)) else None


def _mark_far_values(sample: Sample, plausible: Tally) -> list[transforms.Feature]:
    """Point out the outliers. Where they are many they mean something, and get a 0/1 input."""
    table, (least, greatest) = sample.table, _limits(plausible)
    below, above, span = sample.numbers < least, sample.numbers > greatest, greatest - least
    lines = table.row_numbers(np.flatnonzero(below | above))
    text = f"In column {sample.name!r}, values far from all others were taken as the end of its range"
    sample.notes.append(Note("doubt", f"{text} ({table.name_rows(lines)})", sample.name, tuple(lines)))
    marks = []
    for side, rows, start, end in (("low", below, least - 2 * span, 0), ("high", above, greatest + span, 1)):
        if sample.is_common(rows):  # a ramp from 0 to 1 in the empty gap, and whether the value is at its far end
            ramp = transforms.Standardise(offset=start, scale=span), transforms.Clip(low=0.0, high=1.0)
            chain: list[transforms.Transform] = [*ramp, transforms.Indicator(number=end)]
            marks.append(transforms.Feature(name=f"{sample.name} is far too {side}", transforms=chain))
    return marks

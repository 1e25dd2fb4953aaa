"""Dates, times of day and durations: numbers, with the cycles that the rows can support."""

import numpy as np

from neurogrow.toolkit import Sample, transforms
from neurogrow_plugins.columns.number import CODE_SHARE, Number

YEAR = 365.2425
MIN_ROWS = 24
MIN_ROWS_A_WEEKDAY = 5
WEEKDAYS = ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"]
"""From the weekday of 1 January 1970."""


class Date(Number):
    """A point in time, with its hour, weekday and season where the rows go through them."""

    name = "date"

    def claims(self, sample: Sample) -> bool:
        return sample.holds == "date"

    def derive(self, sample: Sample) -> list[transforms.Feature]:
        days = sample.tally.plausible(CODE_SHARE).values
        if sample.repeats[~sample.missing].sum() < MIN_ROWS or len(days) < 3:
            return []
        span, features = days[-1] - days[0], []
        if span >= 1.5 and np.ptp(days % 1) > 1.5 / 24:  # more than summer time explains
            features += transforms.cycle(f"{sample.name}: hour", 1.0)
        if span >= 13:
            features += _weekdays(sample)
        if span >= 0.95 * YEAR and len(np.unique(np.floor(days % YEAR / YEAR * 12))) > 2:
            features += transforms.cycle(f"{sample.name}: season", YEAR)
        return features


class Duration(Number):
    """A duration or a time of day, in days. Times round the clock also get a cycle, which joins them at midnight."""

    name = "duration"

    def claims(self, sample: Sample) -> bool:
        return sample.holds == "duration"

    def derive(self, sample: Sample) -> list[transforms.Feature]:
        first, last = sample.tally.values[[0, -1]]
        round_the_clock = 0 <= first < 0.25 and 0.75 < last <= 1
        enough = sample.repeats[~sample.missing].sum() >= MIN_ROWS
        return transforms.cycle(f"{sample.name}: hour", 1.0) if round_the_clock and enough else []


def _weekdays(sample: Sample) -> list[transforms.Feature]:
    """A 0/1 input for each weekday, if the rows are enough for most of those that occur."""
    present = ~sample.missing
    rows = np.bincount(np.floor(sample.numbers[present]).astype(int) % 7, sample.repeats[present], 7)
    supported = [day for day in (4, 5, 6, 0, 1, 2, 3) if rows[day] >= MIN_ROWS_A_WEEKDAY]
    if len(supported) < 2 or rows[supported].sum() < 0.8 * rows.sum():
        return []
    week = transforms.Wrap(period=7.0)
    return [
        transforms.Feature(name=f"{sample.name}={WEEKDAYS[day]}", transforms=[week, transforms.Indicator(number=day)])
        for day in supported
    ]

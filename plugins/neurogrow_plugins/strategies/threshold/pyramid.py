"""The pyramid (Gallant 1990)."""

from neurogrow_plugins.strategies.threshold.tower import Tower


class Pyramid(Tower):
    """Stack units; each sees the inputs and all the units below it (Gallant 1990).

    Every unit errs less than the one below, so the pyramid ends with no training error.
    """

    name = "pyramid"

    def seen_from_above(self, stack: list[str]) -> list[str]:
        return stack

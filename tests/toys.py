"""Throw-away components that several tests need."""

import neurogrow as ng


class Cube(ng.Activation):
    """The field cubed."""

    name = "cube"

    def value(self, field):
        return field**3

    def derivative(self, field, value):
        return 3 * field**2


class Idle(ng.ThresholdRule):
    """Learns nothing."""

    name = "idle"

    def fit(self, inputs, targets, row_weights, start, rng):
        return start

"""Fixed-point numbers: the widths of the types, what a stored value stands for, and how constants are packed."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["byte", "place", "weight", "value", "wide", "reading", "uint32", "uint64"]


class Signal(NamedTuple):
    """A stored integer, which lies from `low` to `high` whatever the row. It stands for scale·integer + zero."""

    scale: float
    low: int
    high: int
    zero: float = 0.0
    place: int = 0


@dataclass(frozen=True)
class Format:
    """A value has twice the bits of a weight, and a sum, which is `wide`, four times."""

    weight_bits: int
    reading_bits: int
    place_bits: int
    step: float
    """The usual scale. A neuron's weights share one scale, so its sources should have about the same."""

    @property
    def precision(self) -> str:
        return f"int{self.weight_bits}"

    def bits(self, kind: Kind) -> int:
        own = {"place": self.place_bits, "reading": self.reading_bits, "byte": 8, "uint32": 32, "uint64": 64}
        return own.get(kind) or self.weight_bits * {"weight": 1, "value": 2, "wide": 4}[kind]

    def most(self, kind: Kind) -> int:
        """The largest signed number. A sum gets only half of its range, which leaves room for rounding."""
        return (1 << (self.bits(kind) - (2 if kind == "wide" else 1))) - 1

    @property
    def missing(self) -> int:
        return -self.most("reading") - 1

    @property
    def one(self) -> int:
        """What is stored for the 1 of a yes or no."""
        return min(max(round(1 / self.step), 1), 1 << self.weight_bits)

    @property
    def max_exponential(self) -> int:
        """Where exp saturates: 100 or 10,000, which fit on the usual scale. Its worst case would leave no precision."""
        return int(10 ** (self.weight_bits // 4))

    @property
    def log_bits(self) -> int:
        """The fractional bits of a logarithm and of its argument."""
        return self.weight_bits * 5 // 4

    def scale_for(self, bound: float, summed: bool) -> float:
        """The least scale for values up to ±`bound`. If no sum reads them, they may use all their bits."""
        fitting = 1.01 * bound / self.most("value")
        return max(fitting, min(self.step, bound / 2**self.weight_bits) if summed else 0) or self.step

    def pack(self, kind: Kind, *numbers: float) -> bytes:
        """Whole numbers, low byte first. The C reads each as signed or unsigned, as its record says."""
        size = self.bits(kind) // 8
        return b"".join(int(number).to_bytes(size, "little", signed=bool(number < 0)) for number in numbers)


def doubled_to(least: float, base: float = 1.0) -> float:
    """The smallest `base` times a power of two, negative ones included, that is at least `least`."""
    mantissa, exponent = math.frexp(max(least / base, 1e-200))
    return math.ldexp(base, exponent - (mantissa == 0.5))

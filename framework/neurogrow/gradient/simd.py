"""The two matrix products of a layer, on SIMD vectors of single-precision numbers.

The matrices of a small network are too small for BLAS, whose packing then takes most of the time, and the compiler
will not hold a loop's sums in vector registers by itself. With three intrinsics a product is three times as fast.

Values are laid out (slots, rows), with a multiple of `WIDTH` rows. Both products work on four neurons at once. Past the
last neuron they repeat it, which is harmless and needs no second loop.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from neurogrow.arrays import Index, Single
from neurogrow.kernels import subroutine

WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
"""Two registers' worth. Each element's sum is the same at either width."""
VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
ZERO = np.float32(0)


class SimdVector(types.Type):  # type: ignore[misc]
    pass


SIMD = SimdVector("SimdVector")
register_model(SimdVector)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(cgutils.create_struct_proxy(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + WIDTH], unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return SIMD(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """array[start : start + WIDTH] = vector, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.void(array, types.intp, SIMD), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_product(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """total + factor·vector, for one number `factor`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(VECTOR(None), arguments[1], ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return SIMD(SIMD, types.float32, SIMD), generate


@subroutine
def add_sums(weights: Single, along: int, across: int, values: Single, reads: Index, sums: Single, to: Index) -> None:
    """sums[to[i]] += Σₖ weights[i·along + k·across]·values[reads[k]]. Swapping the strides transposes the weights."""
    rows, last = values.shape[1], len(to) - 1
    for first in range(0, rows, WIDTH):
        for i in range(0, len(to), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b = load(sums, to[i] * rows + first), load(sums, to[j] * rows + first)
            c, d = load(sums, to[k] * rows + first), load(sums, to[m] * rows + first)
            for source in range(len(reads)):
                signals, at = load(values, reads[source] * rows + first), source * across
                a = add_product(a, weights[np.uintp(at + i * along)], signals)
                b = add_product(b, weights[np.uintp(at + j * along)], signals)
                c = add_product(c, weights[np.uintp(at + k * along)], signals)
                d = add_product(d, weights[np.uintp(at + m * along)], signals)
            store(sums, to[i] * rows + first, a)
            store(sums, to[j] * rows + first, b)
            store(sums, to[k] * rows + first, c)
            store(sums, to[m] * rows + first, d)


@subroutine
def add_gradient(deltas: Single, own: Index, values: Single, reads: Index, gradient: Single) -> None:
    """gradient[i·len(reads) + k] += Σ over the rows of deltas[own[i]]·values[reads[k]]."""
    width, last = len(reads), len(own) - 1
    for i in range(0, len(own), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = np.uintp(own[i]), np.uintp(own[j]), np.uintp(own[k]), np.uintp(own[m])
        for left in range(0, width, 2):
            right = min(left + 1, width - 1)
            x, y = np.uintp(reads[left]), np.uintp(reads[right])
            ax = bx = cx = dx = ay = by = cy = dy = ZERO
            for p in range(values.shape[1]):
                ax += deltas[a, p] * values[x, p]
                bx += deltas[b, p] * values[x, p]
                cx += deltas[c, p] * values[x, p]
                dx += deltas[d, p] * values[x, p]
                ay += deltas[a, p] * values[y, p]
                by += deltas[b, p] * values[y, p]
                cy += deltas[c, p] * values[y, p]
                dy += deltas[d, p] * values[y, p]
            on_left, on_right = (ax, bx, cx, dx), (ay, by, cy, dy)
            for n in range(min(4, len(own) - i)):
                gradient[np.uintp((i + n) * width + left)] += on_left[n]
                gradient[np.uintp((i + n) * width + right)] += on_right[n] if right > left else ZERO

"""Building an ONNX graph an operator at a time."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

from neurogrow.toolkit import TIE_TOLERANCE
from neurogrow_plugins.exporters._translation import rounded, without_repeats

OPSETS = {"": 17, "ai.onnx.ml": 2}
IR_VERSION = 8
"""The oldest that has those opsets, so that old runtimes load the file too."""


def describe(name: str, dtype: DTypeLike, shape: Sequence[str | int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


class OnnxGraph:
    """The `OnnxOperators` that activations are given. `reserved` are the names of the graph's inputs."""

    def __init__(self, precision: str, reserved: Iterable[str]) -> None:
        self.precision = precision
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.weight_bytes = 0
        self._taken = set(reserved)
        self._serials = count(1)
        self._known: dict[object, str] = {}

    def __getattr__(self, operator: str) -> Callable[..., str]:
        if not operator[0].isupper():
            raise AttributeError(operator)
        return partial(self.apply, operator)

    def apply(self, operator: str, *inputs: Any, gives: Sequence[str] = (), **attributes: Any) -> str:
        """Add a node, and name its first output. `gives` are names for all of them."""
        outputs = [self.new_name(name) for name in gives or [operator]]
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        # onnxruntime 1.18 fuses nodes that have no names into nodes with the same name, and then refuses them.
        self.nodes.append(helper.make_node(operator, names, outputs, **{"name": outputs[0]} | attributes))
        return outputs[0]

    def new_name(self, name: str) -> str:
        """The name itself if it is free, or else with a number."""
        found = name
        while found in self._taken:
            found = f"{name}_{next(self._serials)}"
        self._taken.add(found)
        return found

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "f" or isinstance(value, int):
            array = rounded(array, self.precision)
        key = (array.dtype, array.shape, tuple(array.flat) if array.dtype == object else array.tobytes())
        if key not in self._known:
            self._known[key] = name = self.new_name("constant")
            self.constants.append(numpy_helper.from_array(array, name))
            self.weight_bytes += 0 if array.dtype == object else array.nbytes
        return self._known[key]

    def as_real(self, tensor: str) -> str:
        return self.Cast(tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(self.precision)))

    def columns(self, matrix: str, places: list[int], width: int) -> str:
        """Some columns of a matrix that has `width` of them."""
        return matrix if places == list(range(width)) else self.Gather(matrix, ints(*places), axis=1)

    def first_best(self, scores: str) -> str:
        best = self.ReduceMax(scores, axes=[1])
        ties = self.GreaterOrEqual(scores, self.Sub(best, self.Mul(TIE_TOLERANCE, self.Abs(best))))
        return self.ArgMax(self.as_real(ties), axis=1)

    def look_up(self, table: NDArray[Any], numbers: str) -> str:
        """The numbered rows of a table, which stores a repeated row only once."""
        rows, places = without_repeats(rounded(table, self.precision))
        if places is not None:
            numbers = self.Gather(places.astype(np.int32), numbers)
        return self.Gather(rows, numbers)

"""Running an ONNX export on rows."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from neurogrow import OutputError
from neurogrow.toolkit import Array, CategoryColumn, NumberColumn
from neurogrow_plugins.exporters._translation import RowLayout
from neurogrow_plugins.exporters.onnx._interface import MATRIX, input_name, takes_matrix, words_inputs

BATCH = 1024


def load_and_run(content: bytes, layout: RowLayout, rows: Array, precision: str) -> tuple[Array, str]:
    """The export's first output, and the runtime's name."""
    try:
        run, runtime = _load(content)
        with np.errstate(all="ignore"):
            batches = (_feed(layout, rows[start : start + BATCH], precision) for start in range(0, len(rows), BATCH))
            answers = np.concatenate([run(None, batch)[0] for batch in batches])
    except Exception as error:  # the runtimes' errors have no common base
        raise OutputError(f"cannot run the ONNX export to check it: {error}") from error
    return answers.reshape(len(rows), -1).astype(float), runtime


def _load(content: bytes) -> tuple[Callable[..., Any], str]:
    if find_spec("onnxruntime") is None:
        from onnx.reference import ReferenceEvaluator

        return ReferenceEvaluator(onnx.load_from_string(content)).run, "ONNX's reference evaluator"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised as well as logged
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"]).run, "onnxruntime"


def _feed(layout: RowLayout, rows: Array, precision: str) -> dict[str, NDArray[Any]]:
    """The graph's inputs, from rows as `Exporter.run` takes them."""
    encoding, rows = layout.encoding, rows[:, layout.places]
    numbers = rows.astype(precision)
    if takes_matrix(encoding):
        return {MATRIX: numbers}
    inputs = {}
    for place, column in enumerate(encoding.columns):
        if isinstance(column, NumberColumn):
            inputs[input_name(column)] = numbers[:, [place]]
        elif isinstance(column, CategoryColumn):
            unknown = "?" + "".join(column.categories) + "?"
            texts = np.array([*column.categories, "", unknown], dtype=object)
            inputs[input_name(column)] = texts[np.nan_to_num(rows[:, [place]], nan=-2).astype(int)]
    for place, (name, worded) in zip(layout.words, words_inputs(layout).items(), strict=True):
        words = np.array([*worded.words, ""], dtype=object)
        inputs[name] = words[rows[:, place : place + worded.max_words].astype(int)]
    return inputs

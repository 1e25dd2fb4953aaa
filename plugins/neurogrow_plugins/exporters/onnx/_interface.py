"""A whole model in ONNX: raw columns in, answers out."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from neurogrow import Export, Model
from neurogrow.toolkit import CategoryColumn, Encoding, NumberColumn, transforms
from neurogrow_plugins.exporters._translation import RowLayout, alike, picks_best, spellings, thresholds
from neurogrow_plugins.exporters.onnx._graph import IR_VERSION, OPSETS, OnnxGraph, describe, ints
from neurogrow_plugins.exporters.onnx._network import write_plan

MATRIX = "X"


def write_model(model: Model, precision: str) -> Export:
    encoding, layout = model.encoding, RowLayout(model)
    if takes_matrix(encoding):
        inputs = [describe(MATRIX, precision, ["rows", len(encoding.columns)])]
    else:
        kinds = [object if column.takes_text else precision for column in encoding.used]
        inputs = [describe(input_name(c), kind, ["rows", 1]) for c, kind in zip(encoding.used, kinds, strict=True)]
    worded = words_inputs(layout)
    inputs += [describe(name, object, ["rows", f"words {number}"]) for number, name in enumerate(worded, 1)]
    op = OnnxGraph(precision, [given.name for given in inputs])
    outputs = _decode(op, model, write_plan(op, model.plan, _encode(op, layout)))
    domains = {node.domain for node in op.nodes}
    proto = helper.make_model(
        helper.make_graph(op.nodes, "neurogrow", inputs, outputs, op.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(domain, number) for domain, number in OPSETS.items() if domain in domains],
        producer_name="neurogrow",
        producer_version=version("neurogrow"),
    )
    facts: dict[str, object] = {
        "columns": [column.name for column in encoding.columns],
        "targets": [target.name for target in encoding.targets],
        "labels": model.labels or [target.labels for target in encoding.targets if target.labels],
    }
    if worded:
        facts["words"] = {name: column.words for name, column in worded.items()}
    helper.set_model_props(proto, {"task": encoding.task} | {key: json.dumps(fact) for key, fact in facts.items()})
    onnx.checker.check_model(proto)
    takes = f"one matrix, {MATRIX}" if takes_matrix(encoding) else "an input for each column"
    notes = [f"It takes {takes}, and gives {' and '.join(output.name for output in outputs)}."]
    notes += [
        f"It also takes {name!r}, (rows, any number): the distinct words of {column.name!r}, padded with empty texts. "
        "Split them yourself: they are the runs of letters and digits, in lower case (Unicode case folding)."
        for name, column in worded.items()
    ]
    return Export({".onnx": proto.SerializeToString()}, notes, op.weight_bytes)


def takes_matrix(encoding: Encoding) -> bool:
    return not any(column.takes_text for column in encoding.used)


def input_name(column: NumberColumn | CategoryColumn) -> str:
    """The column's name, unless ONNX or a runtime's C interface could not hold it."""
    return column.name if column.name and "\0" not in column.name else repr(column.name)


def words_inputs(layout: RowLayout) -> dict[str, CategoryColumn]:
    """The columns whose words are read, by the names of the inputs that take those."""
    taken, inputs = set(map(input_name, layout.encoding.used)), {}
    for column in layout.words.values():
        name = f"{input_name(column)}: words"
        while name in taken or name in inputs:
            name += "_"
        inputs[name] = column
    return inputs


def _label_table(encoding: Encoding) -> NDArray[Any]:
    """Every target's labels, one after another: in their own type if they share one, otherwise as text."""
    labels = [label for target in encoding.targets for label in target.labels or ()]
    table = np.array(labels)
    if len(set(map(type, labels))) == 1 and table.dtype.kind in "bif":
        return table
    return np.array([str(label) for label in labels], dtype=object)


def _encode(op: OnnxGraph, layout: RowLayout) -> str:
    """Inputs that are made alike are made together, and then all are put in order."""
    raw, columns = _raw_numbers(op, layout)
    places = {column: place for place, column in enumerate(columns)}
    groups, blocks, checked = alike(layout.wires), [], []
    if not groups:  # every input is a word that is not read
        return op.columns(raw, [0] * len(layout.encoding.features), len(columns))
    for group in groups:
        x = op.columns(raw, [places[wire.column] for wire in group], len(columns))
        checked.append(op.Where(op.IsNaN(x), 0, x))
        for same in zip(*(wire.transforms for wire in group), strict=True):
            fields = {field: values.astype(float) for field, values in transforms.fields_of(same).items()}
            x = same[0].onnx_form(op, x, **fields)
        blocks.append(x)
    made = {wire.slot: place for place, wire in enumerate(wire for group in groups for wire in group)}
    order = [made.get(slot, 0) for slot in range(len(layout.encoding.features))]  # any will do for an unread word
    inputs = op.columns(op.Concat(*blocks, axis=1), order, len(made))
    # ONNX has no assertion. A sum that is not finite sends this look-up out of range, which stops the run.
    total = op.ReduceSum(op.Concat(inputs, *checked, axis=1), keepdims=0)
    broken = op.Cast(op.IsNaN(op.Sub(total, total)), to=onnx.TensorProto.INT64)
    zero = op.Gather(np.zeros(1), broken, name=op.new_name("a number is infinite, or missing with no fill value"))
    return op.Add(inputs, zero)


def _raw_numbers(op: OnnxGraph, layout: RowLayout) -> tuple[str, list[int]]:
    """A matrix of raw numbers, and the place in the layout of each of its columns."""
    encoding = layout.encoding
    if takes_matrix(encoding):
        return MATRIX, list(range(len(encoding.columns)))
    used = {
        column.name: _number_texts(op, column) if column.takes_text else input_name(column) for column in encoding.used
    }
    places = {column.name: place for place, column in enumerate(encoding.columns)}
    words = [_number_words(op, name, column) for name, column in words_inputs(layout).items()]
    after = range(len(encoding.columns), len(layout.places))
    return op.Concat(*used.values(), *words, axis=1), [*(places[name] for name in used), *after]


def _number_words(op: OnnxGraph, name: str, column: CategoryColumn) -> str:
    """The `max_words` largest numbers of each row's words, and then −1."""
    numbers = op.LabelEncoder(
        name, keys_strings=column.words, values_int64s=range(len(column.words)), default_int64=-1, domain="ai.onnx.ml"
    )
    padded = op.Pad(numbers, ints(0, 0, 0, column.max_words), np.int64(-1))
    return op.as_real(op.TopK(padded, ints(column.max_words), gives=("largest", "places"), axis=1))


def _number_texts(op: OnnxGraph, column: CategoryColumn) -> str:
    known = {"": np.nan} | spellings(column)
    table = {"keys_strings": list(known), "values_floats": list(known.values()), "default_float": column.unknown}
    return op.as_real(op.LabelEncoder(input_name(column), domain="ai.onnx.ml", **table))


def _decode(op: OnnxGraph, model: Model, y: str) -> list[onnx.ValueInfoProto]:
    encoding, width = model.encoding, len(model.plan.outputs)

    def publish(name: str, tensor: str, dtype: Any, width: int) -> onnx.ValueInfoProto:
        name = op.Identity(tensor if width > 1 else op.Squeeze(tensor, ints(1)), gives=[name])
        return describe(name, dtype, ["rows", width] if width > 1 else ["rows"])

    if encoding.task == "regression":
        offsets, scales = np.array([(target.offset, target.scale) for target in encoding.targets]).T
        values = op.Add(op.Mul(y, scales), offsets)
        floors = np.array([np.nan if target.floor is None else target.floor for target in encoding.targets])
        if not np.isnan(floors).all():
            values = op.Where(op.Less(values, floors), floors, values)
        return [publish("values", values, op.precision, width)]
    if (levels := model.output_levels) is not None:
        y = op.Div(op.Sub(y, levels[0]), levels[1] - levels[0])
    probabilities = op.Min(op.Max(y, 0), 1)
    if picks_best(encoding):
        numbers = op.first_best(y)
        probabilities = op.Where(op.Greater(op.ReduceMax(probabilities, axes=[1]), 0), probabilities, 1)
        probabilities = op.Div(probabilities, op.ReduceSum(probabilities, ints(1)))
    else:
        counts = ints(*(len(target.labels or ()) for target in encoding.targets))
        reached = op.GreaterOrEqual(y, thresholds(encoding, op.precision).astype(float))
        numbers = op.Where(reached, counts.cumsum() - 1, counts.cumsum() - counts)
        if encoding.task == "classification":
            probabilities, width = op.Concat(op.Sub(1, probabilities), probabilities, axis=1), 2
    if encoding.task == "clustering":
        label = publish("label", numbers, np.int64, 1)
    else:
        table = _label_table(encoding)
        label = publish("label", op.Gather(table, numbers), table.dtype, len(encoding.targets))
    return [label, publish("probabilities", probabilities, op.precision, width)]

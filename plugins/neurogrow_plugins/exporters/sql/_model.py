"""A whole model in SQL: raw columns in, answers out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from neurogrow import Model
from neurogrow.toolkit import NO_NUMBER, CategoryColumn, Encoding, Layer, NumberColumn, Plan, sql_clip, transforms
from neurogrow_plugins.exporters._translation import picks_best
from neurogrow_plugins.exporters.sql._cells import read_category, read_number, read_text, read_words
from neurogrow_plugins.exporters.sql._network import Operand, Words, activate, first_best, write_stage
from neurogrow_plugins.exporters.sql._query import Query, case, identifier, joined, string
from neurogrow_plugins.exporters.sql._scorecard import is_scorecard, write_points


def write_model(model: Model, table: str, carry: Sequence[str]) -> str:
    sql = Query(table)
    carried = [(name, sql.define(name, f"t.{identifier(name)}")) for name in dict.fromkeys(carry)]
    signals, readable = _encode(sql, model.encoding)
    answers = (_values if model.encoding.task == "regression" else _labels)(sql, model, signals)
    results = [(name, f"CASE WHEN {readable} THEN {answer} END") for name, answer in answers]
    return sql.write([*results, *carried], sorted(NO_NUMBER))


def _encode(sql: Query, encoding: Encoding) -> tuple[list[Operand], str]:
    """The network's inputs, and the condition that the model takes the row."""
    texts = [read_text(sql, column, encoding.missing) for column in encoding.used]
    sql.begin("numbers", "Each cell as a number, or NULL for a gap. Dates are days since 1970; categories are counted.")
    numbers, words, conditions = {}, {}, []
    for column, text in zip(encoding.used, texts, strict=True):
        if isinstance(column, NumberColumn):
            numbers[column.name], condition = read_number(sql, column, text)
            conditions.append(condition)
        else:
            numbers[column.name] = read_category(sql, column, text)
            codes = read_words(sql, column, text) if column.words else ""
            words[column.name] = Words(codes, None, tuple(column.words), column.name, column.max_words)
    sql.begin("inputs", "The network's inputs. A row with a cell that is not readable gets no answer.")
    signals = [
        _input(sql, column, feature, numbers[column.name]) if feature.word is None else words[column.name]
        for column, features in zip(encoding.used, encoding.inputs, strict=True)
        for feature in features
    ]
    for signal, feature in zip(signals, chain.from_iterable(encoding.inputs), strict=True):
        if np.isnan(feature.apply(np.array([np.nan]))):  # nothing fills its gaps
            conditions.append(f"{signal.value} IS NOT NULL")
    return signals, sql.define("readable", joined("AND", conditions) or "TRUE")


def _input(sql: Query, column: NumberColumn | CategoryColumn, feature: transforms.Feature, x: str) -> Operand:
    """A transform may repeat its argument, which is therefore a column. Filling a gap is too short to need one."""
    unscaled, is_short = None, True
    for step in feature.transforms:
        if isinstance(step, transforms.Standardise):
            x = sql.number(feature.name, x)
            unscaled = x, step.offset, step.scale
        else:
            x, unscaled = x if is_short else sql.number(f"{feature.name}: before {step.op}", x), None
        x, is_short = step.sql_form(x), isinstance(step, transforms.Fill)
    entries = (*column.categories, "") if isinstance(column, CategoryColumn) and feature.entries else ()
    return Operand(sql.number(f"{feature.name}: scaled" if unscaled else feature.name, x), unscaled, entries)


def _run(sql: Query, model: Model, plan: Plan, inputs: Sequence[Operand]) -> list[str]:
    """The columns of the plan's outputs."""
    sql.begin("layer", "The network, a layer at a time. A neuron's field is its value before the activation.")
    signals = list(inputs)
    for stage in plan.stages:
        if isinstance(stage, Layer) and is_scorecard(plan, stage):
            fields = write_points(sql, model, stage, signals)
            sql.begin("score", "The base and the points, and what follows from their sum.")
            signals += map(Operand, activate(sql, stage, fields, signals))
        else:
            signals += map(Operand, write_stage(sql, stage, signals))
    return [signals[slot].value for slot in plan.outputs]


def _values(sql: Query, model: Model, inputs: Sequence[Operand]) -> list[tuple[str, str]]:
    """A linear scorecard counts its points in the targets' own units."""
    plan, targets, last = model.plan, model.encoding.targets, model.plan.stages[-1]
    offsets, scales = np.array([(target.offset, target.scale) for target in targets]).T
    is_linear = isinstance(last, Layer) and last.gate is None and last.activation and last.activation.is_linear
    if is_linear and is_scorecard(plan, last):
        last = replace(last, weights=last.weights * scales[:, None], bias=last.bias * scales + offsets)
        values = _run(sql, model, replace(plan, stages=(*plan.stages[:-1], last)), inputs)
    else:
        outputs = zip(_run(sql, model, plan, inputs), offsets, scales, strict=True)
        values = [f"{y} * {scale} + {offset}" for y, offset, scale in outputs]
    for place, target in enumerate(targets):
        if target.floor is not None:
            values[place] = f"CASE WHEN {values[place]} < {target.floor} THEN {target.floor} ELSE {values[place]} END"
    return list(zip(_prediction_names(model.encoding), values, strict=True))


def _labels(sql: Query, model: Model, inputs: Sequence[Operand]) -> list[tuple[str, str]]:
    """The predictions and the probabilities, as `Encoding.decode` and `Encoding.probabilities` give them."""
    encoding, outputs = model.encoding, _run(sql, model, model.plan, inputs)
    classes = model.labels or encoding.output_names or list(range(len(outputs)))
    sql.begin("probabilities", "The outputs as probabilities.")
    if model.output_levels is not None:
        levels = zip(model.output_names, outputs, *model.output_levels, strict=True)
        outputs = [sql.number(f"{name}: output", f"({y} - {low}) / {high - low}") for name, y, low, high in levels]
    shares = [
        sql.number(f"share of {name}", sql_clip(y, 0, 1)) for name, y in zip(model.output_names, outputs, strict=True)
    ]
    if picks_best(encoding):
        branches = [f"{place} THEN {label}" for place, label in enumerate(_literals(classes))]
        predictions = [case(first_best(sql, "classes", outputs), branches, "NULL")]
        whole = sql.number("all shares", joined("+", shares))
        shares = [f"CASE WHEN {whole} > 0 THEN {share} / {whole} ELSE {1 / len(shares)} END" for share in shares]
    else:
        predictions = []
        for y, target in zip(outputs, encoding.targets, strict=True):
            labels = _literals(target.labels or ())
            predictions.append(f"CASE WHEN {y} >= {target.threshold} THEN {labels[-1]} ELSE {labels[0]} END")
        if encoding.task == "classification":
            shares = [f"1 - {shares[0]}", shares[0]]
    names = [*_prediction_names(encoding), *(f"p({label})" for label in classes)]
    return list(zip(names, [*predictions, *shares], strict=False))


def _prediction_names(encoding: Encoding) -> list[str]:
    return [f"prediction({target.name})" for target in encoding.targets] if encoding.targets[1:] else ["prediction"]


def _literals(labels: Sequence[object]) -> list[str]:
    """In their own type if they share one, otherwise as text."""
    is_text = len(set(map(type, labels))) > 1 or isinstance(labels[0], str)
    return [string(str(label)) if is_text else str(label) for label in labels]

"""A model in floating-point C, over the row's slots `v`: statements for the encoding, and a function for each stage."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogrow import Activation
from neurogrow.toolkit import TIE_TOLERANCE, Layer, Plan, Tree, transforms
from neurogrow_plugins.exporters._translation import Wire, alike, rounded, without_repeats
from neurogrow_plugins.exporters.c._text import CSource, block, loop, plus, quote, wrap

LIBRARY = """\
/* The first that ties with the largest. */
static int first_best(const real *x, int n) {
    real best = x[0];
    int i;
    for (i = 1; i < n; i++) best = x[i] > best ? x[i] : best;
    best -= TIE_TOLERANCE * fabs(best);
    for (i = 0; i < n; i++) if (x[i] >= best) return i;
    return 0;
}

/* n weighted sums of x. The weights are (width, n). Four sums at a time share each load and do not wait for one
   another, yet each adds in its sources' order. Knowing the sizes, GCC would vectorise along a sum, which is slower. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
__attribute__((noipa))
#endif
static void product(real *out, int n, const real *x, int width, const real *weights) {
    int j = 0;
    for (; j + 4 <= n; j += 4) {
        real a = 0, b = 0, c = 0, d = 0;
        const real *w = weights;
        for (const real *p = x; p < x + width; p++, w += n) {
            a += *p * REAL(w[j]);
            b += *p * REAL(w[j + 1]);
            c += *p * REAL(w[j + 2]);
            d += *p * REAL(w[j + 3]);
        }
        out[j] = a, out[j + 1] = b, out[j + 2] = c, out[j + 3] = d;
    }
    for (; j < n; j++) {
        real a = 0;
        for (int i = 0; i < width; i++) a += x[i] * REAL(weights[i * n + j]);
        out[j] = a;
    }
}

/* A broken line, flat beyond its ends. */
static real curve(real x, const real *knots, const real *heights, int n) {
    int i = 1;
    if (x <= REAL(knots[0])) return REAL(heights[0]);
    while (i < n && x > REAL(knots[i])) i++;
    if (i == n) return REAL(heights[n - 1]);
    const real left = REAL(knots[i - 1]), height = REAL(heights[i - 1]);
    return height + (REAL(heights[i]) - height) * (x - left) / (REAL(knots[i]) - left);
}

/* The sum of the entries that the indices x name. */
static real look_up(const real *x, int width, const real *entries, int n) {
    real sum = 0;
    for (int i = 0; i < width; i++) if (x[i] >= 0 && x[i] < (real)n) sum += REAL(entries[(int)x[i]]);
    return sum;
}""".replace("TIE_TOLERANCE", str(TIE_TOLERANCE))

_FLOATING = re.compile(r"(?<![\w.])(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?![\w.])")
_LIBM = re.compile(
    r"\b(?:a?(?:sin|cos|tan)h?|atan2|exp(?:2|m1)?|log(?:2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|ceil|floor"
    r"|round|trunc|rint|nearbyint|f(?:abs|max|min|mod|dim|ma)|remainder|copysign|ldexp|scalbn)(?=\s*\()"
)


class FloatSource(CSource):
    """Its numbers have one precision, and are read through macros, since they may lie in a memory of their own."""

    def __init__(self, precision: str) -> None:
        super().__init__()
        self.precision = precision

    def adapt(self, code: str) -> str:
        """Code that was written for `double`, in the export's precision."""
        code = textwrap.dedent(code).strip()
        if self.precision == "float64":
            return code
        return _LIBM.sub(r"\g<0>f", _FLOATING.sub(lambda match: self._literal(float(match[0])), code))

    def table(self, stem: str, values: NDArray[Any], *indices: str) -> str:
        """A constant array of one or two dimensions: its name or, given indices, an expression for that entry."""
        if values.dtype.kind == "f":
            values, kind, reader = rounded(values, self.precision), "real", "REAL"
        else:
            values = values.astype(np.min_scalar_type(values.max()))
            kind, reader = f"uint_least{8 * values.itemsize}_t", f"UINT{8 * values.itemsize}"
        if values.ndim == 1:
            items = wrap(_literals(values))
        else:
            items = "".join(f"    {{{wrap(_literals(row)).strip()[:-1]}}},\n" for row in values)
        name = self.array(stem, kind + " {}" + _subscripts(values.shape), items, values.nbytes)
        return f"{reader}({name}{_subscripts(indices)})" if indices else name

    def entry(self, stem: str, values: ArrayLike, index: str) -> str:
        """An expression for `values[index]`, with no table where a constant or a count will do."""
        array = np.asarray(values)
        if array.dtype.kind != "f" and (np.diff(array) == 1).all():
            return plus(array[0], index)
        if array.dtype.kind == "f" and (array == array[0]).all():
            self.weight_bytes += np.dtype(self.precision).itemsize * (array[0] not in (0, 0.5, 1))
            return f"({text})" if (text := self._literal(array[0])).startswith("-") else text
        return self.table(stem, array, index)

    def cell(self, stem: str, values: NDArray[Any], row: str, column: str) -> str:
        """An expression for `values[row][column]`, which stores a repeated row only once."""
        if values.shape[1] == 1:
            return self.entry(stem, values[:, 0], row)
        rows, numbers = without_repeats(rounded(values, self.precision))
        if len(rows) == 1:
            return self.entry(stem, rows[0], column)
        return self.table(stem, rows, row if numbers is None else self.entry(f"{stem}_row", numbers, row), column)

    def _literal(self, value: float) -> str:
        return _literals(rounded([value], self.precision))[0]


def _literals(values: NDArray[Any]) -> list[str]:
    """The shortest texts that read back as the same numbers."""
    if values.dtype == np.float32:
        return [str(value) + "f" if value == value else "NAN" for value in values]
    return [repr(value) if value == value else "NAN" for value in values.tolist()]


def _subscripts(indices: Sequence[object]) -> str:
    return "".join(f"[{index}]" for index in indices)


def fold_scales(wires: list[Wire], plan: Plan) -> tuple[list[Wire], Plan]:
    """Divide weights instead of inputs, which saves a table and the divisions, if only smooth sums read the inputs.

    Thresholds, contests, curves and distances keep the executor's own arithmetic, so that exact codes stay exact.
    """

    def smooth(stage: Layer | Tree) -> bool:
        activation = stage.activation if isinstance(stage, Layer) and stage.is_sum else None
        return activation is not None and activation.differentiable

    reading = [(stage.sources < plan.n_inputs).any() for stage in plan.stages]
    if not all(smooth(stage) for stage, reads in zip(plan.stages, reading, strict=True) if reads):
        return wires, plan
    scales, unscaled = np.ones(plan.n_slots), []
    for wire in wires:
        if wire.transforms and isinstance(last := wire.transforms[-1], transforms.Standardise):
            scales[wire.slot] = last.scale
            wire = wire._replace(transforms=[*wire.transforms[:-1], transforms.Standardise(offset=last.offset)])
        unscaled.append(wire)
    stages = tuple(
        replace(stage, weights=stage.weights / scales[stage.sources]) if reads else stage
        for stage, reads in zip(plan.stages, reading, strict=True)
    )
    return unscaled, replace(plan, stages=stages)


def write_encoding(source: FloatSource, wires: Sequence[Wire]) -> list[str]:
    """Statements that encode the row, or return -1. Inputs that are made alike share a loop."""
    return [
        loop(
            "i",
            len(group),
            f"real x = row[{source.entry('column', [wire.column for wire in group], 'i')}];",
            "if (isinf(x)) return -1;",
            *(_statement(source, same) for same in zip(*(wire.transforms for wire in group), strict=True)),
            "if (!isfinite(x)) return -1;",
            f"v[{source.entry('slot', [wire.slot for wire in group], 'i')}] = x;",
        )
        for group in alike(wires)
    ]


def _statement(source: FloatSource, same: Sequence[transforms.Transform]) -> str:
    def expression(field: str, values: np.ndarray) -> str:
        if isinstance(getattr(same[0], field), list):
            return source.table(field, values)
        entry = source.entry(field, values, "i")
        return entry if values.dtype.kind == "f" else f"(real)({entry})"

    fields = {field: expression(field, values) for field, values in transforms.fields_of(same).items()}
    form = re.sub(r"\{\w+\}\[.*?\]", r"REAL(\g<0>)", same[0].c_form)  # a list is a table in flash
    return source.adapt(form).format(**fields)


def write_layer(source: FloatSource, layer: Layer) -> str:
    """The name of a function that runs it."""
    size, slot, activation = len(layer.names), f"v[{plus(layer.slots.start, 'j')}]", layer.activation
    lines = []
    if layer.gate is not None:
        lines.append(block(f"if (!(v[{layer.gate}] > 0))", [loop("j", size, f"{slot} = 0;"), "return;"]))
    value, competition = "sum", ""
    if activation is not None and activation.joint:
        value = "sum" if layer.centres is None else "-sum"
        competition = f"{_activation(source, activation)}(&v[{layer.slots.start}], {size});"
    elif activation is not None:
        value = f"{_activation(source, activation)}(sum)"
    if layer.knots is not None:
        tables = f"{source.table('knot', layer.knots)}, {source.table('height', layer.weights[0] + layer.bias)}"
        field = [f"const real sum = curve(v[{layer.sources[0]}], {tables}, {len(layer.knots)});"]
    elif layer.look_up:
        indices = f"&v[{layer.sources[0]}], {len(layer.sources)}"
        entries = f"{source.table('entry', layer.weights[0])}, {layer.weights.size}"
        field = [f"const real sum = look_up({indices}, {entries}) + {source.entry('bias', layer.bias, 'j')};"]
    elif layer.centres is None and isinstance(layer.reads, slice) and not _is_sparse(layer):
        weights = source.table("weight", layer.weights.T.ravel())
        lines.append(
            f"product(&v[{layer.slots.start}], {size}, &v[{layer.reads.start}], {len(layer.sources)}, {weights});"
        )
        field = [f"const real sum = {slot} + {source.entry('bias', layer.bias, 'j')};"]
    else:
        field = _field(source, layer, "j")
    lines += [loop("j", size, *field, f"{slot} = {value};"), competition]
    comment = quote(layer.names[0]) + (f" to {quote(layer.names[-1])}" if size > 1 else "")
    return source.function("stage", "void {}(real *v)", lines, comment)


def write_tree(source: FloatSource, tree: Tree, spare: int) -> str:
    """As `write_layer`. The competitors' scores go into the slots from `spare` on."""
    shares, share = tree.payload.shape[1], f"v[{plus(tree.slots.start, 'j')}]"
    first, count = source.table("first", tree.first, "node"), source.table("count", tree.count, "node")
    score = f"v[{spare} + j] = {'sum' if tree.centres is None else '-sum'};"
    level = [
        f"const int first = (int){first}, count = (int){count};",
        loop("j", "count", *_field(source, tree, "first + j"), score),
        f"node = first + first_best(&v[{spare}], count);",
        loop("j", shares, f"{share} += {source.cell('payload', tree.payload, 'node', 'j')};"),
    ]
    lines = ["int node = 0;", loop("j", shares, f"{share} = 0;"), block(f"while ({count})", level)]
    comment = f"A tree of {len(tree.count) - 1} nodes. The children of each node compete, and the winner is next."
    return source.function("stage", "void {}(real *v)", lines, comment)


def _activation(source: FloatSource, activation: Activation) -> str:
    form, comment = source.adapt(activation.c_form()), f"The activation {quote(activation.name)}."
    if activation.joint:
        return source.function("activation", "void {}(real *x, int n)", ["int i = 0;", form, "(void)i;"], comment)
    return source.function("activation", "real {}(real x)", [f"return (real)({form});"], comment)


def _is_sparse(stage: Layer | Tree) -> bool:
    """As are competitors that each read their own sources, such as one subnetwork for each class."""
    summing = isinstance(stage, Layer) and stage.centres is None
    return summing and int(np.count_nonzero(stage.weights)) < stage.weights.size / 3


def _field(source: FloatSource, stage: Layer | Tree, unit: str) -> list[str]:
    """Statements that leave the field of the neuron numbered `unit` in `sum`."""
    bias = f"sum += {source.entry('bias', stage.bias, unit)};" if stage.bias.any() else ""
    return ["real sum = 0;", _terms(source, stage, unit) if stage.weights.any() else "", bias]


def _terms(source: FloatSource, stage: Layer | Tree, unit: str) -> str:
    if _is_sparse(stage):
        rows, columns = np.nonzero(stage.weights)
        starts = np.searchsorted(rows, np.arange(len(stage.weights) + 1))
        start, stop = (source.table("start", starts, index) for index in (unit, f"{unit} + 1"))
        weight = source.entry("weight", stage.weights[rows, columns], "i")
        x = f"v[{source.entry('source', stage.sources[columns], 'i')}]"
        return f"for (int i = (int){start}; i < (int){stop}; i++) sum += {weight} * {x};"
    x = f"v[{source.entry('source', stage.sources, 'i')}]"
    weight = "" if (stage.weights == 1).all() else source.cell("weight", stage.weights, unit, "i") + " * "
    if stage.centres is None:
        return loop("i", len(stage.sources), f"sum += {weight}{x};")
    gap = f"const real gap = {x} - {source.cell('centre', stage.centres, unit, 'i')};"
    return loop("i", len(stage.sources), gap, f"sum += {weight}gap * gap;")

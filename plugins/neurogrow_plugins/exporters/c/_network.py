"""A model in C, over the row's slots `v`: statements for the encoding, and a function for each stage of the plan."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow import Activation
from neurogrow.toolkit import TIE_TOLERANCE, Layer, Plan, Tree, transforms
from neurogrow_plugins.exporters._translation import Wire, alike
from neurogrow_plugins.exporters.c._text import CSource, block, loop, plus, quote

# Four sums at a time share each load and do not wait for one another, yet each adds in its sources' order.
_PRODUCT = """\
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
}"""
_KEEP_GENERAL = """\
/* Knowing the sizes, GCC would vectorise along each sum, which is slower. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
__attribute__((noipa))
#endif
"""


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


def write_encoding(source: CSource, wires: Sequence[Wire]) -> list[str]:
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


def _statement(source: CSource, same: Sequence[transforms.Transform]) -> str:
    def expression(field: str, values: np.ndarray) -> str:
        if isinstance(getattr(same[0], field), list):
            return source.table(field, values)
        entry = source.entry(field, values, "i")
        return entry if values.dtype.kind == "f" else f"(real)({entry})"

    fields = {field: expression(field, values) for field, values in transforms.fields_of(same).items()}
    form = re.sub(r"\{\w+\}\[.*?\]", r"REAL(\g<0>)", same[0].c_form)  # a list is a table in flash
    return source.adapt(form).format(**fields)


def write_stages(source: CSource, plan: Plan) -> list[str]:
    """Define the stages, and return the calls that run them."""
    names = [_tree(source, s, plan.n_slots) if isinstance(s, Tree) else _layer(source, s) for s in plan.stages]
    return [f"{name}(v);" for name in names]


def spare_slots(plan: Plan) -> int:
    """How many slots the trees need after the plan's own, for the scores of competitors."""
    return max((int(stage.count.max()) for stage in plan.stages if isinstance(stage, Tree)), default=0)


def first_best(source: CSource) -> str:
    lines = [
        "real best = x[0];",
        "int i;",
        "for (i = 1; i < n; i++) best = x[i] > best ? x[i] : best;",
        source.adapt(f"best -= {TIE_TOLERANCE} * fabs(best);"),
        "for (i = 0; i < n; i++) if (x[i] >= best) return i;",
        "return 0;",
    ]
    return source.function("first_best", "int {}(const real *x, int n)", lines, "The first that ties with the largest.")


def _activation(source: CSource, activation: Activation) -> str:
    form, comment = source.adapt(activation.c_form()), f"The activation {quote(activation.name)}."
    if not activation.joint:
        return source.function("activation", "real {}(real x)", [f"return (real)({form});"], comment)
    if "first_best(" in form:
        form = form.replace("first_best(", f"{first_best(source)}(")
    return source.function("activation", "void {}(real *x, int n)", ["int i = 0;", form, "(void)i;"], comment)


def _product(source: CSource) -> str:
    signature = "void {}(real *out, int n, const real *x, int width, const real *weights)"
    comment = "n weighted sums of x. The weights are (width, n)."
    return source.function("product", signature, [_PRODUCT], comment, preface=_KEEP_GENERAL)


def _curve(source: CSource) -> str:
    lines = [
        "int i = 1;",
        "if (x <= REAL(knots[0])) return REAL(heights[0]);",
        "while (i < n && x > REAL(knots[i])) i++;",
        "if (i == n) return REAL(heights[n - 1]);",
        "const real left = REAL(knots[i - 1]), height = REAL(heights[i - 1]);",
        "return height + (REAL(heights[i]) - height) * (x - left) / (REAL(knots[i]) - left);",
    ]
    signature = "real {}(real x, const real *knots, const real *heights, int n)"
    return source.function("curve", signature, lines, "A broken line, flat beyond its ends.")


def _look_up(source: CSource) -> str:
    lines = [
        "real sum = 0;",
        loop("i", "width", "if (x[i] >= 0 && x[i] < (real)n) sum += REAL(entries[(int)x[i]]);"),
        "return sum;",
    ]
    signature = "real {}(const real *x, int width, const real *entries, int n)"
    return source.function("look_up", signature, lines, "The sum of the entries that the indices x name.")


def _is_sparse(stage: Layer | Tree) -> bool:
    summing = isinstance(stage, Layer) and stage.centres is None
    return summing and int(np.count_nonzero(stage.weights)) < stage.weights.size / 3


def _field(source: CSource, stage: Layer | Tree, unit: str) -> list[str]:
    """Statements that leave the field of the neuron numbered `unit` in `sum`."""
    lines = ["real sum = 0;"]
    if _is_sparse(stage):
        lines.append(_sparse_sum(source, stage, unit))
    elif stage.weights.any():
        x = f"v[{source.entry('source', stage.sources, 'i')}]"
        weight = "" if (stage.weights == 1).all() else source.cell("weight", stage.weights, unit, "i") + " * "
        if stage.centres is None:
            lines.append(loop("i", len(stage.sources), f"sum += {weight}{x};"))
        else:
            gap = f"const real gap = {x} - {source.cell('centre', stage.centres, unit, 'i')};"
            lines.append(loop("i", len(stage.sources), gap, f"sum += {weight}gap * gap;"))
    if stage.bias.any():
        lines.append(f"sum += {source.entry('bias', stage.bias, unit)};")
    return lines


def _sparse_sum(source: CSource, layer: Layer | Tree, unit: str) -> str:
    """For competitors that each read their own sources, as one subnetwork for each class does."""
    rows, columns = np.nonzero(layer.weights)
    if not len(rows):
        return ""
    starts = source.table("start", np.searchsorted(rows, np.arange(len(layer.weights) + 1)))
    weight = source.entry("weight", layer.weights[rows, columns], "i")
    x = f"v[{source.entry('source', layer.sources[columns], 'i')}]"
    start, stop = source.read(starts, unit), source.read(starts, f"{unit} + 1")
    return f"for (int i = (int){start}; i < (int){stop}; i++) sum += {weight} * {x};"


def _layer(source: CSource, layer: Layer) -> str:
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
        field = [f"const real sum = {_curve(source)}(v[{layer.sources[0]}], {tables}, {len(layer.knots)});"]
    elif layer.look_up:
        indices = f"&v[{layer.sources[0]}], {len(layer.sources)}"
        entries = f"{source.table('entry', layer.weights[0])}, {layer.weights.size}"
        field = [
            f"const real sum = {_look_up(source)}({indices}, {entries}) + {source.entry('bias', layer.bias, 'j')};"
        ]
    elif layer.centres is None and isinstance(layer.reads, slice) and not _is_sparse(layer):
        weights = source.table("weight", layer.weights.T.ravel())
        reads = f"&v[{layer.reads.start}], {len(layer.sources)}"
        lines.append(f"{_product(source)}(&v[{layer.slots.start}], {size}, {reads}, {weights});")
        field = [f"const real sum = {slot} + {source.entry('bias', layer.bias, 'j')};"]
    else:
        field = _field(source, layer, "j")
    lines += [loop("j", size, *field, f"{slot} = {value};"), competition]
    comment = quote(layer.names[0]) + (f" to {quote(layer.names[-1])}" if size > 1 else "")
    return source.function("stage", "void {}(real *v)", lines, comment)


def _tree(source: CSource, tree: Tree, spare: int) -> str:
    shares, share = tree.payload.shape[1], f"v[{plus(tree.slots.start, 'j')}]"
    first = source.read(source.table("first", tree.first), "node")
    count = source.read(source.table("count", tree.count), "node")
    score = f"v[{spare} + j] = {'sum' if tree.centres is None else '-sum'};"
    level = [
        f"const int first = (int){first}, count = (int){count};",
        loop("j", "count", *_field(source, tree, "first + j"), score),
        f"node = first + {first_best(source)}(&v[{spare}], count);",
        loop("j", shares, f"{share} += {source.cell('payload', tree.payload, 'node', 'j')};"),
    ]
    lines = ["int node = 0;", loop("j", shares, f"{share} = 0;"), block(f"while ({count})", level)]
    comment = f"A tree of {len(tree.count) - 1} nodes. The children of each node compete, and the winner is next."
    return source.function("stage", "void {}(real *v)", lines, comment)

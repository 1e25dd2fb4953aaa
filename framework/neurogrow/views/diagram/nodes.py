"""The nodes of a diagram: inputs, columns, neurons and folded blocks, each with its words."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from neurogrow.arrays import Array, evenly_spaced
from neurogrow.network.neuron import Neuron
from neurogrow.text import count, shorten
from neurogrow.views.captions import number
from neurogrow.views.diagram.conditions import describe_distance
from neurogrow.views.diagram.diagram import FAINT, INK, MUTED, NEUTRAL, PATCH, WHITE, Attributes, Diagram, Vertex
from neurogrow.views.diagram.markup import PLOT_HEIGHT, PLOT_WIDTH, SMALL, bar_plot, cell, stack, table, text

INPUT: Attributes = {"fillcolor": FAINT, "color": NEUTRAL}
MAX_PLOTS = 4
PORTS = 4
PLOT_ALPHA = "90"


def words(heading: str, *details: str) -> list[str]:
    return [text(heading), *(text(line, SMALL) for line in details if line)]


def answer_line(answer: str) -> list[str]:
    return [text(f"→ {answer}", bold=True)] if answer else []


def painted(diagram: Diagram, role: str | None, *styles: str) -> Attributes:
    rim: Attributes = {"penwidth": 2} if role == PATCH else {}
    dashes = ["dashed"] if role == PATCH else []
    return {"fillcolor": diagram.fill(role), "style": ",".join(["filled", *styles, *dashes])} | rim


def input_node(diagram: Diagram, name: str, derived: bool = False, width: int = 0) -> Vertex:
    look = INPUT | {"style": "filled,dashed" if derived else "filled"}
    label = table([[cell(text(diagram.captions.short(name, 30)), width=width)]])
    return Vertex(name, label, look, data={"input": name}, tip=name)


def column_node(diagram: Diagram, column: str, neurons: Sequence[str], name_width: int, vertical: bool) -> Vertex:
    """A column's name, its plots and its linear weight. Empty slots keep several such nodes in line."""
    captions, slot = diagram.captions, partial(cell, width=PLOT_WIDTH + 4, height=PLOT_HEIGHT + 4)
    slots = 1 if captions.dependence else min(max(Counter(captions.column_of.values()).values()), MAX_PLOTS)
    plots = _column_plots(diagram, column, neurons) if diagram.weighted else []
    cells = [cell(plot) for plot in (plots if len(plots) <= slots or captions.dependence else plots[: slots - 1])]
    if len(cells) < len(neurons) and not (plots and captions.dependence):
        cells.append(slot(text(f"{len(neurons) - len(cells)} more", SMALL, MUTED)))
    cells += [slot()] * (slots - len(cells))
    if diagram.weighted and captions.linear_weights:
        weight = captions.linear_weights.get(column)
        diagram.explain("a column's linear weight, straight to the output", "×")
        written = "" if weight is None else text(f"× {number(weight)}", SMALL, diagram.colour(weight))
        cells.append(cell(written, width=PLOT_WIDTH + 16, height=14))
    name = text(captions.short(column, 16 if vertical else 24))
    rows = [[cell(name, align="left", width=name_width), *cells]]
    label = table([[each] for each in [*cells[::-1], cell(name)]] if vertical else rows, cellspacing=3)
    data = {"column": column, "neurons": json.dumps(neurons)}
    return Vertex(column, label, INPUT | {"margin": "0.06,0"}, neurons, data, column)


def _column_plots(diagram: Diagram, column: str, neurons: Sequence[str]) -> list[str]:
    """Its effects if the model is their sum, and otherwise the neurons that read it alone."""
    if not (dependence := diagram.captions.dependence):
        if neurons:
            diagram.explain("A plot is one neuron, not its column's whole effect: `explain` draws that.")
        return [plot_of(diagram, diagram.network[name]) for name in neurons]
    diagram.explain(f"A plot is a column's whole effect on the {shorten(dependence.answer, 50)}, on its own scale.")
    plots = []
    for effect in dependence.effects_of(column):
        values, changes = np.array(effect.values), (effect.answers - dependence.base_answer)[:, 0].round(9)
        if effect.kind == "category" or len(values) <= 2:
            plots.append(_bars(diagram, changes, WHITE))
        else:
            plots.append(_area(diagram, values[~np.isnan(values)], changes[~np.isnan(values)], WHITE))
    return plots


def inputs_block(key: str, heading: str, names: Sequence[str], neurons: Sequence[str]) -> Vertex:
    """It lists some of the names, or else counts the curves and look-ups that are folded with them."""
    listed = [shorten(name, 24) for name in (names if len(names) <= 8 else [*names[:6], "…", names[-1]])]
    label = stack([text(heading, bold=True), *(text(line, SMALL) for line in listed)])
    data = {"block": key} | ({"size": str(len(neurons))} if neurons else {})
    return Vertex(heading, label, INPUT | {"shape": "box3d", "margin": "0.12,0.05"}, neurons, data, heading)


def neuron_node(diagram: Diagram, name: str, numbered: bool, extra: Sequence[str] = ()) -> Vertex:
    """A weighted sum is round; any other unit has corners. `numbered` adds its threshold or bias."""
    captions, neuron = diagram.captions, diagram.network[name]
    is_output = name in diagram.network.outputs
    competes = is_output and neuron.group and neuron.role
    explained = competes or neuron.role in captions.role_activations or (numbered and neuron.activation.threshold)
    details = ["" if explained else neuron.activation.name]
    if neuron.centre is not None:
        details += describe_distance(diagram, neuron)
    elif not neuron.is_sum:
        details = [] if neuron.activation.name == "linear" else details
        extra = (
            [plot_of(diagram, neuron)] if diagram.weighted else [text("look-up" if neuron.look_up else "curve", SMALL)]
        )
    elif numbered:
        details.append(_bias(diagram, neuron))
    answer = captions.short(captions.outputs.get(name, ""), 30)
    look = painted(diagram, neuron.role, *(["rounded"] if neuron.is_sum else []))
    if neuron.is_sum and not (extra or answer) and max(map(len, [name, *details])) <= 5:
        look |= {"shape": "circle", "margin": 0}
    if is_output:
        look["penwidth"] = 2.5
    label = stack([*words(captions.short(name), *details), *extra, *answer_line(answer)])
    return Vertex(name, label, look, [name], {"neuron": name}, name)


def block_node(diagram: Diagram, names: Sequence[str], depth: int = 1, vertical: bool | None = None) -> Vertex:
    """Neurons folded together, `depth` layers of them. Given a direction, one layer is drawn as in a textbook."""
    neurons = [diagram.network[name] for name in names]
    kinds = Counter(
        n.role or ("look-up" if n.look_up else n.activation.name if n.knots is None else "curve") for n in neurons
    )
    listed = sorted(kinds, key=lambda kind: (kind != PATCH, -kinds[kind]))[:3]
    lines = [f"{kinds[kind]:,} × {shorten(kind, 20)}" for kind in listed]
    if rest := len(names) - sum(kinds[kind] for kind in listed):
        lines.append(f"and {rest:,} more")
    if depth > 1:
        lines.append(f"{depth} deep")
    role = neurons[0].role if len(kinds) == 1 else None
    data = {"block": names[0], "size": str(len(names))}
    look = painted(diagram, role) | {"shape": "box3d", "margin": "0.12,0.08"}
    node = Vertex(f"{names[0]} to {names[-1]}", stack(map(text, lines)), look, names, data, count(len(names), "neuron"))
    if vertical is not None and depth == 1 and len(kinds) == 1 and len(names) > PORTS:
        node.label, node.ports = _sample_units(node.label, diagram.fill(role), vertical), PORTS
        node.attributes = {"style": "filled,rounded", "color": NEUTRAL, "margin": "0,0.04"}
    return node


def plot_of(diagram: Diagram, neuron: Neuron) -> str:
    """A curve's field across its knots, or a look-up's for each category."""
    background = diagram.fill(neuron.role) + PLOT_ALPHA
    diagram.roles[neuron.role] = None
    if neuron.knots is None:
        diagram.explain("A look-up's plot has its entries in rising order, on its own scale.")
        return _bars(diagram, np.sort(neuron.weights) + neuron.bias, background)
    diagram.explain("A curve's plot runs from its first knot to its last, on its own scale.")
    return _area(diagram, neuron.knots, neuron.weights + neuron.bias, background)


def _bars(diagram: Diagram, heights: Array, background: str) -> str:
    """Of too many, some in rising order."""
    if len(heights) > (most := PLOT_WIDTH // 3):
        heights = np.array(evenly_spaced(sorted(heights), most))
    return bar_plot(heights, diagram.colour, background, gap=1)


def _area(diagram: Diagram, places: Array, heights: Array, background: str) -> str:
    across = np.linspace(places[0], places[-1], PLOT_WIDTH // 2)
    return bar_plot(np.interp(across, places, heights), diagram.colour, background)


def _sample_units(heading: str, fill: str, vertical: bool) -> str:
    unit = table([[cell()]], style="rounded", border=1, color=INK, bgcolor=fill, fixedsize="true", width=24, height=24)
    cells = [cell(unit, port=f"unit{port}", cellpadding=4) for port in range(PORTS)]
    cells.insert(PORTS // 2, cell(text("⋯" if vertical else "⋮", 14)))
    if vertical:
        return table([[*cells, cell(heading, cellpadding=6)]])
    return table([each] for each in [*cells, cell(heading, cellpadding=6)])


def _bias(diagram: Diagram, neuron: Neuron) -> str:
    bias = round(neuron.bias, 12)
    if neuron.activation.threshold:
        low, high = map(number, neuron.activation.levels)
        rule = f"gives {high} if the weighted sum reaches this threshold, else {low}"
        diagram.explain(f"a {neuron.activation.name} neuron {rule}", "≥")
        return f"≥ {number(-bias)}"
    if bias:
        diagram.explain("a signed number in a neuron is its bias", "±")
    return f"{'+' if bias > 0 else ''}{number(bias)}" if bias else ""

"""neurogrow render and report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import tell, tell_notes
from neurogrow.errors import OutputError
from neurogrow.files import DIAGRAM, REPORT, format_of, unused_path, write_atomically


def render(
    context: Context,
    source: Annotated[str, Argument(metavar="SPEC_OR_MODEL", help="A model, or a spec that declares a network.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help=".svg, .png, .pdf, .dot or .gv. Default: STEM.svg.")
    ] = None,
    weights: Annotated[
        bool | None,
        Option(
            "--weights/--no-weights", help="Write the numbers, or draw only the structure. Default: write them if few."
        ),
    ] = None,
    legend: Annotated[bool, Option("--legend/--no-legend", help="Whether there is a title and a legend.")] = True,
    vertical: Annotated[
        bool | None, Option("--vertical/--horizontal", help="Turn the picture. Default: as suits the network.")
    ] = None,
    greyscale: Annotated[bool, Option("--greyscale", help="Use no colour; negative weights are dashed.")] = False,
    engine: Annotated[
        str | None, Option(metavar="NAME", help="Graphviz's layout engine, such as dot, neato or circo.")
    ] = None,
    unfold: Annotated[bool, Option("--unfold", help="Draw every neuron by itself, however large the picture.")] = False,
    graph_attr: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Set a Graphviz attribute of the graph. Repeatable.")
    ] = None,
    force: o.Force = False,
    plugins: o.Plugins = None,
) -> None:
    """Draw a network."""
    from neurogrow.model.loading import has_weights, model_of
    from neurogrow.spec.checking import check_spec
    from neurogrow.spec.sources import open_document
    from neurogrow.views import rendering
    from neurogrow.views.captions import Captions
    from neurogrow.views.diagram.diagram import Options

    output = output or unused_path(o.stem_of(source), ".svg")
    options = Options(weights, legend, vertical, greyscale, engine, unfold, dict(map(_attribute, graph_attr or ())))
    checked = check_spec(open_document(source), ng.Registry(plugins or ()))
    o.check_outputs(context, [(output, DIAGRAM)], source, checked.data_file)
    if has_weights(checked) or checked.spec.network is None:
        captions = Captions(model_of(checked))
    else:
        from neurogrow.training.setup import untrained_model

        captions = Captions(untrained_model(checked), weighted=False)
    write_atomically(output, rendering.draw(captions, format_of(output, DIAGRAM), options))
    tell(f"Wrote {output}")


@o.reads_tables
def report(
    context: Context,
    model: o.ModelPath,
    table: Annotated[str | None, Argument(help="A table to score and to plot.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The page's file. Default: STEM.html.")] = None,
    force: o.Force = False,
    plugins: o.Plugins = None,
) -> None:
    """Write one offline HTML page: scores, plots, and a slider that replays growth."""
    from neurogrow.views.report.page import write_report

    output = output or unused_path(o.stem_of(model), ".html")
    o.check_outputs(context, [(output, REPORT)], model, table)
    loaded = ng.load(model, plugins or ())
    rows = None if table is None else loaded.read(table, o.read_options(context))
    tell_notes(write_report(loaded, output, rows))
    tell(f"Wrote {output}")


def _attribute(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not (key and equals):
        raise OutputError(f"--graph-attr takes KEY=VALUE, such as ranksep=1.5, and not {setting!r}")
    return key, value

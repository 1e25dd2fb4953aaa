"""Draw each picture that the docs show: EXAMPLE.svg, EXAMPLE-growth.png, EXAMPLE-regions.png and so on."""

import re
import sys
from pathlib import Path

import neurogrow as ng
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.spec.yaml_text import parse_yaml
from neurogrow.training.loading import load_data
from tests.docs.tables import PAGES, ROOT


def film(path):
    """NAME.gif shows the spec that the tutorial saves as NAME.yaml, or else the example NAME."""
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    spec = re.search(rf"^# {path.stem}\.yaml\n(.*?)^```", tutorial, re.M | re.S)
    ng.animate(parse_yaml(spec[1].encode(), path.stem).data if spec else path.stem, path)


def draw(path):
    example, _, plot = path.stem.rpartition("-")
    if path.suffix == ".gif":
        return film(path)
    if path.suffix == ".svg":
        trained = "data" in open_document(path.stem).data
        return (ng.fit if trained else ng.load)(path.stem).render(path)
    if plot == "family":
        return ng.compare("family").plot().savefig(path, dpi=100)
    if plot == "compare":
        figure = ng.compare({"data": {"dataset": "checkerboard", "squares": 3, "points": 600}}).plot()
    elif plot == "growth":
        figure = ng.plot.growth(ng.fit(example))
    else:
        table = load_data(check_spec(open_document(example), ng.Registry()))[0]
        figure = getattr(ng.plot, plot)(ng.fit(example), table)
    return figure.savefig(path, dpi=80)


if __name__ == "__main__":
    shown = {name for page in PAGES for name in re.findall(r"images/([\w.-]+)\)", page.read_text(encoding="utf-8"))}
    for name in sys.argv[1:] or sorted(shown - {"loss-against-size.png"}):  # a benchmark draws that one
        draw(Path(ROOT, "docs", "images", name))

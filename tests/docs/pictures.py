"""Draw each picture that the docs show: EXAMPLE.svg, EXAMPLE-growth.png, EXAMPLE-regions.png and compare.png."""

import re
from pathlib import Path

import neurogrow as ng
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.training.tables import load_data
from tests.docs.tables import PAGES, ROOT


def draw(path):
    example, _, plot = path.stem.rpartition("-")
    if path.suffix == ".svg":
        trained = "data" in open_document(path.stem).data
        return (ng.fit if trained else ng.load)(path.stem).render(path)
    if plot == "compare":
        figure = ng.compare({"data": {"dataset": "checkerboard", "squares": 3, "points": 600}}).plot()
    elif plot == "growth":
        figure = ng.plot.growth(ng.fit(example))
    else:
        figure = ng.plot.regions(ng.fit(example), load_data(check_spec(open_document(example), ng.Registry()))[0])
    return figure.savefig(path, dpi=80)


if __name__ == "__main__":
    shown = {name for page in PAGES for name in re.findall(r"images/([\w.-]+)\)", page.read_text(encoding="utf-8"))}
    for name in sorted(shown):
        draw(Path(ROOT, "docs", "images", name))

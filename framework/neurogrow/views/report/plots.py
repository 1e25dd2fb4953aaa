"""matplotlib's figures as inline SVG. Their text stays text, so the browser's own fonts draw it."""

import base64
import io
import re
from collections.abc import Callable
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

WIDTH = 3.9
"""In inches, of 96 pixels. On a phone this shrinks by less than a tenth."""
SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "neurogrow",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LINK = "{http://www.w3.org/1999/xlink}href"


def inline_plot(draw: Callable[[Axes], object], height: float, description: str) -> Markup:
    with matplotlib.style.context(["default", SETTINGS]):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(content := io.StringIO(), format="svg", dpi=170, transparent=True)
    svg = ElementTree.fromstring(content.getvalue())
    _fit_for_a_page(svg)
    size = {"width": f"{96 * WIDTH:.0f}", "height": f"{96 * height:.0f}"}
    svg.attrib |= {"class": "plot", "role": "img", "aria-label": description, **size}
    return Markup(ElementTree.tostring(svg, encoding="unicode"))


def data_url(image: bytes) -> str:
    """A picture as WebP, which is several times smaller than PNG."""
    picture = Image.open(io.BytesIO(image)).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    on_white.save(content := io.BytesIO(), "webp", quality=82, method=2)
    return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"


def _fit_for_a_page(svg: ElementTree.Element) -> None:
    """HTML knows no namespaces, and a style sheet within it would apply to the whole page."""
    for element in svg.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        if link := element.attrib.pop(LINK, None):
            element.set("href", data_url(base64.b64decode(link.partition(",")[2])) if link[0] != "#" else link)
        if element.tag == "text":
            element.set("style", re.sub(r"font-family:[^;]*;?", "", element.get("style", "")))
        else:
            element.text = None
        if element.tag == "g" and re.fullmatch(r"[\w.]+_\d+", element.get("id", "")):  # such as axes_1, in every plot
            del element.attrib["id"]
    for parent in [svg, *svg.findall("defs")]:
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]

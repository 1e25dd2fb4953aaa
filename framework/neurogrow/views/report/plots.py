"""matplotlib's figures as inline SVG. Their text stays text, so the browser's own fonts draw it."""

import base64
import io
import re
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from neurogrow.views.figures import encoded, figure_of

WIDTH = 3.9
"""In inches, of 96 pixels. On a phone this shrinks by less than a tenth."""
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "neurogrow",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
"""The plots are to be drawn and saved under these settings."""
LINK = "{http://www.w3.org/1999/xlink}href"


def new_axes(height: float) -> Axes:
    return Figure(figsize=(WIDTH, height), layout="constrained").add_subplot()


def inline(axes: Axes, description: str) -> Markup:
    figure = figure_of(axes)
    svg = ElementTree.fromstring(encoded(figure, "svg", dpi=170, transparent=True))
    _fit_for_a_page(svg)
    width, height = (f"{96 * inches:.0f}" for inches in figure.get_size_inches())
    svg.attrib |= {"class": "plot", "role": "img", "aria-label": description, "width": width, "height": height}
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

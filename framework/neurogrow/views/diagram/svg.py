"""Graphviz's SVG, made ready for a web page: sized in pixels, with data attributes, and without ids."""

from xml.etree import ElementTree

from neurogrow.text import printable
from neurogrow.views.captions import number
from neurogrow.views.diagram.diagram import Diagram

NAMESPACE = "http://www.w3.org/2000/svg"


def annotate(svg: bytes, diagram: Diagram) -> bytes:
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{NAMESPACE}}}")
    root.set("xmlns", NAMESPACE)
    for side in ("width", "height"):
        root.set(side, root.attrib[side].removesuffix("pt"))
    parts = {f"node{place}": (node.tip, node.data) for place, node in enumerate(diagram.nodes.values())}
    parts |= {f"edge{n}": (number(edge.weight), {}) for n, edge in enumerate(diagram.edges) if edge.weight is not None}
    for group in root.iter("g"):
        tip, data = parts.get(group.attrib.pop("id", ""), ("", {}))
        group.attrib |= {f"data-{key}": printable(value) for key, value in data.items()}
        for title in group.findall("title"):
            title.text = printable(tip)
            if not tip:
                group.remove(title)
    return f"{ElementTree.tostring(root, encoding='unicode')}\n".encode()

"""The GraphML exporter."""

import io
import re

import networkx as nx

import neurogrow as ng

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
"""What XML cannot hold even as an entity, and the carriage return, which parsers turn into a newline."""
_NOT_IN_NMTOKEN = re.compile("[^A-Za-z0-9._:-]")
"""The editions of XML disagree on the letters beyond ASCII."""


class GraphML(ng.Exporter):
    """The network as GraphML, for Gephi, yEd, Cytoscape and networkx."""

    name = "graphml"
    suffixes = (".graphml",)

    def export(self, model: "ng.Model", stem: str) -> ng.Export:
        graph = model.to_networkx()
        for _, attributes in graph.nodes(data=True):
            attributes.update({key: _as_xml(value) for key, value in attributes.items() if isinstance(value, str)})
        file = io.BytesIO()
        nx.write_graphml_xml(nx.relabel_nodes(graph, _ids(list(graph))), file, named_key_ids=True)
        return ng.Export({".graphml": _with_schema_booleans(file.getvalue())})

    def recognises(self, suffix: str, content: bytes) -> bool:
        return content.startswith(b"<?xml") and b'<key id="predicts" for="node"' in content


def _ids(names: list[str]) -> dict[str, str]:
    """A distinct NMTOKEN for each name that is none. The name itself is the node's `label`."""
    taken, ids = set(names), {}
    for name in names:
        if (token := _NOT_IN_NMTOKEN.sub("_", name) or "_") != name:
            while token in taken:
                token += "_"
            taken.add(token)
            ids[name] = token
    return ids


def _with_schema_booleans(content: bytes) -> bytes:
    """networkx writes Python's True and False. A `<` in a text is escaped, so only real tags match."""
    keys = b"|".join(re.findall(rb'<key id="(\w+)"[^>]* attr.type="boolean"', content))
    return re.sub(rb'(<data key="(?:%b)">)(True|False)' % keys, lambda match: match[1] + match[2].lower(), content)


def _as_xml(text: str) -> str:
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)

"""The GraphML exporter."""

import io
import re

import networkx as nx

import neurogrow as ng

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
"""What XML cannot hold even as an entity, and the carriage return, which parsers turn into a newline."""


class GraphML(ng.Exporter):
    """The network as GraphML, for Gephi, yEd, Cytoscape and networkx."""

    name = "graphml"
    suffixes = (".graphml",)

    def export(self, model: "ng.Model", stem: str) -> ng.Export:
        graph = model.to_networkx()
        renamed: dict[str, str] = {}
        taken = set(graph)
        for node, attributes in graph.nodes(data=True):
            attributes.update({key: _as_xml(value) for key, value in attributes.items() if isinstance(value, str)})
            if (name := _as_xml(node)) != node:
                while name in taken:
                    name += "'"
                taken.add(name)
                renamed[node] = name
        file = io.BytesIO()
        nx.write_graphml_xml(nx.relabel_nodes(graph, renamed) if renamed else graph, file, named_key_ids=True)
        return ng.Export({".graphml": file.getvalue()})


def _as_xml(text: str) -> str:
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)

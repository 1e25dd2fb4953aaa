"""YAML in and out. Only plain data is ever built, so no tag can make code run."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from neurogrow import limits
from neurogrow.errors import SpecError
from neurogrow.spec.document import TOO_DEEP, Document, KeyPath

_CORE = "tag:yaml.org,2002:"


def parse_yaml(content: bytes, source: str) -> Document:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = limits.NESTING
    if pasted := re.search(rb"(?m)(?:^[ -]*|^[ -]*\w+:)\xc2\xa0", content):
        line = 1 + content.count(b"\n", 0, pasted.start())
        raise SpecError(f"{source}:{line}: a non-breaking space, as web pages have, stands where YAML needs a space")
    try:
        root = yaml.compose(io.BytesIO(content))
    except (MaxDepthExceededError, RecursionError):
        raise SpecError(f"{source}: {TOO_DEEP}") from None
    except MarkedYAMLError as error:
        opened = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        problem = "indent with spaces, not tabs" if r"'\t'" in error.problem else error.problem + opened
        problem = "remove the ``` lines that were pasted with it" if "'`'" in error.problem else problem
        raise SpecError(f"{source}:{error.problem_mark.line + 1}: not valid YAML: {problem}") from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise SpecError(f"{source}: not YAML text in UTF-8 or UTF-16: {str(error).splitlines()[0]}") from None
    builder = _Builder(yaml, source)
    data = None if root is None else builder.build(root, ())
    return Document(data, source, builder.line_of, builder.problems)


def format_yaml(data: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _Representer
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 100_000
    yaml.dump(data, text)
    return text.getvalue()


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        """ruamel leaves some text bare that it cannot read back, such as `:0` between braces."""
        return self.represent_scalar(_CORE + "str", text, style=None if re.fullmatch(r"\w[\w .-]*", text) else '"')


_Representer.add_representer(str, _Representer.represent_text)


class _Builder:
    """Builds plain data from YAML nodes, noting each key's line. Keys are always text, as written."""

    def __init__(self, yaml: YAML, source: str) -> None:
        self._yaml, self._source = yaml, source
        self._lines: dict[KeyPath, int] = {}
        self._count = 0
        self.problems: list[tuple[int, KeyPath, str]] = []

    def line_of(self, path: KeyPath) -> int:
        return next((self._lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self._lines), 1)

    def build(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        self._count += 1
        if self._count > limits.YAML_VALUES:
            raise self._refuse(node, f"its aliases expand past the limit of {limits.YAML_VALUES:,} values")
        if depth > limits.NESTING:
            raise self._refuse(node, TOO_DEEP)
        tag = str(node.tag).removeprefix(_CORE)
        if isinstance(node, MappingNode) and tag == "map":
            return self._mapping(node, path, depth)
        if isinstance(node, SequenceNode) and tag == "seq":
            self._lines.update({(*path, n): item.start_mark.line + 1 for n, item in enumerate(node.value)})
            return [self.build(item, (*path, n), depth + 1) for n, item in enumerate(node.value)]
        if isinstance(node, ScalarNode) and tag in ("str", "timestamp", "value", "merge"):
            return node.value
        if isinstance(node, ScalarNode) and tag in ("null", "bool", "int", "float"):
            try:
                return getattr(self._yaml.constructor, f"construct_yaml_{tag}")(node)
            except (ValueError, LookupError):
                raise self._refuse(node, f"{node.value[:40]!r} is not a valid {tag}") from None
        raise self._refuse(node, f"the tag {node.tag} is not allowed; a spec holds only plain data")

    def _mapping(self, node: MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag == _CORE + "merge":
                for base in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(base, MappingNode):
                        raise self._refuse(key, "`<<` merges mappings only")
                    merged = self.build(base, path, depth + 1) | merged
        own: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._refuse(key, "a key must be a name")
            if key.tag != _CORE + "merge":
                here, line = (*path, key.value), key.start_mark.line + 1
                if key.value in own:
                    self.problems.append(
                        (line, here, f"{key.value!r} is defined twice; first on line {own[key.value]}")
                    )
                own.setdefault(key.value, line)
                self._lines[here] = line
                merged[key.value] = self.build(value, here, depth + 1)
        return merged

    def _refuse(self, node: Node, cause: str) -> SpecError:
        return SpecError(f"{self._source}:{node.start_mark.line + 1}: {cause}")

"""YAML in and out. Only plain data is ever built, so no tag can make code run."""

import io
import json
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
from neurogrow.spec.slips import PASTED_BULLET, UNSPACED_COLON, about_bullet, about_colon
from neurogrow.text import count

_CORE = "tag:yaml.org,2002:"
_BLOCK_OUT_OF_LINE = re.compile(r"expected <block end>, but found '(<block \w+ start>|[?-])'")
_RUN_ON = "mapping values are not allowed here"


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
        line, cause = _explain(error, content)
        raise SpecError(f"{source}:{line + 1}: not valid YAML: {cause}") from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise SpecError(f"{source}: not YAML text in UTF-8 or UTF-16: {str(error).splitlines()[0]}") from None
    builder = _Builder(yaml, source)
    data = None if root is None else builder.build(root, ())
    return Document(data, source, builder.lines.items, builder.problems)


def _explain(error: MarkedYAMLError, content: bytes) -> tuple[int, str]:
    """The fault's line, counted from 0, and its cause."""
    line, column = error.problem_mark.line, error.problem_mark.column
    lines = [*content.decode(json.detect_encoding(content), "replace").splitlines(), ""][: line + 1]
    if r"'\t'" in error.problem:
        if not lines[-1][:column].strip():
            return line, "indent with spaces, not tabs"
        place = "before the comment" if lines[-1][column:].lstrip().startswith("#") else f"in column {column + 1}"
        return line, f"a tab stands {place}; use spaces"
    if "'`'" in error.problem:
        return line, "remove the ``` lines that were pasted with it"
    for number in range(max(len(lines) - 2, 0), len(lines)):  # the parser may stumble only on the next line
        if bullet := PASTED_BULLET.match(lines[number]):
            return number, about_bullet(bullet[1])
    written = [number for number in range(line) if lines[number].strip()[:1] not in ("", "#")]
    above = written[-1] if written else line
    if error.problem in (_RUN_ON, "could not find expected ':'"):
        for number in (error.context_mark.line,) if error.context_mark else (above, line):
            if pair := UNSPACED_COLON.match(lines[number].lstrip(" -")):
                return number, about_colon(pair[1])
    is_first_colon = ":" not in lines[-1][:column]
    continues_above = error.problem == _RUN_ON and is_first_colon and _indent(lines[-1]) > _indent(lines[above])
    if continues_above or (_BLOCK_OUT_OF_LINE.match(error.problem) and column == _indent(lines[-1])):
        spaces = count(_indent(lines[-1]), "space")
        return line, f"the indentation ({spaces}) does not fit the lines above; line up the keys or items of one block"
    opened = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return line, error.problem + opened


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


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


def _is_fraction_of(whole: Node, fraction: Node) -> bool:
    adjacent = isinstance(whole, ScalarNode) and whole.end_mark.index + 1 == fraction.start_mark.index
    return bool(adjacent and whole.value[-1:].isdecimal() and fraction.value[:1].isdecimal())


class _Builder:
    """Builds plain data from YAML nodes, noting each key's line. Keys are always text, as written."""

    def __init__(self, yaml: YAML, source: str) -> None:
        self._yaml, self._source = yaml, source
        self.lines: dict[KeyPath, int] = {(): 1}
        self._count = 0
        self.problems: list[tuple[int, KeyPath, str]] = []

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
            self.lines.update({(*path, n): item.start_mark.line + 1 for n, item in enumerate(node.value)})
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
        for key, value in self._as_meant(node, path):
            if not isinstance(key, ScalarNode):
                raise self._refuse(key, "a key must be a name")
            if key.tag != _CORE + "merge":
                here, line = (*path, key.value), key.start_mark.line + 1
                if key.value in own:
                    cause = f"{key.value!r} is defined twice; first on line {own[key.value]}"
                    self.problems.append((line, here, cause))
                own.setdefault(key.value, line)
                self.lines[here] = line
                merged[key.value] = self.build(value, here, depth + 1)
        return merged

    def _as_meant(self, node: MappingNode, path: KeyPath) -> list[tuple[Node, Node]]:
        """Its pairs, but for two slips that YAML reads as a key with no value: `{rain:0.1}` and `{bias: 0,5}`."""
        pairs: list[tuple[Node, Node]] = []
        for key, value in node.value:
            is_bare = all(isinstance(each, ScalarNode) and not each.style for each in (key, value)) and not value.value
            marks = key.start_mark, key.end_mark
            if is_bare and UNSPACED_COLON.search(key.value):
                name, text = key.value.split(":", 1)
                self.problems.append((key.start_mark.line + 1, (*path, name), about_colon(name)))
                tag = self._yaml.resolver.resolve(ScalarNode, text, (True, False))
                key, value = ScalarNode(_CORE + "str", name, *marks), ScalarNode(tag, text, *marks)
            elif is_bare and pairs and _is_fraction_of(whole := pairs[-1][1], key):  # as text, it gets its advice
                key, value = pairs.pop()[0], ScalarNode(_CORE + "str", f"{whole.value},{key.value}", *marks)
            pairs.append((key, value))
        return pairs

    def _refuse(self, node: Node, cause: str) -> SpecError:
        return SpecError(f"{self._source}:{node.start_mark.line + 1}: {cause}")

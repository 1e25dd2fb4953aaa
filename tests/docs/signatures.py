"""The rows of the reference page, read from the source, so that annotations appear as they were written."""

import ast
import inspect
import operator
import re
import textwrap

import neurogrow as ng
from neurogrow.toolkit import Component


def public_names(path):
    module = operator.attrgetter(path.partition(".")[2])(ng) if "." in path else ng
    members = inspect.getmembers(module, lambda value: inspect.isfunction(value) or inspect.isclass(value))
    own = [name for name, value in members if value.__module__ == module.__name__]
    rows = []
    for name in sorted(vars(module) if module is ng.toolkit else getattr(module, "__all__", own), key=str.lower):
        value = getattr(module, name)
        if name.startswith("_") or inspect.ismodule(value):
            continue
        if not getattr(value, "__module__", "").startswith("neurogrow") or not hasattr(value, "__name__"):
            rows.append([f"**`{name}`**", f"`{_value(value)}`"])
        elif inspect.isclass(value):
            rows += _class(name, value)
        else:
            rows.append([f"**`{name}`**`{_signature(_parsed(value))}`", _summary(value.__doc__)])
    return ["name", "what it is"], rows


def _class(name, cls):
    node = _parsed(cls)
    methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    arguments = _signature(methods["__init__"]).removesuffix(" -> None") if "__init__" in methods else ""
    if cls.__module__.startswith("neurogrow.estimators"):  # whose parameters are fields, and whose bases are private
        arguments = str(inspect.signature(cls)).removesuffix(" -> None").replace("'", "").replace(" = ", "=")
        inherited = [
            each for base in cls.__mro__ if base.__module__.startswith("neurogrow") for each in _parsed(base).body
        ]
        parameters = inspect.signature(cls).parameters
        node.body = [
            each for each in inherited if not (isinstance(each, ast.AnnAssign) and each.target.id in parameters)
        ]
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    bases = f", a `{ast.unparse(node.bases[0])}`" if node.bases else ""
    rows = [[f"**`{name}`**" + (f"`{arguments}`" if arguments else "") + bases, _summary(ast.get_docstring(node))]]
    for member, after in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
            about = after.value.value if isinstance(after, ast.Expr) else None
            if issubclass(cls, Component) and member.target.id in cls.model_fields:
                about = cls.model_fields[member.target.id].description
            rows.append([f"`.{member.target.id}: {ast.unparse(member.annotation)}`", _summary(about)])
        elif isinstance(member, ast.FunctionDef) and member is methods[member.name] and member.name[0] != "_":
            is_property = any("property" in ast.unparse(decorator) for decorator in member.decorator_list)
            form = f": {ast.unparse(member.returns)}" if is_property else _signature(member)
            rows.append([f"`.{member.name}{form}`", _summary(inspect.getdoc(getattr(cls, member.name)))])
    return rows


def _parsed(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _signature(function):
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))
    return f"({arguments})" + (f" -> {ast.unparse(function.returns)}" if function.returns else "")


def _summary(docstring):
    return re.split(r"(?<=\.) ", " ".join((docstring or "").split("\n\n")[0].split()))[0]


def _value(value):
    """A constant or a type alias, without the paths of modules."""
    if type(value).__name__ == "HookimplMarker":
        return "pluggy.HookimplMarker"
    if isinstance(value, frozenset):  # whose order changes from run to run
        return "{" + ", ".join(map(repr, sorted(value))) + "}"
    text = re.sub(r"numpy\.ndarray\[tuple\[[^]]*\], numpy\.dtype\[(.*?)\]\]", r"NDArray[\1]", repr(value))
    text = re.sub(r"^typing\.Annotated\[(.*), FieldInfo.*", r"\1", text)
    return re.sub(r"\b(?:[a-z_]\w*\.)+(?=\w)", "", text)

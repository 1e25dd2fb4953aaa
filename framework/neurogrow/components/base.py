"""What every component shares: strictly validated options and a name."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, SupportsIndex, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from neurogrow.components.plugin_files import PREFIX, blank_instance
from neurogrow.errors import NeurogrowError, PluginError

TaskKind: TypeAlias = Literal["classification", "multilabel", "regression", "clustering"]


class Strict(BaseModel):
    """An immutable model that refuses unknown keys, NaN, and values of another type."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


def listed(value: Any) -> Any:
    """Lets a spec give one value where a list is expected."""
    return value if isinstance(value, list) else [value]


class Record(Strict):
    """A part of a saved model."""

    def replace(self, **fields: Any) -> Self:
        """A checked copy with other fields. pydantic's own would keep what was cached from the old ones."""
        return self.model_validate({key: getattr(self, key) for key in self.model_fields_set} | fields)


class Tagged(Record):
    """One of several alternatives. The field `tag` says which, and is saved even where defaults are not."""

    tag: ClassVar[str] = "kind"

    @model_serializer(mode="wrap")
    def _with_tag(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {self.tag: getattr(self, self.tag)} | dump(self)


class Component(Strict):
    """Something that a plugin offers. Its fields are its options; its docstring is its help."""

    kind: ClassVar[str]
    """Its base class's word, such as "strategy"."""
    name: ClassVar[str]
    """What a spec calls it."""
    synonyms: ClassVar[tuple[str, ...]] = ()
    """What else people call it, or one of its options' values. A spec that uses one is told what to write."""

    @classmethod
    def written_for(cls, word: str, *, braced: bool = False) -> str:
        """How a spec asks for this component, with the option whose value the word is, if there is one."""
        options = [f"{key}: {word}" for key, field in cls.model_fields.items() if word in get_args(field.annotation)]
        name_key = "dataset" if cls.kind == "dataset" else "name"
        mapping = ", ".join([f"{name_key}: {cls.name}", *options[:1]])
        return f"{{{mapping}}}" if options or braced else cls.name

    @classmethod
    def summary(cls) -> str:
        """The first paragraph of the docstring, on one line."""
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        module = type(self).__module__
        if not module.startswith(PREFIX):
            return super().__reduce_ex__(protocol)
        path = Path(inspect.getfile(type(self))).resolve()
        return blank_instance, (path, module, type(self).__qualname__), self.__getstate__()

    def as_spec(self, *, defaults: bool = True) -> dict[str, Any]:
        """The mapping that selects this component, with these options, in a spec."""
        return {"name": self.name, **self.model_dump(mode="json", exclude_defaults=not defaults)}


@contextmanager
def blaming_plugins() -> Iterator[None]:
    """Turn an unexpected exception into a `PluginError` that names the innermost component or hook at work."""
    try:
        yield
    except (NeurogrowError, MemoryError, Warning):
        raise
    except Exception as error:
        within = ""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            module, place = frame.f_globals.get("__name__", ""), f"{frame.f_code.co_filename}:{line}"
            if module.startswith("neurogrow."):
                within = within or f", in its call of neurogrow ({place})"
            elif culprit := _owner(module, frame.f_code.co_qualname):
                raise PluginError(f"{culprit} failed at {place}{within}: {type(error).__name__}: {error}") from error
        raise


def _owner(module: str, function: str) -> str | None:
    """The hook or the component to which a function belongs, by its module and its qualified name."""
    if (hook := function.rpartition(".")[2]).startswith("neurogrow_"):
        return f"the hook {hook}"
    classes = Component.__subclasses__()
    for each in classes:
        classes += each.__subclasses__()
        if each.__module__ == module and function.startswith(f"{each.__qualname__}.") and hasattr(each, "kind"):
            return f"the {each.kind} {vars(each).get('name', each.__name__)!r}"
    return None

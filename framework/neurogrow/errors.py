"""The errors that bad input can cause. All descend from `NeurogrowError`."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from neurogrow.text import as_seen, difference


class NeurogrowError(ValueError):
    """A fault that the user can mend; the message says where, what and how."""


class SpecError(NeurogrowError):
    """A spec, a saved model or an option is not valid."""


class DataError(NeurogrowError):
    """A table cannot be read, or does not suit the model or the task."""


class NetworkError(NeurogrowError):
    """An edit would leave the network invalid. The network is unchanged."""


class PluginError(NeurogrowError):
    """A plugin cannot be loaded, clashes with another, or has failed."""


class TrainingError(NeurogrowError):
    """Training cannot start or has diverged."""


class OutputError(NeurogrowError):
    """A result cannot be written or drawn."""


class NeurogrowWarning(UserWarning):
    """Something that the user should know, but that does not stop the work."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def suggest(name: str, valid: Iterable[str], *, or_list: bool = True) -> str:
    """The tail of a message about an unknown name: the nearest valid one, `or_list` the choices."""
    names = list(islice(valid, 2000))
    seen = as_seen(name)
    if twin := next((known for known in names if known != name and as_seen(known) == seen), None):
        return f"; {difference(name, twin)}; did you mean {twin!r}?"
    folded = {known.casefold(): known for known in names}
    if nearest := get_close_matches(name.casefold()[:100], folded, n=1):
        return f"; did you mean {folded[nearest[0]]!r}?"
    return f"; choose from {listing(names, 20)}" if names and or_list else ""

"""Compiling row-by-row loops with numba, and running them uncompiled where that fails.

numba's cache watches only a kernel's own file, and trusts what it reads. So each kernel gets a cache folder that is
named by a digest of all the code and constants that it uses, and that holds a checksum of its own files.
"""

import hashlib
import inspect
import logging
import shutil
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, EnumType
from functools import cache, cached_property, partial, update_wrapper
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast, overload

import numpy as np

from neurogrow.errors import NeurogrowWarning, OutputError
from neurogrow.files import probe_folder_of, write_atomically

F = TypeVar("F", bound=Callable[..., Any])

FASTMATH = {"reassoc", "contract", "nsz", "arcp"}
SCALARS = (int, float, complex, str, bytes, Enum, np.generic, np.dtype, type(None))

_lock = threading.RLock()
_n_compiled = 0
"""How often numba has compiled. Asking a dispatcher for its signatures takes longer than a short kernel does."""


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, fastmath: bool) -> Callable[[F], F]: ...
def kernel(function: F | None = None, /, *, fastmath: bool = False) -> F | Callable[[F], F]:
    """Compile a function on its first call, cache the result on disk, and release the GIL while it runs.

    `fastmath` lets sums be reordered, and so vectorised; NaN and infinity keep their meaning.
    """
    if function is None:
        return cast("Callable[[F], F]", partial(kernel, fastmath=fastmath))
    return cast("F", Kernel(function, fastmath))


def subroutine(function: F) -> F:
    """A part of a `fastmath` kernel that Python never calls compiled. It compiles sooner than a kernel."""
    from numba.extending import register_jitable

    return cast("F", register_jitable(forceinline=True, fastmath=FASTMATH, error_model="numpy")(function))


class CompileError(Exception):
    """A kernel has no machine code, and has not run."""


class Kernel:
    """A function that runs compiled if it can. numba is imported on the first call."""

    def __init__(self, function: Callable[..., Any], fastmath: bool) -> None:
        update_wrapper(self, function)
        self._function, self._fastmath = function, fastmath
        self._dispatcher: Any = None
        self._folder: Path | None = None
        self._failed = False

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.compiled(*arguments, **keywords)
        except CompileError:
            with np.errstate(all="ignore"):
                return self._function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function, self._fastmath)

    def compiled(self, *arguments: Any, **keywords: Any) -> Any:
        """Run the machine code, or raise `CompileError`."""
        dispatcher, n_compiled = self._dispatcher or self._open(), _n_compiled
        try:
            result = dispatcher(*arguments, **keywords)
        except Exception as error:
            if not isinstance(error, OSError) and _has_code_for(dispatcher, arguments):
                raise
            if self._folder:  # the cache may be at fault, as on a full disk
                self._dispatcher, self._folder = self._jit(), None
                return self.compiled(*arguments, **keywords)
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            message = f"{self._function.__name__} runs uncompiled, and slowly, since numba failed: {cause}"
            warnings.warn(message, NeurogrowWarning, stacklevel=3)
            self._dispatcher, self._failed = None, True
            raise CompileError from error
        if self._folder and _n_compiled != n_compiled:
            _seal(self._folder)
        return result

    @cached_property
    def inlined(self) -> Any:
        """What other kernels call. Unless it were inlined, a first run and one from the cache could round apart."""
        return self._jit(forceinline=True)

    def _open(self) -> Any:
        numba = _numba()
        if self._failed or numba.config.DISABLE_JIT:
            raise CompileError
        with _lock:
            if self._dispatcher is None:
                usual = numba.config.CACHE_DIR
                self._folder = _cache_folder(self._function, self._fastmath)
                numba.config.CACHE_DIR = str(self._folder or usual)  # read only while a function is decorated
                try:
                    self._dispatcher = self._jit(cache=self._folder is not None)
                except Exception:
                    self._dispatcher, self._folder = self._jit(), None
                finally:
                    numba.config.CACHE_DIR = usual
            return self._dispatcher

    def _jit(self, **options: bool) -> Any:
        fastmath = FASTMATH if self._fastmath else False
        return _numba().njit(self._function, nogil=True, fastmath=fastmath, error_model="numpy", **options)


def _has_code_for(dispatcher: Any, arguments: tuple[Any, ...]) -> bool:
    with suppress(ValueError):  # numba has no type for one of them
        types = tuple(map(_numba().typeof, arguments))
        return any(signature[: len(types)] == types for signature in dispatcher.signatures)
    return False


@cache
def _numba() -> Any:
    """numba, set up to let kernels call one another and to say when it compiles."""
    import numba
    from numba.core import event
    from numba.extending import typeof_impl

    say = cache(lambda: logging.getLogger("neurogrow").info("Compiling the training loops; later runs reuse them."))

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            say()

        def on_end(self, _: object) -> None:
            global _n_compiled
            _n_compiled += 1

    event.register("numba:compile", Announcer())
    typeof_impl.register(Kernel, lambda called, _: numba.typeof(called.inlined))
    return numba


def _cache_folder(function: Any, fastmath: bool) -> Path | None:
    """A writable folder that is empty or undamaged; None if there is none, or if the function has no file."""
    source, numba = Path(function.__code__.co_filename), _numba()
    settings = [sys.version, numba.__version__, np.__version__, fastmath, Path(__file__).read_bytes()]
    digest = hashlib.sha256(repr([*settings, *_sources(function, set())]).encode()).hexdigest()[:20]
    for root in (numba.config.CACHE_DIR, source.parent / "__pycache__", "~/.cache") if source.is_file() else ():
        with suppress(OSError, RuntimeError):  # the latter if there is no home folder
            if root:
                folder = Path(root, "neurogrow", f"{function.__name__}-{digest}").expanduser()
                if folder.exists() and not _is_sealed(folder):
                    shutil.rmtree(folder)
                folder.mkdir(parents=True, exist_ok=True)
                probe_folder_of(folder / "checksum")  # numba's own probe can hang on Windows if it is refused
                return folder
    return None


def _checksum(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*/*")))).digest()


def _is_sealed(folder: Path) -> bool:
    return (folder / "checksum").exists() and (folder / "checksum").read_bytes() == _checksum(folder)


def _seal(folder: Path) -> None:
    with suppress(OSError, OutputError):  # the next run then compiles again
        if not _is_sealed(folder):
            write_atomically(folder / "checksum", _checksum(folder))


def _sources(value: Any, seen: set[object], names: tuple[str, ...] = ()) -> Iterator[object]:
    """All that numba would build into machine code from a value. Of a module, that is its attributes `names`."""
    parts: list[Any] = []
    if isinstance(value, SCALARS):
        yield value
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, tuple | EnumType):
        yield len(value), getattr(value, "_fields", None)
        parts = list(value)
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", None)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        parts = list(value.co_consts)
    elif isinstance(value, ModuleType) and (value, names) not in seen:
        seen.add((value, names))
        parts = [value.__name__] if value is np else [value.__name__, *map(vars(value).get, names)]
    elif inspect.isfunction(function := inspect.unwrap(value)) and function not in seen:
        seen.add(function)
        names = tuple(_names(function.__code__))
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        yield function.__module__, getattr(value, "_fastmath", None)
        parts = [function.__code__, function.__defaults__, *cells, *map(function.__globals__.get, names)]
    else:
        yield getattr(value, "__name__", None)
    for part in parts:
        yield from _sources(part, seen, names)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)

"""Compiling row-by-row loops with numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast, overload

F = TypeVar("F", bound=Callable[..., Any])

FASTMATH = {"reassoc", "contract", "nsz", "arcp"}
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, fastmath: bool) -> Callable[[F], F]: ...
def kernel(function: F | None = None, /, *, fastmath: bool = False) -> F | Callable[[F], F]:
    """Compile a function on its first call, cache the result on disk, and release the GIL while it runs.

    This imports numba, so keep kernels in a module that the plugin imports only when it trains.
    `fastmath` lets sums be reordered, and so vectorised; NaN and infinity keep their meaning.
    """
    if function is None:
        return cast("Callable[[F], F]", partial(kernel, fastmath=fastmath))
    import numba

    from neurogrow.kernel_cache import KernelCache

    _announce_compiling()
    flags = FASTMATH if fastmath else False
    compiled = numba.njit(function, nogil=True, fastmath=flags, **OPTIONS)
    with suppress(RuntimeError):  # there is no writable folder for the cache
        compiled._cache = KernelCache(function)
    return cast("F", compiled)


def subroutine(function: F) -> F:
    """A part of a `fastmath` kernel. It counts no references, so it can neither make an array nor give its kernel one.

    It is always inlined. Otherwise the process that compiled it would call another copy than those that load the
    cache, and round differently.
    """
    from numba.core.compiler import Compiler
    from numba.extending import register_jitable

    class Unoptimised(Compiler):  # type: ignore[misc]
        """The kernel is optimised whole. numba would also optimise each part, and again within each of its callers."""

        def define_pipelines(self) -> Any:
            self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
            self.state.library._optimize_final_module = lambda: None
            return super().define_pipelines()

    options = {"forceinline": True, "_nrt": False, "no_rewrites": True, "pipeline_class": Unoptimised}
    return cast("F", register_jitable(fastmath=FASTMATH, **options, **OPTIONS)(function))


@cache
def _announce_compiling() -> None:
    from numba.core import event

    say = cache(lambda: logging.getLogger("neurogrow").info("Compiling the training loops; later runs reuse them."))

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            say()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())

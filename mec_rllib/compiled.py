"""How kernels are compiled and spread over cores."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import cast, overload

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Python never calls a piece, and the wrappers that would let it take longer to compile than the piece.
_PIECE = {"forceinline": True, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _QuickCache(FunctionCache):
    """Before it loads anything, Numba's own imports the whole compiler and SciPy: a third of a short command's time.

    Loaded code needs only the runtime, as long as it hashes nothing and calls no BLAS.
    """

    def load_overload(self, signature: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        loaded = None
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(signature, target_context)
        if loaded is None:
            logging.getLogger(__name__).info("%s", self._py_func.__name__.strip("_").replace("_", " "))
        return loaded


def kernel[Function: Callable](function: Function) -> Function:
    """Compile once per installation, and release the GIL so that threads run side by side."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write to, so each process compiles
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def inlined[Function: Callable](function: Function) -> Function:
    """A piece of a kernel. Inlining lets LLVM keep its tuples in registers and vectorise the caller."""
    return cast(Function, numba.njit(**_PIECE)(function))


@overload
def lean[Function: Callable](function: Function, /) -> Function: ...
@overload
def lean[Function: Callable](*, inline: bool = True, reorder: bool = False) -> Callable[[Function], Function]: ...
def lean(function: Callable | None = None, /, *, inline: bool = True, reorder: bool = False) -> Callable:
    """As `inlined`, for a piece that makes no array. Numba then counts no references, which in a step that is handed
    dozens of arrays would take longer than the step.

    A long piece with many callers compiles sooner if it is not inlined. With `reorder`, sums may go in any order.
    """
    options = _PIECE | {"forceinline": inline, "fastmath": {"reassoc", "contract"} if reorder else False}
    decorate = numba.njit(**options, _nrt=False)
    return decorate(function) if function else decorate


_clock_gettime = numba.types.ExternalFunction("clock_gettime", numba.int32(numba.int32, numba.uintp))
_MONOTONIC = time.CLOCK_MONOTONIC


@lean
def clock_ns(timespec: np.ndarray) -> int:
    """Inside a kernel. `timespec` is room for two 64-bit integers."""
    _clock_gettime(_MONOTONIC, timespec.ctypes.data)
    return timespec[0] * 1_000_000_000 + timespec[1]


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threaded_map[Item, Output](function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(core_count()) as pool:
        return list(pool.map(function, items))


def in_parts(count: int, threads: int) -> list[tuple[int, int]]:
    """The first and the end of each thread's share of `count` items."""
    threads = min(core_count(), threads)
    return list(pairwise(count * part // threads for part in range(threads + 1)))

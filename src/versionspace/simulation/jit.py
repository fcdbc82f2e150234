"""The one way in which kernels are compiled: by Numba, cached on disk where that is possible."""

import ast
import functools
import hashlib
import inspect
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import DTypeLike, NDArray

from versionspace import progress

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


@overload
def jit(function: Kernel, /) -> Kernel: ...


@overload
def jit(**options: Any) -> Callable[[Kernel], Kernel]: ...


def jit(function: Any = None, /, *, inner: bool = False, **options: Any) -> Any:
    """Compile on first call. Write ``@jit``, or ``@jit(fastmath=True)`` with Numba's options.

    Division follows NumPy, since Python's test for zero keeps a loop from being vectorised.
    The GIL is released, so that a cluster worker still answers its scheduler during a long call.
    An ``inner`` function is for other kernels alone. It compiles sooner, since it has no entry for
    Python, no cache file of its own, and no further version for each literal that it is passed.
    """
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, **options}

    def decorate(kernel: Kernel) -> Kernel:
        if inner:
            return register_jitable(**options)(kernel)
        compiled = numba.njit(**options)(kernel)
        # No folder can be written, the source is missing, or Numba's private classes have changed.
        # The kernel is then compiled in each process, which is slow and never stale.
        with suppress(Exception):
            compiled._cache = _cache_of(kernel)
            _announcer.cached.add(kernel)
        _announcer.kernels.add(kernel)
        return cast(Kernel, compiled)

    return decorate if function is None else decorate(function)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line, so that no vector of a kernel straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, dtype=np.uint8)
    return buffer[-buffer.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _cache_of(kernel: Callable[..., Any]) -> Any:
    """Numba's cache watches only the kernel's own file, yet holds the callees and constants of
    other files. This one watches those too."""
    from numba.core import caching

    cache = cast(Any, caching).FunctionCache(kernel)
    index = cache._cache_file
    index._source_stamp = (index._source_stamp, _digest_with_imports(kernel.__module__))
    load, save = cache.load_overload, cache.save_overload

    # A full disk or an unreadable cache file costs a compilation, never the result.
    def load_if_sound(*arguments: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return load(*arguments)
        with suppress(OSError):
            cache.flush()
        return None

    def save_if_possible(*arguments: Any) -> None:
        with suppress(Exception):
            save(*arguments)

    cache.load_overload, cache.save_overload = load_if_sound, save_if_possible
    return cache


@functools.cache
def _digest_with_imports(module: str) -> str:
    """A hash of a module's source, and of all that it imports from its own package."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = Path(inspect.getfile(sys.modules[name])).read_text(encoding="utf-8")
            package = module.partition(".")[0]
            named = _imported(sources[name])
            waiting += [n for n in named if n.partition(".")[0] == package and n in sys.modules]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def _imported(source: str) -> Iterator[str]:
    """The modules, and names that may be modules, which a kernel of this source could see."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            if not hasattr(sys.modules.get(node.module or ""), "__path__"):
                yield node.module or ""


class _Announcer(event.Listener):
    """Tells the user, once in a process, why the first trial is slow."""

    def __init__(self) -> None:
        self.kernels: set[Callable[..., Any]] = set()
        self.cached: set[Callable[..., Any]] = set()
        self._has_spoken = False

    def on_start(self, compilation: Any) -> None:
        kernel = getattr(compilation.data["dispatcher"], "py_func", None)
        if kernel in self.kernels and not self._has_spoken:
            self._has_spoken = True
            later = (
                "Later runs reuse them."
                if kernel in self.cached
                else "They cannot be saved: set NUMBA_CACHE_DIR to a folder that can be written."
            )
            progress.notice(f"Compiling this simulation's kernels, for some seconds. {later}")

    def on_end(self, compilation: Any) -> None:
        """Numba asks for both methods."""


_announcer = _Announcer()
event.register("numba:compile", _announcer)

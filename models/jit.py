"""Compile kernels with numba, and keep the machine code between runs."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from platformdirs import user_cache_path


def _cache_folder() -> Path | None:
    # numba notices a change in a kernel's own file but not in the helpers and constants that it imports,
    # so the folder is named after the whole package.
    digest = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("postwarden") / "kernels") / f"{digest:08x}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


# Loops may be vectorised, but sums are never reordered: a post's scores don't depend on its place in a batch.
_ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"nnan", "nsz", "contract"}}
_FOR_KERNELS = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_ARITHMETIC}
_CACHE = _cache_folder()
if _CACHE:
    numba.config.CACHE_DIR = str(_CACHE)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    has_grown = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own readies the whole compiler, which is half of a start. Machine code needs only the runtime."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # A power cut can leave a file empty or cut short, which fails in many ways.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk, say. It only makes the next start slow.
            super().save_overload(signature, compiled)
            _QuickCache.has_grown = True


def has_stored_kernels() -> bool:
    """Whether this process has compiled any that the next one need not."""
    return _QuickCache.has_grown


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so heartbeats go on meanwhile."""
    compiled = numba.njit(nogil=True, **_ARITHMETIC)(function)
    if _CACHE:
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It can't allocate, and so skips reference counting."""
    return cast(Function, numba.njit(forceinline=True, **_FOR_KERNELS)(function))


def allocator[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that makes an array. Python may call it too, and then runs it as it is written."""
    return cast(Function, register_jitable(**_FOR_KERNELS | {"_nrt": True})(function))


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is too long to copy into each caller: that would take half a minute to compile."""
    return cast(Function, numba.njit(**_FOR_KERNELS)(function))

"""Compile kernels with numba, and keep the machine code between runs."""

import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, UserProvidedCacheLocator
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from platformdirs import user_cache_path

from postwarden.models.cpu_levels import LEVELS

log = logging.getLogger(__name__)

# Loops may be vectorised, but sums are never reordered: a post's scores don't depend on its place in a batch.
_ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"nnan", "nsz", "contract"}}
_FOR_KERNELS = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_ARITHMETIC}

# numba notices a change in a kernel's own file but not in the helpers and constants that it imports,
# so a cache's folder is named after the whole package.
_DIGEST = f"{zlib.crc32(b''.join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob('*.py')))):08x}"
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("postwarden") / "kernels") / _DIGEST

KERNELS: list[Any] = []  # numba's dispatcher for each kernel that has been imported.


def _adopt_precompiled() -> Path | None:
    """Aim numba at the fastest level that has precompiled kernels and runs here, and return their folder."""
    if numba.config.CPU_NAME is None and numba.config.CPU_FEATURES is None:
        for level in LEVELS:
            if os.access(level.folder / _DIGEST, os.R_OK) and level.runs_here():
                numba.config.CPU_NAME, numba.config.CPU_FEATURES = level.llvm_cpu, level.llvm_features
                return level.folder / _DIGEST
    return None


_PRECOMPILED = _adopt_precompiled()  # Before the first decorator, at which numba settles on its target.


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Files a kernel under its module's name. numba's own locators refuse a folder that can't be written."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> _Locator:
        locator = cls(function, file)
        locator._cache_path = str(_CACHE / function.__module__)
        return locator


class _CacheImpl(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl
    has_grown = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own readies the whole compiler, which is half of a start. Machine code needs only the runtime."""
        rtsys.initialize(context)
        compiled = self._load_precompiled(signature, context) or self._load_cached(signature, context)
        if not compiled:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full or read-only disk, say. It only makes the next start slow.
            super().save_overload(signature, compiled)
            _KernelCache.has_grown = True

    def _load_precompiled(self, signature: Any, context: Any) -> Any:
        if not _PRECOMPILED:
            return None
        folder, stamp = _PRECOMPILED / self._py_func.__module__, self._impl.locator.get_source_stamp()
        files = IndexDataCacheFile(folder, self._impl.filename_base, stamp)
        stored = files.load(self._index_key(signature, context.codegen()))
        return stored and self._impl.rebuild(context, stored)

    def _load_cached(self, signature: Any, context: Any) -> Any:
        try:
            return self._load_overload(signature, context)
        except Exception:  # A power cut can leave a file empty or cut short, which fails in many ways.
            with suppress(OSError):
                self.flush()
            return None


@cache
def _announce_compiling() -> None:
    log.info("Compiling kernels for this CPU, which can take a minute on a first start")


def has_stored_kernels() -> bool:
    """Whether this process has compiled any that the next one need not."""
    return _KernelCache.has_grown


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so heartbeats go on meanwhile."""
    compiled = numba.njit(nogil=True, **_ARITHMETIC)(function)
    compiled._cache = _KernelCache(function)
    KERNELS.append(compiled)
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

"""Compile the kernels for other processors than this one, and store them in the installation."""

import logging
import os
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from multiprocessing import get_context
from typing import Any

from postwarden.models.cpu_levels import LEVELS, PRECOMPILED, CpuLevel
from postwarden.models.errors import SettingError

log = logging.getLogger(__name__)

type Signatures = list[tuple[str, str, Any]]  # A kernel's module, its name, and its arguments' types.


def precompile(names: Collection[str]) -> None:
    """Compile for the levels that are named, or for all of them if none is."""
    if not set(names) <= {level.name for level in LEVELS}:
        raise SettingError(f"--level must be one of {', '.join(level.name for level in LEVELS)}")
    levels = [level for level in LEVELS if level.name in names or not names]
    for level in levels:
        level.folder.mkdir(parents=True, exist_ok=True)
    # This CPU may be unable to run a level's code. So its own kernels show the types, and a level's are never called.
    signatures = _signatures_in_use()
    log.info(
        "Compiling kernels for %s, which takes about a minute of CPU each", ", ".join(each.name for each in levels)
    )
    with ExitStack() as stack:
        # A process each, as numba has one target for as long as it is loaded.
        pools = [ProcessPoolExecutor(1, get_context("spawn"), _aim_at, (level,)) for level in levels]
        for job in [stack.enter_context(pool).submit(_compile, signatures) for pool in pools]:
            job.result()
    log.info("Stored them in %s", PRECOMPILED)


def _signatures_in_use() -> Signatures:
    # Not at the top, or a level's process would load numba before it is aimed.
    from postwarden.models.jit import KERNELS
    from postwarden.worker.warm_up import call_every_kernel

    call_every_kernel()
    return [(kernel.__module__, kernel.__name__, types) for kernel in KERNELS for types in kernel.signatures]


def _aim_at(level: CpuLevel) -> None:
    os.environ.update(
        NUMBA_CPU_NAME=level.llvm_cpu, NUMBA_CPU_FEATURES=level.llvm_features, NUMBA_CACHE_DIR=str(level.folder)
    )


def _compile(signatures: Signatures) -> None:
    for module, name, types in signatures:
        getattr(import_module(module), name).compile(types)

"""Shed the compiler after a first start. It keeps over 250 MB for good, and every new container has a first start."""

import asyncio
import os
import sys

from postwarden.models.jit import has_stored_kernels
from postwarden.worker.settings import Settings

_HAS_STARTED_AGAIN = "_POSTWARDEN_HAS_STARTED_AGAIN"


async def start_again_if_compiled(settings: Settings) -> None:
    """As the same process, which then loads its kernels from the cache. Call it before any record is fetched."""
    policy_is_a_pipe = settings.policy and not settings.policy.is_file()  # It would be empty the second time.
    if has_stored_kernels() and _HAS_STARTED_AGAIN not in os.environ and not policy_is_a_pipe:
        await asyncio.sleep(0.1)  # So that a stop signal which came meanwhile is heeded, and not lost.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_HAS_STARTED_AGAIN: "1"})

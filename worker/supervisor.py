"""Run several workers of one group on this host, and stop them together."""

import asyncio
import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial

from models.errors import PostwardenError, SettingError
from worker.settings import Settings
from worker.signals import on_stop_signal, signal_on_parents_death

_SECONDS_A_LOOK = 0.1


async def run_workers(settings: Settings) -> None:
    """When one ends, all do: whatever restarts this command then restores the whole set."""
    stop, workers = asyncio.Event(), list[subprocess.Popen[bytes]]()
    on_stop_signal(stop.set)
    try:
        workers.extend(_start(settings, number) for number in range(settings.processes))
        while not stop.is_set() and all(worker.poll() is None for worker in workers):
            await asyncio.sleep(_SECONDS_A_LOOK)
    finally:
        had_ended = [worker.poll() is not None for worker in workers]
        for worker in workers:
            worker.terminate()
        statuses = [worker.wait() for worker in workers]  # Each keeps its own deadline for a clean stop.
    for number, (status, ended_itself) in enumerate(zip(statuses, had_ended, strict=True), start=1):
        # One that is still starting has no handler for our signal yet, and nothing to finish.
        if (ended_itself and not stop.is_set()) or (stop.is_set() and status not in (0, -signal.SIGTERM)):
            error = SettingError if status == SettingError.exit_status else PostwardenError
            cause = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            raise error(f"worker {number} of {len(workers)} {cause}, and all have stopped: see the log above")


def _start(settings: Settings, number: int) -> subprocess.Popen[bytes]:
    """A new interpreter, as CUDA can't be used after a fork. `-P` keeps the current folder's packages out of it."""
    own = replace(settings, processes=1, metrics_port=settings.metrics_port and settings.metrics_port + number)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "postwarden", "run"],
        env=os.environ | own.as_variables(),
        start_new_session=True,  # So that Ctrl-C reaches only us.
        preexec_fn=partial(signal_on_parents_death, signal.SIGTERM),
    )

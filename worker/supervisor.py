"""Run several workers of one group on this host, and stop them together."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.worker.settings import Settings
from postwarden.worker.signals import on_stop_signal, signal_on_parents_death

_SECONDS_A_LOOK = 0.1
_SECONDS_TO_STOP = 28  # Over a worker's own deadline, and under the 30 that Kubernetes allows.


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
        deadline = time.monotonic() + _SECONDS_TO_STOP
        statuses = [_status(worker, deadline) for worker in workers]
    for number, (status, ended_itself) in enumerate(zip(statuses, had_ended, strict=True), start=1):
        # One that is still starting has no handler for our signal yet, and nothing to finish.
        if (ended_itself and not stop.is_set()) or (stop.is_set() and status not in (0, -signal.SIGTERM)):
            error = SettingError if status == SettingError.exit_status else PostwardenError
            cause = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            raise error(f"worker {number} of {len(workers)} {cause}, and all have stopped: see the log above")


def _status(worker: subprocess.Popen[bytes], deadline: float) -> int:
    with suppress(subprocess.TimeoutExpired):
        return worker.wait(max(deadline - time.monotonic(), 0))
    worker.kill()
    return worker.wait()


def _start(settings: Settings, number: int) -> subprocess.Popen[bytes]:
    """A new interpreter, as CUDA can't be used after a fork. `-P` keeps the current folder's packages out of it."""
    port, partitions = settings.metrics_port, max(settings.partitions, settings.processes)  # Or some would be idle.
    own = replace(settings, processes=1, partitions=partitions, metrics_port=port and port + number)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "postwarden", "run"],
        env=os.environ | own.as_variables(),
        start_new_session=True,  # So that Ctrl-C reaches only us.
        preexec_fn=partial(signal_on_parents_death, signal.SIGTERM),
    )

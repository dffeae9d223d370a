"""Child processes that never outlive us."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from postwarden.models.errors import PostwardenError
from postwarden.worker.signals import signal_on_parents_death

_SECONDS_TO_STOP = 20


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def check_alive(self) -> None:
        if (status := self.process.poll()) is not None:
            # The log may be in a folder that is about to be removed, so quote it.
            lines = [line for line in self.log.read_text(errors="replace").splitlines() if line[:1].strip()]
            errors = [line for line in lines if "ERROR" in line or "Exception" in line]
            raise PostwardenError(
                f"{self.name} ended with status {status}; its log says: {(errors or lines or ['nothing'])[-1]}"
            )


@contextmanager
def running(name: str, command: list[str], folder: Path, environment: dict[str, str] | None = None) -> Iterator[Child]:
    """Run a command in a folder, with its log there."""
    log = folder / f"{name.lower()}.log"
    with log.open("wb") as output:
        # In its own session, so that Ctrl-C reaches only us and we stop things in order.
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=partial(signal_on_parents_death, signal.SIGKILL),
        )
    try:
        yield Child(name, process, log)
    finally:
        try:
            process.terminate()
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.kill()
            process.wait()


def interrupt_on_termination() -> None:
    """Make SIGTERM and a closed terminal unwind as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

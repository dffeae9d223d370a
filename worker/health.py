"""What the probes answer. The service tells it how things stand, and the metrics server's threads ask."""

import time


class Health:
    """A watchdog: a service that is stuck in any way, even with its event loop blocked, stops reporting progress."""

    def __init__(self, stall_timeout: float) -> None:
        self._stall_timeout = stall_timeout
        self._last_progress: float | None = None  # Loading and warming up may take as long as they need.
        self._last_try = 0.0
        self.why_unready: str | None = "starting"

    def ready(self) -> None:
        """Warmed up and in the group, with or without partitions."""
        self.why_unready = None
        if self._last_progress is None:
            self.progressed()

    def unready(self, cause: str) -> None:
        self.why_unready = cause

    def progressed(self) -> None:
        """Call when a batch is done, and every second or so while there is known to be nothing to do."""
        self._last_progress = time.monotonic()

    def tried(self) -> None:
        """Call while waiting on something else. A restart would not help."""
        self._last_try = time.monotonic()

    @property
    def why_hung(self) -> str | None:
        return self.why_unhealthy if time.monotonic() - self._last_try > self._stall_timeout else None

    @property
    def why_unhealthy(self) -> str | None:
        stalled = 0 if self._last_progress is None else time.monotonic() - self._last_progress
        if stalled <= self._stall_timeout:
            return None
        return f"no progress for {stalled:.0f} seconds" + (f": {self.why_unready}" if self.why_unready else "")

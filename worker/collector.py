"""Tune the garbage collector for a process that works in batches."""

import atexit
import gc


def collect_rarely() -> None:
    """Call once started. A batch's thousands of short-lived objects should not set off sweeps of the rest."""
    gc.freeze()
    atexit.register(gc.unfreeze)  # Or some extension modules report their frozen objects as leaks.
    gc.set_threshold(100_000)

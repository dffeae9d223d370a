"""Tune the garbage collector for a process that works in batches."""

import gc


def collect_rarely() -> None:
    """Call once started. A batch's thousands of short-lived objects should not set off sweeps of the rest."""
    gc.freeze()
    gc.set_threshold(100_000)

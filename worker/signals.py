"""How a service is asked to stop, and made to."""

import asyncio
import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def on_stop_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, action)


def exit_in(seconds: float) -> None:
    """With status 1, unless the process has ended by then."""
    timer = threading.Timer(seconds, os._exit, [1])
    timer.daemon = True
    timer.start()


def signal_on_parents_death(number: int) -> None:
    """Call it in a new child. It covers kill -9, where no cleanup of the parent's runs."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)

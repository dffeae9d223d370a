"""How a service is asked to stop, and made to."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable


def on_stop_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, action)


def exit_in(seconds: float) -> None:
    """With status 1, unless the process has ended by then."""
    timer = threading.Timer(seconds, os._exit, [1])
    timer.daemon = True
    timer.start()

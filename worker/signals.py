"""How a service is asked to stop."""

import asyncio
import signal
from collections.abc import Callable


def on_stop_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, action)

"""Logs go to standard error, as JSON unless it is a terminal, and never hold a post's text."""

import json
import logging
import os
import threading
from datetime import UTC, datetime

_SECONDS_BETWEEN_REPEATS = 30


class _Unrepeated(logging.Filter):
    """While a broker is down, its client logs each retry, many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last_logged: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "asyncio" and _is_about_a_client(record):
            return False
        if not record.name.startswith("aiokafka"):
            return True
        place = (record.pathname, record.lineno)
        if is_due := record.created - self._last_logged.get(place, 0) > _SECONDS_BETWEEN_REPEATS:
            self._last_logged[place] = record.created
        return is_due


def _is_about_a_client(record: logging.LogRecord) -> bool:
    """A client that is thrown away leaves failures that nobody awaits. The worker has given their cause."""
    error = record.exc_info[0] if record.exc_info else None
    return error is not None and error.__module__ in ("aiokafka.errors", "postwarden.models.errors")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # An exception's message could quote a post, and asyncio puts one in its later lines. Its type can't.
        message = record.getMessage().partition("\n")[0]
        if record.exc_info and record.exc_info[0]:
            message += f" ({record.exc_info[0].__name__})"
        time = datetime.fromtimestamp(record.created, UTC)
        if os.isatty(2):
            return f"{time.astimezone():%Y-%m-%d %H:%M:%S} {record.levelname} {message}"
        fields = {"level": record.levelname, "logger": record.name, "message": message}
        return json.dumps({"time": time.isoformat(timespec="milliseconds"), **fields})


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Unrepeated())
    handler.setFormatter(_OneLine())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("postwarden").setLevel(logging.INFO)
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def log_kafka_errors() -> None:
    """Call once connected: before that they would only repeat the error that the command reports."""
    # Not at once, as a new cluster's first answer is that it has no group coordinator yet.
    timer = threading.Timer(5, logging.getLogger("aiokafka").setLevel, [logging.ERROR])
    timer.daemon = True
    timer.start()

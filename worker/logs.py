"""Logs go to standard error, and never hold a post's text."""

import logging
import threading

_SECONDS_BETWEEN_REPEATS = 30


class _Unrepeated(logging.Filter):
    """While a broker is down, its client logs each retry, many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last_logged: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = (record.pathname, record.lineno)
        if is_due := record.created - self._last_logged.get(place, 0) > _SECONDS_BETWEEN_REPEATS:
            self._last_logged[place] = record.created
        return is_due


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Unrepeated())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=[handler])
    for package in ("postwarden", "worker", "training"):
        logging.getLogger(package).setLevel(logging.INFO)
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def log_kafka_errors() -> None:
    """Call once connected: before that they would only repeat the error that the command reports."""
    # Not at once, as a new cluster's first answer is that it has no group coordinator yet.
    timer = threading.Timer(5, logging.getLogger("aiokafka").setLevel, [logging.ERROR])
    timer.daemon = True
    timer.start()

"""Report Redis going down and coming back: in the metrics always, and in the log once each time."""

import logging

from worker.metrics import REDIS_FAILURES, REDIS_UP

log = logging.getLogger(__name__)


class RedisHealth:
    def __init__(self, meanwhile: str) -> None:
        self._meanwhile, self._is_down = meanwhile, False

    def answered(self) -> None:
        if self._is_down:
            log.info("Redis is back")
        self._is_down = False
        REDIS_UP.set(1)

    def failed(self, error: Exception) -> None:
        if not self._is_down:
            log.warning("Redis failed with %s: %s", type(error).__name__, self._meanwhile)
        self._is_down = True
        REDIS_UP.set(0)
        REDIS_FAILURES.inc()

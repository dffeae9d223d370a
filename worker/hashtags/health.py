"""Report Redis going down and coming back: in the metrics always, and in the log once for each cause."""

import logging

from postwarden.worker.hashtags.connection import explain
from postwarden.worker.metrics import REDIS_FAILURES, REDIS_UP

log = logging.getLogger(__name__)


class RedisHealth:
    def __init__(self, meanwhile: str) -> None:
        self._meanwhile = meanwhile
        self._causes: set[str] = set()  # Of this outage.

    def answered(self) -> None:
        if self._causes:
            log.info("Redis is back")
        self._causes.clear()
        REDIS_UP.set(1)

    def failed(self, error: Exception) -> None:
        if (cause := explain(error)) not in self._causes:
            log.warning("Redis failed, so %s. The cause: %s", self._meanwhile, cause)
        self._causes.add(cause)
        REDIS_UP.set(0)
        REDIS_FAILURES.inc()

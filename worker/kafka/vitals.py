"""Tell an idle worker from a stuck one, and report an outage in the probes, the metrics and the log."""

import logging
import time

from aiokafka import TopicPartition

from postwarden.models.errors import PostwardenError
from postwarden.worker.health import Health
from postwarden.worker.kafka.consumer import SECONDS_TO_REBALANCE
from postwarden.worker.kafka.lag import LagWatch
from postwarden.worker.metrics import KAFKA_FAILURES, KAFKA_UP, PARTITIONS, REBALANCES
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

_MOST_SECONDS_TO_BACK_OFF = 15


class Vitals:
    """Outlives the clients."""

    def __init__(self, settings: Settings, health: Health) -> None:
        self._settings, self._health, self._lag = settings, health, LagWatch(settings)
        self._failures = 0  # In a row.
        self._quiet_since = time.monotonic()
        self.has_joined = False
        # Longer than a leader's election. aiokafka itself never gives up.
        self.patience = 3 * settings.session_timeout

    def holding(self, partitions: set[TopicPartition] | None) -> None:
        PARTITIONS.set(len(partitions or ()))
        self.expect_records()
        if partitions is not None:  # Until then the old ones' lag is shown, or a stuck rebalance would hide it.
            self._lag.follow(partitions)
            self.has_joined = True
            REBALANCES.inc()
            if not self._failures:
                self._working()
            log.info("Assigned partitions %s", sorted(partition.partition for partition in partitions))

    def expect_records(self) -> None:
        """From now: the time until now was not Kafka's fault."""
        self._quiet_since = time.monotonic()

    def progressed(self) -> None:
        if self._failures:
            log.info("Working again")
        self._failures = 0
        self._working()
        self.expect_records()

    def found_nothing(self, is_member: bool) -> None:
        """Raises if that has gone on for too long, and is not for want of records."""
        self._health.tried()
        if self._lag.is_zero and is_member:
            self.progressed()
        elif self._lag.is_zero and not self._failures:  # In a rebalance, which has its own limit below.
            self._health.progressed()
        is_joining = not is_member and (self._lag.has_answer or not self.has_joined)
        waited = time.monotonic() - self._quiet_since
        if is_joining and waited > self.patience and not self._failures:
            self._health.unready("waiting for the group to rebalance")
        if waited <= self.patience + is_joining * SECONDS_TO_REBALANCE:
            return
        kafka = f"Kafka at {self._settings.brokers}"
        if is_joining:
            raise PostwardenError(f"{kafka} has not let this worker into its group: see the broker's log")
        if self._lag.has_answer:
            raise PostwardenError(f"{kafka} has sent none of the records that wait: see the broker's log")
        raise PostwardenError(
            f"{kafka} has not answered about topic {self._settings.input_topic} for {self.patience} seconds: "
            "check the brokers, the network, and that the topic is still there"
        )

    def failed(self, cause: str) -> float:
        """Return how long to back off for. The lag that is shown stays that of the partitions last held."""
        seconds: float = min(2**self._failures, _MOST_SECONDS_TO_BACK_OFF)
        self._failures += 1
        self._health.unready(cause)
        self._health.tried()
        KAFKA_UP.set(0)
        KAFKA_FAILURES.inc()
        PARTITIONS.set(0)
        log.warning("Trying again in %d s, from the committed offsets. Cause: %s", seconds, cause)
        return seconds

    def _working(self) -> None:
        self._health.ready()
        self._health.progressed()
        KAFKA_UP.set(1)

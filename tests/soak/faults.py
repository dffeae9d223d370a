"""Each kind of fault. One replica lives through them all, so that its memory can be watched."""

import random
import signal
import time

from tests.integration.faults import REFUSING, Replica
from tests.integration.harness import wait_until
from tests.soak.stream import OUTPUT_LIMIT

_PAST_THE_SESSION = 15  # Seconds. The workers run with their default settings.


class Faults:
    """Each is given `load`, which feeds the stream and returns at a random moment of the work."""

    def __init__(self, topics, broker, long_outage):
        self._topics, self._broker, self._long_outage = topics, broker, long_outage
        self.survivor = Replica(topics)

    def kill_9(self, load):
        other = self._joined()
        load()
        other.process.kill()

    def one_three_one(self, load):
        others = [Replica(self._topics, wait=False) for _ in range(2)]
        load(0.5)
        wait_until(lambda: self.survivor.metric("assigned_partitions") == 2)
        load(0.5)
        assert [other.stop() for other in others] == [0, 0]

    def frozen_worker(self, load):
        other = self._joined()
        load()
        self.survivor.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: other.metric("assigned_partitions") == 6)
        time.sleep(random.uniform(0, 2))
        self.survivor.process.send_signal(signal.SIGCONT)
        assert other.stop() == 0

    def slow_batch(self, load):
        with self.survivor.holding_a_batch(load):
            time.sleep(_PAST_THE_SESSION)

    def broken_model(self, load):
        other = self._joined()
        load(0.5)
        other.broken.touch()
        load(0.5)
        assert other.process.wait(60) == 1

    def broker_restart(self, load):
        load()
        with self._broker.away(self._topics):
            pass

    def broker_crash(self, load):
        load()
        with self._broker.away(self._topics, crash=True):
            pass

    def long_outage(self, load):
        load()
        with self._broker.away(self._topics, crash=True):
            time.sleep(self._long_outage)

    def output_refuses(self, load):
        self._misconfigured(load, self._topics.output, REFUSING | {"max_message_bytes": OUTPUT_LIMIT})

    def dead_letters_refused(self, load):
        self._misconfigured(load, self._topics.dead, {"max_message_bytes": 1000})

    def size_limit_lowered(self, load):
        self._misconfigured(load, self._topics.output, {"max_message_bytes": 300})

    def _misconfigured(self, load, topic, configs):
        failures = self.survivor.metric("kafka_failures_total")
        load(0.4)
        self._topics.configure(topic, **configs)
        load(0.6)
        wait_until(lambda: self.survivor.metric("kafka_failures_total") >= failures + 2)
        self._topics.configure(topic, max_message_bytes=OUTPUT_LIMIT if topic == self._topics.output else 16 << 20)

    def _joined(self):
        other = Replica(self._topics)
        wait_until(lambda: other.metric("assigned_partitions") == 3)
        return other

    def schedule(self):
        twice = [self.kill_9, self.one_three_one, self.frozen_worker, self.broken_model, self.broker_restart]
        twice += [self.output_refuses, self.dead_letters_refused]
        once = [self.kill_9, self.kill_9, self.slow_batch, self.broker_crash, self.size_limit_lowered, self.long_outage]
        faults = 2 * twice + once
        return random.sample(faults, len(faults))

"""Workers that can be watched and made to fail, and a broker that can be taken away."""

import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from aiokafka.errors import KafkaError
from prometheus_client.parser import text_string_to_metric_families

from postwarden.worker.local.processes import running
from postwarden.worker.local.stack import local_stack
from tests.integration.harness import free_port, wait_until

QUICK = ("--session-timeout=2", "--stall-timeout=8")
# The broker then refuses any record that is not from the very millisecond in which it arrives.
REFUSING = {"message_timestamp_before_max_ms": 0}


class Replica:
    """A real worker. Its model raises on a post with POISON in it, and on everything once `broken` is touched."""

    def __init__(self, topics, *flags, wait=True):
        self._port, self._cues = free_port(), Path(tempfile.mkdtemp(dir=topics.folder))
        self.broken, self.stuck = self._cues / "broken", self._cues / "stuck"
        program = [sys.executable, Path(__file__).with_name("faulty_model.py"), self._cues]
        start = topics.start if wait else topics.spawn
        self.process = start("run", f"--metrics-port={self._port}", *flags, program=program)
        self.log = self.process.log

    @contextmanager
    def holding_a_batch(self, publish):
        """The model takes until the end of the `with` over the next batch."""
        (self._cues / "hold").touch()
        publish()
        wait_until((self._cues / "holding").exists)
        yield
        (self._cues / "hold").unlink()
        (self._cues / "holding").unlink()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def get(self, path):
        try:
            with urlopen(f"http://127.0.0.1:{self._port}/{path}") as page:
                return page.status, page.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def probes(self):
        return self.get("readyz")[0], self.get("healthz")[0]

    def samples(self, name):
        families = text_string_to_metric_families(self.get("metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == f"postwarden_{name}"]
        return {tuple(sample.labels.values()): sample.value for sample in samples}

    def metric(self, name):
        return sum(self.samples(name).values())


class Broker:
    def __init__(self, stack, cleanup):
        self.address, self._folder, self._cleanup = stack.brokers, stack.folder, cleanup
        self.process = next(child.process for child in stack.children if child.name == "Kafka")

    @contextmanager
    def away(self, topics, crash=False):
        self.process.kill() if crash else self.process.terminate()
        self.process.wait()
        try:
            yield
        finally:
            self.process = self._cleanup.enter_context(running("Kafka", self.process.args, self._folder)).process
            wait_until(lambda: _answers(topics))


@contextmanager
def own_broker():
    with local_stack() as stack, ExitStack() as cleanup:
        yield Broker(stack, cleanup)


def _answers(topics):
    try:
        return topics.committed() <= topics.size(topics.input)
    except KafkaError:
        return False

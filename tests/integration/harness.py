"""Real worker processes on topics of their own, seen through plain aiokafka clients."""

import asyncio
import itertools
import json
import os
import socket
import subprocess
import time
from contextlib import suppress

import psutil
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from tests.helpers import POSTWARDEN, SAMPLE_TEXTS, as_lines, postwarden


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def peak_memory(process, until):
    sizes = []
    wait_until(lambda: sizes.append(psutil.Process(process.pid).memory_info().rss) or until())
    return max(sizes)


# Below the ports that outgoing connections are given, and apart for each of pytest's processes.
_PORTS = itertools.count(20_000 + 2000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")), 2)


def free_port():
    """The port after it is free too."""
    while True:
        port = next(_PORTS)
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + 1)),
        ):
            return port


def _dotted(configs):
    return {name.replace("_", "."): str(value) for name, value in configs.items()}


def post(**fields):
    return json.dumps(fields).encode()


def publish_posts(topics, posts):
    assert topics.command("publish", "-", stdin=as_lines(posts)).returncode == 0


def publish_many(topics, count, first=0):
    numbers = range(first, first + count)
    publish_posts(topics, ({"id": number, "text": SAMPLE_TEXTS[number % 200] * 8} for number in numbers))


def labelled_ids(topics):
    return sorted(int(record.key) for record in topics.read(topics.output))


class Topics:
    def __init__(self, brokers, name, folder):
        self.brokers, self.group, self.folder = brokers, name, folder
        self.input, self.output, self.dead = (f"{name}.{suffix}" for suffix in ("posts", "labeled", "dead"))
        self.environment = os.environ | {
            "POSTWARDEN_BROKERS": brokers,
            "POSTWARDEN_GROUP": name,
            "POSTWARDEN_INPUT_TOPIC": self.input,
            "POSTWARDEN_OUTPUT_TOPIC": self.output,
            "POSTWARDEN_DEAD_LETTER_TOPIC": self.dead,
        }
        self._workers = []

    def command(self, *arguments, **options):
        return postwarden(*arguments, env=self.environment, **options)

    def start_worker(self):
        return self.start("run")

    def start(self, *arguments, program=POSTWARDEN):
        worker = self.spawn(*arguments, program=program)
        wait_until(lambda: "Assigned partitions" in worker.log() or worker.poll() is not None)
        assert worker.poll() is None, worker.log()
        return worker

    def spawn(self, *arguments, program=POSTWARDEN):
        log = self.folder / f"worker-{len(self._workers)}.log"
        with log.open("wb") as file:
            worker = subprocess.Popen([*program, *arguments], env=self.environment, stderr=file)
        self._workers.append(worker)
        worker.log = log.read_text
        return worker

    def kill_workers(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def admin(self, action):
        async def act():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.brokers)
            await admin.start()
            try:
                return await action(admin)
            finally:
                await admin.close()

        return asyncio.run(act())

    def create(self, topic, partitions=1, **configs):
        self.admin(lambda admin: admin.create_topics([NewTopic(topic, partitions, 1, topic_configs=_dotted(configs))]))

    def remake(self, topic, partitions=1):
        self.admin(lambda admin: admin.delete_topics([topic]))
        wait_until(lambda: topic not in self.admin(lambda admin: admin.list_topics()))
        self.create(topic, partitions)

    def configure(self, topic, **configs):
        """Its other settings go back to their defaults."""
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, _dotted(configs))
        (response,) = self.admin(lambda admin: admin.alter_configs([resource]))
        assert response.resources[0][0] == 0, response

    def produce(self, *records, topic=None, **options):
        """Each record is the keyword arguments of one `send`."""

        async def produce():
            async with AIOKafkaProducer(
                bootstrap_servers=self.brokers, max_request_size=1 << 26, **options
            ) as producer:
                for record in records:
                    await producer.send_and_wait(topic or self.input, **record)

        asyncio.run(produce())

    def read(self, topic, keep=lambda record: record):
        """All that the topic holds now."""

        async def read(consumer, ends):
            records = []
            while any([await consumer.position(partition) < end for partition, end in ends.items()]):
                for fetched in (await consumer.getmany(timeout_ms=200)).values():
                    records += map(keep, fetched)
            return records

        return self._with_ends(topic, read)

    def size(self, topic):
        return self._with_ends(topic, lambda _, ends: asyncio.sleep(0, sum(ends.values())))

    def committed(self, group_suffix=""):
        offsets = self.admin(lambda admin: admin.list_consumer_group_offsets(self.group + group_suffix))
        return sum(each.offset for each in offsets.values())

    def commit(self, topic, offset, metadata, group_suffix=""):
        """In the first partition, as a tool that resets offsets does."""

        async def commit():
            options = {"group_id": self.group + group_suffix, "enable_auto_commit": False}
            async with AIOKafkaConsumer(bootstrap_servers=self.brokers, **options) as consumer:
                consumer.assign([partition := TopicPartition(topic, 0)])
                await consumer.commit({partition: (offset, metadata)})

        asyncio.run(commit())

    def wait_until_drained(self):
        wait_until(lambda: self.committed() == self.size(self.input))

    def _with_ends(self, topic, action):
        (described,) = self.admin(lambda admin: admin.describe_topics([topic]))
        partitions = [TopicPartition(topic, each["partition"]) for each in described["partitions"]]

        async def act():
            async with AIOKafkaConsumer(
                bootstrap_servers=self.brokers, auto_offset_reset="earliest", fetch_max_wait_ms=20
            ) as consumer:
                consumer.assign(partitions)
                return await action(consumer, await consumer.end_offsets(partitions))

        return asyncio.run(act())

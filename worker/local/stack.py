"""Apache Kafka and Redis on loopback, without Docker."""

import asyncio
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from aiokafka.client import AIOKafkaClient
from aiokafka.errors import KafkaError

from postwarden.models.errors import PostwardenError
from postwarden.worker.local import programs
from postwarden.worker.local.processes import Child, running

HOST = "127.0.0.1"
_CLUSTER_ID = "cG9zdHdhcmRlbi1sb2NhbA"  # Fixed, so that a folder can be used again.
_SECONDS_TO_START = 120


@dataclass(frozen=True)
class Stack:
    brokers: str
    redis_url: str
    folder: Path
    children: list[Child]

    def check_alive(self) -> None:
        for child in self.children:
            child.check_alive()


@contextmanager
def local_stack(
    kafka_port: int = 0,
    redis_port: int = 0,
    folder: Path | None = None,
    more_properties: str = "",
    format_options: Sequence[str] = (),
) -> Iterator[Stack]:
    """Port 0 is any free port. Without a folder, the data is thrown away at the end.

    `more_properties` override those in kafka.properties, and `format_options` go to Kafka's storage tool.
    """
    redis_server = programs.redis_server()
    kafka_port, redis_port, controller_port = _free_ports(
        {"--kafka-port": kafka_port, "--redis-port": redis_port, "": 0}
    )
    with ExitStack() as cleanup:
        for port in (kafka_port, redis_port, controller_port):
            cleanup.enter_context(_reserved(port))
        folder = (folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="postwarden-")))).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        redis_command = [redis_server, "--bind", HOST, "--port", str(redis_port)]
        redis = cleanup.enter_context(running("Redis", redis_command, folder))

        template = Template(Path(__file__).with_name("kafka.properties").read_text() + more_properties)
        properties = template.substitute(port=kafka_port, controller_port=controller_port)
        kafka = cleanup.enter_context(kafka_node(properties, folder, format_options))

        stack = Stack(f"{HOST}:{kafka_port}", f"redis://{HOST}:{redis_port}", folder, [redis, kafka])
        _wait_for(redis, lambda: _redis_answers(redis_port))
        _wait_for(kafka, lambda: asyncio.run(_kafka_answers(stack.brokers)))
        yield stack


def _free_ports(wanted: dict[str, int]) -> list[int]:
    """Checked first, or another server's answer would pass for ours."""
    ports = []
    with ExitStack() as held:
        for flag, port in wanted.items():
            try:
                ports.append(held.enter_context(socket.create_server((HOST, port))).getsockname()[1])
            except OSError:
                raise PostwardenError(f"port {port} is in use or not allowed: choose another with {flag}") from None
    return ports


@contextmanager
def _reserved(port: int) -> Iterator[None]:
    """Keep outgoing connections off a port, which Kafka takes seconds to bind. Only Linux lets a server share it."""
    with socket.socket() as holder:
        if sys.platform == "linux":
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((HOST, port))
        yield


@contextmanager
def kafka_node(properties: str, folder: Path, format_options: Sequence[str] = ()) -> Iterator[Child]:
    java = [programs.java(), "-Xmx512m", "-cp", programs.kafka_class_path()]
    (folder / "kafka.properties").write_text(properties)
    arguments = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", "kafka.properties", "--ignore-formatted"]
    with running("Kafka-format", [*java, *arguments, *format_options], folder) as formatter:
        if formatter.process.wait():
            formatter.check_alive()
    with running("Kafka", [*java, "kafka.Kafka", "kafka.properties"], folder) as kafka:
        yield kafka


def _wait_for(child: Child, answers: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while not answers():
        child.check_alive()
        if time.monotonic() > deadline:
            raise PostwardenError(
                f"{child.name} did not answer in {_SECONDS_TO_START} s: run with --dir, and read its log there"
            )
        time.sleep(0.1)


def _redis_answers(port: int) -> bool:
    try:
        with socket.create_connection((HOST, port), timeout=1) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16) == b"+PONG\r\n"
    except OSError:
        return False


async def _kafka_answers(brokers: str) -> bool:
    client = AIOKafkaClient(bootstrap_servers=brokers, request_timeout_ms=2000)
    try:
        await client.bootstrap()
        return bool(client.cluster.brokers())
    except KafkaError, OSError:
        return False
    finally:
        await client.close()

"""Stream the sample posts through real Kafka and a real worker."""

import asyncio
import sys
import time
from contextlib import ExitStack, aclosing
from pathlib import Path

import orjson
from rich.console import Console
from rich.live import Live

from models.errors import PostwardenError
from worker.kafka.cluster import ensure_topics
from worker.kafka.sender import open_producer, send
from worker.kafka.tail import follow
from worker.local.board import Board
from worker.local.processes import Child, running
from worker.local.stack import local_stack
from worker.settings import Settings

SAMPLES = Path(__file__).with_name("sample_posts.txt")
_SECONDS_OF_SILENCE = 300  # The first verdict may wait for the kernels to compile.


def run_demo(rate: float) -> None:
    console, notes = Console(), Console(stderr=True)
    with ExitStack() as cleanup:
        with notes.status("Starting Kafka and Redis"):
            stack = cleanup.enter_context(local_stack())
        # Every setting is spelt out, so that no POSTWARDEN_* variable points the demo's worker at other topics.
        settings = Settings(brokers=stack.brokers)
        flags = [
            f"--{name.replace('_', '-')}={getattr(settings, name)}"
            for name in ("brokers", "input_topic", "output_topic", "dead_letter_topic")
        ]
        worker = cleanup.enter_context(
            running("Worker", [sys.executable, "-m", "postwarden", "run", *flags], stack.folder)
        )
        board = Board(SAMPLES.read_text("utf-8").splitlines(), console.height)
        with Live(board, console=console, refresh_per_second=8):
            asyncio.run(_stream(settings, rate, board, [worker, *stack.children]))
    notes.print('Stopped everything. Now try your own: .venv/bin/postwarden classify --text "…"', markup=False)


async def _stream(settings: Settings, rate: float, board: Board, children: list[Child]) -> None:
    (topic,) = await ensure_topics(settings, settings.input_topic)
    async with open_producer(settings, topic) as producer, aclosing(follow(settings)) as batches:

        async def publish(numbers: range) -> None:
            for number in numbers:
                post = {"id": number, "text": board.texts[number], "meta": {"sent": time.monotonic()}}
                await send(producer, topic, [(str(number).encode(), orjson.dumps(post), [])])
                await asyncio.sleep(1 / rate)

        # The first post finds out when the worker is ready; the rest follow its verdict.
        await publish(range(1))
        publishing, heard = None, time.monotonic()
        async for verdicts in batches:
            for verdict in verdicts:
                board.add(orjson.loads(verdict))
                heard = time.monotonic()
            if board.done:
                return
            if verdicts and not publishing:
                publishing = asyncio.create_task(publish(range(1, len(board.texts))))
            for child in children:
                child.check_alive()
            if time.monotonic() - heard > _SECONDS_OF_SILENCE + 1 / rate:
                raise PostwardenError(
                    "the demo's verdicts stopped coming: run `postwarden stack` and `postwarden run` to see why"
                )

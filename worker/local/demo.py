"""Stream the sample posts through real Kafka, a real worker and a real hashtag learner."""

import asyncio
import os
import shlex
import shutil
import sys
import time
from contextlib import AbstractContextManager, ExitStack, aclosing
from pathlib import Path

import orjson
from rich.console import Console
from rich.live import Live

from postwarden.models.errors import PostwardenError
from postwarden.worker.hashtags.similar import TagSearch
from postwarden.worker.kafka.cluster import ensure_topics
from postwarden.worker.kafka.sender import open_producer, send
from postwarden.worker.kafka.tail import follow
from postwarden.worker.local.board import Board
from postwarden.worker.local.processes import Child, running
from postwarden.worker.local.stack import local_stack
from postwarden.worker.settings import Settings

SAMPLES = Path(__file__).with_name("sample_posts.txt")
NEW_TAG = "#frostwick"  # Made up, and used by some of the samples.
_SECONDS_OF_SILENCE = 300  # The first verdict may wait for the kernels to compile.


def run_demo(rate: float) -> None:
    console, notes = Console(), Console(stderr=True)
    with ExitStack() as cleanup:
        with notes.status("Starting Kafka and Redis"):
            stack = cleanup.enter_context(local_stack())
        settings = Settings(brokers=stack.brokers, redis_url=stack.redis_url)
        services = [
            cleanup.enter_context(
                _service(name, [command, f"--brokers={stack.brokers}", f"--redis-url={stack.redis_url}"], stack.folder)
            )
            for name, command in (("Worker", "run"), ("Learner", "hashtags"))
        ]
        board = Board(SAMPLES.read_text("utf-8").splitlines(), NEW_TAG, console.width, console.height)
        with Live(board, console=console, refresh_per_second=8):
            asyncio.run(_stream(settings, rate, board, services + stack.children))
    console.line()
    notes.print(f'Stopped everything. Now try your own: {_command()} classify --text "…"', markup=False, soft_wrap=True)


def _command() -> str:
    """As the user can type it: `make demo` leaves its environment off the PATH."""
    script = Path(sys.executable).with_name("postwarden")
    if (found := shutil.which("postwarden")) and Path(found).resolve() == script.resolve():
        return "postwarden"
    return shlex.quote(str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script))


def _service(name: str, arguments: list[str], folder: Path) -> AbstractContextManager[Child]:
    """With default settings, whatever the user's variables say."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("POSTWARDEN_")}
    return running(name, [sys.executable, "-m", "postwarden", *arguments], folder, environment)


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
        watching = asyncio.create_task(_watch_tag(settings, board))
        async for verdicts in batches:
            for verdict in verdicts:
                board.add(orjson.loads(verdict))
                heard = time.monotonic()
            if watching.done():
                watching.result()
                return
            if verdicts and not publishing:
                publishing = asyncio.create_task(publish(range(1, len(board.texts))))
            for child in children:
                child.check_alive()
            if time.monotonic() - heard > _SECONDS_OF_SILENCE + 1 / rate:
                raise PostwardenError(
                    "the demo's verdicts stopped coming: run `postwarden stack` and `postwarden run` to see why"
                )


async def _watch_tag(settings: Settings, board: Board) -> None:
    """Show the new tag's neighbours as it is learnt. Return once it has some, and every post is labelled."""
    search = TagSearch(settings)
    while True:
        all_labelled = board.all_labelled
        await asyncio.sleep(1)
        board.neighbours = [name for name, _ in await asyncio.to_thread(search.nearest, NEW_TAG, 4) or ()]
        if all_labelled and board.neighbours:
            return

"""The process that decodes, labels and encodes the server's large requests, at a lower priority than the server."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import uvloop

from postwarden.models import jit, policy
from postwarden.models.errors import PostwardenError
from postwarden.models.forms import Verdict
from postwarden.models.sheet import Sheet
from postwarden.worker.http.api import HANDLERS, response_to
from postwarden.worker.http.batcher import Posts, Submit
from postwarden.worker.http.channel import Channel
from postwarden.worker.http.exchange import Exchange
from postwarden.worker.http.model import Model
from postwarden.worker.logs import start_logging
from postwarden.worker.settings import Settings

_NICENESS = 10  # About a tenth of a core that the server wants all of.
_SECONDS_A_SWITCH = 0.0005  # A thread gives up the GIL at every kernel, and would wait 5 ms to get it back each time.


class _Forwarded(Exchange):
    """A request that the server has read, and that the server holds to the limits."""

    def __init__(self, query: str, body: bytes, report: Callable[..., None]) -> None:
        self.scope, self.content, self._report = {"query_string": query.encode("latin-1")}, body, report

    async def read[Decoded](self, decode: Callable[[bytes], Decoded]) -> Decoded:
        return decode(self.content)

    async def label(self, submit: Submit, posts: Posts) -> list[Verdict]:
        self._report("decoded", posts=len(posts))
        return await submit(posts)


def main() -> NoReturn:
    # A service manager may signal both processes, and the server still needs this one for the requests in flight.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    start_logging()
    for module in (jit, policy):  # The server logs the same as it loads.
        module.log.setLevel(logging.ERROR)
    sys.setswitchinterval(_SECONDS_A_SWITCH)
    uvloop.run(_serve())


async def _serve() -> NoReturn:
    channel = await Channel.over(socket.socket(fileno=sys.stdin.fileno()))
    try:
        model = _load(channel, (await channel.receive())[1])
        os.nice(_NICENESS)  # Before the model's threads start, as on Linux each has its own.
        channel.send("loaded")
        chores = [batcher.run() for batcher in model.batchers]
        await asyncio.gather(*chores, _take_requests(channel, model), _report_progress(channel, model))
    except PostwardenError as error:
        channel.send("failed", cause=str(error))
    except Exception as error:  # Its type alone: its message might quote a post.
        channel.send("failed", cause=f"unexpected {type(error).__name__} in the process for large requests: report it")
    # The usual cause is that the server has gone. Python would wait for the model's threads.
    await asyncio.sleep(0.1)
    os._exit(1)


def _load(channel: Channel, fields: dict[str, Any]) -> Model:
    loop = asyncio.get_running_loop()

    def report(sheet: Sheet) -> None:
        forms = [(form.status, form.language, form.action) for form in sheet.forms]
        loop.call_soon_threadsafe(partial(channel.send, "verdicts", sheet.scores.tobytes(), forms=forms))

    paths = {name: Path(path) for name, path in fields["paths"].items()}
    return Model.for_large_requests(Settings(**fields["others"] | paths), report)


async def _take_requests(channel: Channel, model: Model) -> NoReturn:
    tasks: dict[int, asyncio.Task[None]] = {}

    def start(body: bytes, number: int, path: str, query: str) -> None:
        report = partial(channel.send, number=number)
        tasks[number] = asyncio.create_task(_answer(model, path, _Forwarded(query, body, report), report))
        tasks[number].add_done_callback(lambda _: tasks.pop(number))

    while True:
        kind, fields, body = await channel.receive()
        if kind == "request":
            start(body, **fields)
        elif task := tasks.get(fields["number"]):
            task.cancel()


async def _answer(model: Model, path: str, exchange: Exchange, report: Callable[..., None]) -> None:
    try:
        response = await HANDLERS[path](model, exchange)
    except Exception as error:
        response = response_to(error, path)
    report("response", response.body, status=response.status_code, headers=dict(response.headers))


async def _report_progress(channel: Channel, model: Model) -> NoReturn:
    while True:
        if model.seconds_on_a_batch < 0.5:
            channel.send("progress")
        await asyncio.sleep(0.25)


if __name__ == "__main__":
    main()

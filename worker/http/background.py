"""The server's side of the process that takes its large requests.

A thread would not do. Parsing, scoring and encoding megabytes holds the GIL for longer than a small request takes,
and a thread of lower priority that holds the GIL delays every other.
"""

import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple, NoReturn

import numpy as np
from starlette.responses import Response

from postwarden.models.errors import PostwardenError
from postwarden.models.forms import Form
from postwarden.models.sheet import Sheet
from postwarden.models.tasks import OUTPUTS
from postwarden.worker.http.channel import Channel
from postwarden.worker.http.exchange import Exchange
from postwarden.worker.http.metrics import count_verdicts
from postwarden.worker.http.model import Model
from postwarden.worker.http.replies import Refusal, stopping
from postwarden.worker.settings import Settings

# A new interpreter, as CUDA can't be used after a fork. `-P` keeps the current folder's packages out of it.
COMMAND = [sys.executable, "-P", "-m", "postwarden.worker.http.background_main"]


class _Pending(NamedTuple):
    exchange: Exchange
    response: asyncio.Future[Response]


class Background:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._numbers = channel, count()
        self._pending: dict[int, _Pending] = {}
        self._last_progress: float | None = None
        self._has_stopped = False

    @property
    def seconds_without_progress(self) -> float:
        return 0 if self._last_progress is None else time.monotonic() - self._last_progress

    async def load(self, settings: Settings) -> None:
        # Resolved, as a path such as /dev/stdin means another file there.
        paths = {name: str(path.resolve()) for name in ("model", "policy") if (path := vars(settings)[name])}
        others = {name: vars(settings)[name] for name in ("device", "explain", "redis_url", "metrics_port")}
        self._channel.send("load", paths=paths, others=others)
        await self._receive()

    async def answer(self, exchange: Exchange) -> Response:
        """Have the process answer a request whose body has been read."""
        return await exchange.wait_for(asyncio.create_task(self._ask(exchange)))

    async def run(self, model: Model) -> NoReturn:
        """Take the process's messages, and raise once it has failed."""
        form_of = cache(partial(Form, model.name, model.tasks))
        try:
            while True:
                self._take(*await self._receive(), form_of)
        finally:
            self._has_stopped = True
            for _, response in self._pending.values():
                if not response.done():
                    response.set_exception(stopping())

    async def _ask(self, exchange: Exchange) -> Response:
        with suppress(OSError):
            await self._channel.drain()  # Or the bodies of requests that were given up could pile up unsent.
        if self._has_stopped:
            raise stopping()
        number, response = next(self._numbers), asyncio.get_running_loop().create_future()
        self._pending[number] = _Pending(exchange, response)
        path, query = exchange.scope["path"], exchange.scope["query_string"].decode("latin-1")
        self._channel.send("request", exchange.content, number=number, path=path, query=query)
        try:
            answer: Response = await response
            return answer
        except BaseException:
            self._channel.send("cancel", number=number)
            raise
        finally:
            del self._pending[number]

    async def _receive(self) -> tuple[str, dict[str, Any], bytes]:
        try:
            kind, fields, body = await self._channel.receive()
        except EOFError, OSError:
            raise PostwardenError("the process for large requests has ended: check the memory limit") from None
        if kind == "failed":
            raise PostwardenError(fields["cause"])
        return kind, fields, body

    def _take(self, kind: str, fields: dict[str, Any], body: bytes, form_of: Callable[..., Form]) -> None:
        if kind == "progress":
            self._last_progress = time.monotonic()
        elif kind == "verdicts":
            forms = [form_of(*form) for form in fields["forms"]]
            count_verdicts(Sheet((), forms, np.frombuffer(body).reshape(-1, OUTPUTS), {}))
        elif (pending := self._pending.get(fields["number"])) and not pending.response.done():
            if kind == "response":
                pending.response.set_result(Response(body, fields["status"], fields["headers"]))
                return
            try:
                pending.exchange.make_room_for(fields["posts"])
            except Refusal as refusal:
                pending.response.set_exception(refusal.with_traceback(None))


@asynccontextmanager
async def background_process() -> AsyncIterator[Background]:
    """Start the process, which then waits to be told what to load."""
    ours, theirs = socket.socketpair()
    # In a process group of its own, so that Ctrl-C reaches only the server.
    with subprocess.Popen(COMMAND, stdin=theirs.fileno(), process_group=0) as process:
        try:
            theirs.close()
            yield Background(await Channel.over(ours))
        finally:
            process.kill()

"""The ASGI application: the routes, who may use each, and which process answers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from postwarden.worker.health import Health
from postwarden.worker.http import limits
from postwarden.worker.http.access import Access
from postwarden.worker.http.api import HANDLERS, response_to
from postwarden.worker.http.background import Background
from postwarden.worker.http.exchange import Exchange
from postwarden.worker.http.metrics import HELD_BYTES, count_request
from postwarden.worker.http.model import Model
from postwarden.worker.http.pages import pages
from postwarden.worker.http.perspective import discovery
from postwarden.worker.http.replies import LargeRequest, Refusal, stopping, unavailable
from postwarden.worker.http.room import Room, Share

_GET, _POST = ("GET", "HEAD"), ("POST",)


class _Route(NamedTuple):
    methods: tuple[str, ...]
    check: Callable[[Exchange], None] | None
    handle: Callable[[Exchange], Awaitable[Response]]


class App:
    """It answers the probes from the start. Every other request waits until `open` is called."""

    def __init__(self, access: Access, health: Health) -> None:
        self._access, self._room = access, Room()
        HELD_BYTES.set_function(lambda: self._room.taken)
        self._is_open, self._stop_waiting = False, asyncio.Event()
        self._routes = {
            "/healthz": _Route(_GET, None, partial(_probe, lambda: health.why_unhealthy)),
            "/readyz": _Route(_GET, None, partial(_probe, lambda: health.why_unready)),
            "/livez": _Route(_GET, None, partial(_probe, lambda: health.why_hung)),
        }

    def open(self, model: Model, background: Background) -> None:
        access = self._access
        for path, handle in HANDLERS.items():
            self._routes[path] = _Route(_POST, access.check, partial(_label, partial(handle, model), background))
        self._routes[discovery.PATH] = _Route(_GET, access.check, partial(discovery.discover, access))
        for path, page in pages(model, access).items():
            self._routes[path] = _Route(_GET, access.check_host, partial(_fixed, page))
        self._is_open = True
        self._stop_waiting.set()

    def refuse_waiting_requests(self) -> None:
        self._stop_waiting.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        share, start, path = Share(self._room), time.perf_counter(), scope["path"]
        exchange = Exchange(scope, receive, send, share)
        try:
            response = await self._respond(exchange, path)
            count_request(path if path in self._routes else "other", response.status_code, time.perf_counter() - start)
            await exchange.answer(response)
        finally:
            share.give_back()

    async def _respond(self, exchange: Exchange, path: str) -> Response:
        try:
            if not self._is_open and path not in self._routes:
                await self._wait_until_open()
            if not (route := self._routes.get(path)):
                raise Refusal(404, "not_found", "there is no such path; /docs lists them")
            if exchange.method not in route.methods:
                raise Refusal(405, "wrong_method", f"use {route.methods[0]}", {"Allow": ", ".join(route.methods)})
            if route.check:
                route.check(exchange)
            return await route.handle(exchange)
        except Exception as error:
            return response_to(error, path)

    async def _wait_until_open(self) -> None:
        try:
            await asyncio.wait_for(self._stop_waiting.wait(), limits.SECONDS_TO_START)
        except TimeoutError:
            raise unavailable("starting", "the model is still loading") from None
        if not self._is_open:
            raise stopping()


async def _label(
    handle: Callable[[Exchange], Awaitable[Response]], background: Background, exchange: Exchange
) -> Response:
    with suppress(LargeRequest):
        return await handle(exchange)
    return await background.answer(exchange)


async def _probe(fault_now: Callable[[], str | None], _: Exchange) -> Response:
    fault = fault_now()
    return PlainTextResponse(f"{fault or 'ok'}\n", 503 if fault else 200)


async def _fixed(response: Response, _: Exchange) -> Response:
    return response

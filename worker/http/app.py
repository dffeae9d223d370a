"""The ASGI application: the routes, who may use each, and how an error is answered."""

import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from worker.health import Health
from worker.http.access import Access
from worker.http.classify import classify
from worker.http.exchange import Exchange
from worker.http.metrics import HELD_BYTES, count_request
from worker.http.model import Model
from worker.http.pages import pages
from worker.http.perspective import discovery, errors
from worker.http.perspective.analyze import analyze
from worker.http.replies import Refusal, json_reply
from worker.http.room import Room, Share

log = logging.getLogger(__name__)

_GET, _POST = ("GET", "HEAD"), ("POST",)
_CLIENT_LEFT = 499  # As nginx counts it.


class _Route(NamedTuple):
    methods: tuple[str, ...]
    check: Callable[[Exchange], None] | None
    handle: Callable[[Exchange], Awaitable[Response]]


class App:
    def __init__(self, model: Model, access: Access, health: Health) -> None:
        self._room = Room()
        HELD_BYTES.set_function(lambda: self._room.taken)
        self._routes = {
            "/v1/classify": _Route(_POST, access.check, partial(classify, model)),
            discovery.ANALYZE_PATH: _Route(_POST, access.check, partial(analyze, model)),
            discovery.PATH: _Route(_GET, access.check, partial(discovery.discover, access)),
            "/healthz": _Route(_GET, None, partial(_probe, lambda: health.why_unhealthy)),
            "/readyz": _Route(_GET, None, partial(_probe, lambda: health.why_unready)),
            "/livez": _Route(_GET, None, partial(_probe, lambda: health.why_hung)),
        }
        for path, page in pages(model, access).items():
            self._routes[path] = _Route(_GET, access.check_host, partial(_fixed, page))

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
            if not (route := self._routes.get(path)):
                raise Refusal(404, "not_found", "there is no such path; /docs lists them")
            if exchange.method not in route.methods:
                raise Refusal(405, "wrong_method", f"use {route.methods[0]}", {"Allow": ", ".join(route.methods)})
            if route.check:
                route.check(exchange)
            return await route.handle(exchange)
        except Refusal as refusal:
            refusal.__traceback__ = None  # Its frames hold the body, and may be in a cycle with it.
            return _refuse(refusal, path)
        except ClientDisconnect as departure:
            departure.__traceback__ = None
            return Response(status_code=_CLIENT_LEFT)
        except Exception as error:
            # Its type alone: its message might quote a post.
            log.error("A request failed with an unexpected %s: report it", type(error).__name__)
            return _refuse(Refusal(500, "internal_error", f"unexpected {type(error).__name__}; report it"), path)


def _refuse(refusal: Refusal, path: str) -> Response:
    is_googles = path.startswith((f"/{discovery.VERSION}/", discovery.PATH))
    body = errors.in_googles_form(refusal) if is_googles else {"error": str(refusal)}
    return json_reply(body, refusal.status, refusal.headers)


async def _probe(fault_now: Callable[[], str | None], _: Exchange) -> Response:
    fault = fault_now()
    return PlainTextResponse(f"{fault or 'ok'}\n", 503 if fault else 200)


async def _fixed(response: Response, _: Exchange) -> Response:
    return response

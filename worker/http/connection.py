"""uvicorn's connection, with the limits that it lacks. They act before the application sees a request."""

import asyncio
from http import HTTPStatus

import httptools
import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from postwarden.worker.http import limits
from postwarden.worker.http.metrics import count_request
from postwarden.worker.http.replies import Refusal, unavailable


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes, self._is_refused = 0, False
        self._last_progress = self.loop.time()
        self._watchdog = self.loop.call_later(limits.SECONDS_A_REQUEST, self._hang_up_if_stuck)
        if len(self.connections) > limits.MOST_CONNECTIONS:
            self._refuse(unavailable("overloaded", "too many connections are open"))

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)
        self.pipeline.clear()  # They refer back to us, and we seldom collect cycles.

    def data_received(self, data: bytes | memoryview) -> None:
        if self._is_refused:
            return
        if self.timeout_keep_alive_task:  # It was idle.
            self._last_progress = self.loop.time()
            self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            self._parse(data)
            is_http = True
        except httptools.HttpParserError:
            is_http = False
        if self._head_bytes > limits.MOST_HEAD_BYTES or len(self.headers or ()) > limits.MOST_HEADERS:
            self._refuse(Refusal(431, "headers_too_large", "send fewer or shorter headers"))
        elif not is_http:
            self._refuse(Refusal(400, "invalid_http", "send HTTP/1.1 with one Host header, to an http:// address"))

    def on_headers_complete(self) -> None:
        if len(self.headers) > limits.MOST_HEADERS or len(self.pipeline) >= limits.MOST_PIPELINED:
            raise OverflowError  # The parser stops, with an error of its own.
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0  # Trailers count as a head does.
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._last_progress = self.loop.time()
        super().on_response_complete()

    def _parse(self, data: bytes | memoryview) -> None:
        """Java's client offers HTTP/2 with each request, and uvicorn would then lose the body. So we drop the offer."""
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
                if len(kept) == len(self.headers):  # CONNECT.
                    raise httptools.HttpParserError from None
                line = b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)
                data = b"\r\n".join([line, *kept, b"", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _refuse(self, refusal: Refusal) -> None:
        self._is_refused = True
        self.connections.discard(self)  # Or clients that keep trying would themselves keep the server full.
        count_request("other", refusal.status, 0)
        if (cycle := self.cycle) and not cycle.response_complete:
            if self.pipeline or cycle.response_started or not cycle.more_body:  # Another answer is due first.
                self.transport.abort()
                return
            cycle.disconnected = True  # The fault is in its body, so this is its answer.
            cycle.message_event.set()
        body = orjson.dumps({"error": str(refusal)})
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Connection": "close"}
        lines = [f"{name}: {value}\r\n" for name, value in {**headers, **(refusal.headers or {})}.items()]
        head = f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}\r\n{''.join(lines)}\r\n"
        self.transport.write(head.encode() + body)
        self.loop.call_later(1, self.transport.abort)  # Not at once: a client that is still sending would miss it.

    def _hang_up_if_stuck(self) -> None:
        """On a client that never finishes its headers, or never reads its answer."""
        if (left := self._last_progress + limits.SECONDS_A_REQUEST - self.loop.time()) > 0:
            self._watchdog = self.loop.call_later(left, self._hang_up_if_stuck)
        else:
            self.transport.abort()

"""One request and its answer, held to the limits however the client behaves."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from postwarden.models.forms import Verdict
from postwarden.worker.http import limits
from postwarden.worker.http.batcher import Posts, Submit
from postwarden.worker.http.replies import LargeRequest, Refusal, unavailable
from postwarden.worker.http.room import Share

_PIECE = 64 << 10


class Exchange(Request):
    def __init__(self, scope: Scope, receive: Receive, send: Send, share: Share) -> None:
        super().__init__(scope, receive, send)
        self._share, self._is_read = share, False
        self.content = b""

    async def read[Decoded](self, decode: Callable[[bytes], Decoded]) -> Decoded:
        self.content = await self._whole_body()
        if len(self.content) > limits.SMALL_BODY_BYTES:  # Megabytes of odd JSON can take most of a second.
            raise LargeRequest
        return decode(self.content)

    async def label(self, submit: Submit, posts: Posts) -> list[Verdict]:
        verdicts = submit(posts)
        try:
            self.make_room_for(len(posts))
            return await self.wait_for(verdicts)
        finally:
            verdicts.cancel()

    def make_room_for(self, verdicts: int) -> None:
        self._share.take(verdicts * limits.BYTES_A_VERDICT)

    async def wait_for[Result](self, work: asyncio.Future[Result]) -> Result:
        """Cancel the work if it takes too long, or if the client of a large request leaves."""
        # Watching for a small request's client to leave would cost more than labelling for nobody.
        watch = asyncio.create_task(self._drop_if_abandoned(work)) if self._share.is_large else None
        try:
            async with asyncio.timeout(limits.SECONDS_TO_LABEL):
                return await work
        except TimeoutError:
            raise unavailable("overloaded", f"no verdict came in {limits.SECONDS_TO_LABEL} seconds") from None
        except asyncio.CancelledError:
            if watch and watch.done():
                raise ClientDisconnect from None
            raise
        finally:
            if watch:
                watch.cancel()

    async def answer(self, response: Response) -> None:
        headers, body = response.raw_headers, response.body
        if is_early := not self._is_read and self._has_body():
            headers = [*headers, (b"connection", b"close")]
        await self._send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        # In pieces, so that an answer which its client doesn't read goes on counting against the room.
        for start in range(0, len(body) or 1, _PIECE):
            more = is_early or start + _PIECE < len(body)
            await self._send({"type": "http.response.body", "body": body[start : start + _PIECE], "more_body": more})
        if is_early:
            self._share.give_back()
            await self._linger()
            await self._send({"type": "http.response.body"})

    async def _whole_body(self) -> bytes:
        if self.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "compressed_body", "send the JSON as it is, without Content-Encoding")
        _check_size(self._stated_length())
        body = bytearray()
        try:
            async with asyncio.timeout(limits.SECONDS_TO_SEND):
                while not self._is_read:
                    piece = await self._next_piece()
                    _check_size(len(body) + len(piece))
                    self._share.take(len(piece))
                    body += piece
        except TimeoutError:
            raise Refusal(408, "too_slow", f"send the whole body within {limits.SECONDS_TO_SEND} seconds") from None
        return bytes(body)

    def _stated_length(self) -> int:
        """The parser has checked it, but takes more leading zeros than `int` does."""
        return int(self.headers.get("content-length", "").lstrip("0") or 0)

    def _has_body(self) -> bool:
        return "transfer-encoding" in self.headers or self._stated_length() > 0

    async def _next_piece(self) -> bytes:
        message = await self.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._is_read = not message.get("more_body")
        piece: bytes = message.get("body", b"")
        return piece

    async def _linger(self) -> None:
        """Closing on a client that is still sending would reset the connection, and it would never see our answer."""
        with suppress(TimeoutError, ClientDisconnect):
            async with asyncio.timeout(limits.SECONDS_TO_LINGER):
                while not self._is_read:
                    async with asyncio.timeout(1):
                        await self._next_piece()
                    await asyncio.sleep(0.005)  # At full speed, throwing a body away would take the whole core.

    async def _drop_if_abandoned[Result](self, work: asyncio.Future[Result]) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass
        work.cancel()


def _check_size(size: int) -> None:
    if size > limits.MOST_BODY_BYTES:
        raise Refusal(413, "body_too_large", f"the limit is {limits.MOST_BODY_BYTES} bytes; send fewer posts at a time")

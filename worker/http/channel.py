"""Messages between the server and its background process: a few JSON fields, then bytes that are passed on unread."""

import asyncio
import socket
import struct
from typing import Any

import orjson

_LENGTHS = struct.Struct("!II")


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def over(cls, connection: socket.socket) -> Channel:
        return cls(*await asyncio.open_unix_connection(sock=connection))

    def send(self, kind: str, body: bytes | memoryview = b"", **fields: Any) -> None:
        """Queue a message, unless the other end has gone. `receive` reports that."""
        if not self._writer.is_closing():
            head = orjson.dumps([kind, fields])
            self._writer.writelines([_LENGTHS.pack(len(head), len(body)) + head, body])

    async def drain(self) -> None:
        await self._writer.drain()

    async def receive(self) -> tuple[str, dict[str, Any], bytes]:
        """Return a message's kind, fields and body. Raise EOFError or OSError if the other end has gone."""
        head_length, body_length = _LENGTHS.unpack(await self._reader.readexactly(_LENGTHS.size))
        kind, fields = orjson.loads(await self._reader.readexactly(head_length))
        return kind, fields, await self._reader.readexactly(body_length)

"""Read posts from JSON Lines in constant memory."""

from collections.abc import Iterator
from io import BufferedIOBase
from typing import NamedTuple

from worker.posts import MOST_BYTES, InvalidPost, Post, decode_post

_BYTES_A_READ = 1 << 18
_BYTE_ORDER_MARK = "\ufeff".encode()


class Row(NamedTuple):
    number: int  # Its line in the file, from 1.
    raw: bytes
    post: Post | InvalidPost


def read_rows(file: BufferedIOBase) -> Iterator[list[Row]]:
    """Yield whatever rows have arrived, so that a slow pipe is answered at once. Blank lines are passed over."""
    lines_read = 0
    for lines in _lines(file):
        if lines_read == 0:
            lines[0] = lines[0].removeprefix(_BYTE_ORDER_MARK)
        numbered = enumerate(lines, start=lines_read + 1)
        yield [
            Row(number, line, decode_post(line)) for number, line in numbered if line.strip() or len(line) > MOST_BYTES
        ]
        lines_read += len(lines)


def _lines(file: BufferedIOBase) -> Iterator[list[bytes]]:
    unfinished = bytearray()
    while chunk := file.read1(_BYTES_A_READ):
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            yield lines
        # Of a line over the limit, keep just enough for it to be refused.
        if len(unfinished) <= MOST_BYTES + len(_BYTE_ORDER_MARK):
            unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]

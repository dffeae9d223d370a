"""A file's bytes as they arrive, unpacked and cut into lines. Nothing seeks, so a pipe is as good as a file."""

import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from itertools import chain

from postwarden.models.errors import PostwardenError
from postwarden.models.files.faults import MOST_BYTES

_BYTES_A_READ = 1 << 18
_LINES_A_BATCH = 4096
_GZIP, _GZIP_WINDOW = b"\x1f\x8b", 31
_PACKED_PIECE, _MOST_RATIO = 1 << 14, 512  # Posts pack to about a third, and a bomb to a thousandth.
_ENOUGH_TO_TELL = re.compile(rb"(?:\xef\xbb\xbf)?+\s*+(?:\[\s*+\S|[^\[\r\n][^\r\n]*+[\r\n])")
_OTHER_FILES = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): 'a workbook or a zip archive: save it as "CSV UTF-8", or unpack it',
    (b"PAR1\x15",): "a Parquet file: export it as CSV or JSON Lines",
    (b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY", _GZIP): "packed in another way than with one gzip: unpack it",
    (BOM_UTF16_LE, BOM_UTF16_BE): 'UTF-16, not UTF-8: save it as UTF-8 (in Excel, as "CSV UTF-8")',
}


def open_stream(file: BufferedIOBase, name: str) -> tuple[bytes, Iterator[bytes]]:
    """The start of the text, with its first line if that is short, and then all of it from the start."""
    head, chunks = _peek(iter(partial(file.read1, _BYTES_A_READ), b""), lambda head: head not in (b"", _GZIP[:1]))
    if head.startswith(_GZIP):
        chunks = _unpacked(chunks, name)
    head, chunks = _peek(chunks, lambda head: len(head) >= _BYTES_A_READ or bool(_ENOUGH_TO_TELL.match(head)))
    for signatures, what in _OTHER_FILES.items():
        if head.startswith(signatures):
            raise PostwardenError(f"{name} is {what}")
    if b"\0" in head[:2] or head.count(0, 0, 128) > 4:
        raise PostwardenError(f"{name} has NUL bytes, so it is UTF-16 or no text at all: save it as UTF-8")
    head = next(chunks).removeprefix(BOM_UTF8)
    return head, chain([head], chunks)


def line_batches(chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    """The lines that have arrived, with their ends. Of one over the limit, just enough is kept to refuse it."""
    unfinished = bytearray()
    for chunk in filter(None, chunks):
        if unfinished.endswith(b"\r"):  # Only now is it known whether a line feed follows.
            chunk = bytes([unfinished.pop()]) + chunk
        lines = chunk.splitlines(keepends=True)
        rest = b"" if chunk.endswith(b"\n") else lines.pop()
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            for start in range(0, len(lines), _LINES_A_BATCH):
                yield lines[start : start + _LINES_A_BATCH]
        unfinished += rest if len(unfinished) <= MOST_BYTES or rest.endswith(b"\r") else b""
    if unfinished:
        yield [bytes(unfinished)]


def _peek(chunks: Iterator[bytes], is_enough: Callable[[bytes], bool]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    while not is_enough(head) and (chunk := next(chunks, b"")):
        head += chunk
    return head, chain([head], chunks)


def _unpacked(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Not the gzip module, which waits for a full buffer and can't tell a bomb."""
    broken = PostwardenError(f"{name} is no whole gzip file: copy or make it again")
    member, text = zlib.decompressobj(_GZIP_WINDOW), bytearray()
    for packed in chunks:
        while packed:
            if member.eof:  # `cat a.gz b.gz` is a gzip file too.
                member = zlib.decompressobj(_GZIP_WINDOW)
            try:
                text += member.decompress(packed[:_PACKED_PIECE], _PACKED_PIECE * _MOST_RATIO)
            except zlib.error:
                raise broken from None
            if member.unconsumed_tail and not member.eof:
                raise PostwardenError(
                    f"{name} unpacks to over {_MOST_RATIO} times its size, as a gzip bomb does: "
                    "if you trust it, unpack it first"
                )
            packed = member.unused_data + packed[_PACKED_PIECE:]
            while len(text) >= _BYTES_A_READ or (text and not packed):
                yield bytes(text[:_BYTES_A_READ])
                del text[:_BYTES_A_READ]
    if not member.eof:
        raise broken

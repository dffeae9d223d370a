"""Unpack a compressed record batch a piece at a time. A megabyte of zstd can hold thirty gigabytes of records."""

import struct
from collections.abc import Callable, Iterator
from compression import gzip, zstd
from functools import partial
from io import BufferedIOBase, BytesIO
from typing import NamedTuple

import cramjam
import lz4.frame
from aiokafka.record.util import decode_varint, encode_varint

MOST_RECORD_BYTES, MOST_HEADERS = 16 << 20, 100_000
_CHUNK_BYTES = 1 << 18

# Kafka's record batch, version 2: the offsets of the header's fields.
_LENGTH, _AFTER_LENGTH, _CODEC, _COUNT, _RECORDS = 8, 12, 22, 57, 61
_CODEC_MASK = 7
_LONGEST_VARINT = 5  # Of a record's length. No record is shorter than this.
_LONGEST_START = 21  # A record's length, attributes, timestamp and offset.
_NO_KEY_VALUE_OR_HEADERS = b"\x01\x01\x00"
_XERIAL_MAGIC, _XERIAL_HEADER_BYTES = b"\x82SNAPPY\0", 16


class Piece(NamedTuple):
    """An uncompressed record batch, with some of the original's records."""

    batch: bytes
    is_emptied: bool = False  # Its one record was over the limits, and only the offset and timestamp are left.


def is_compressed(batch: memoryview) -> bool:
    return bool(batch[_CODEC] & _CODEC_MASK)


def unpack(batch: memoryview) -> Iterator[Piece]:
    header, pending, to_skip = batch[:_RECORDS], bytearray(), 0
    for chunk in _CHUNKS_BY_CODEC[batch[_CODEC] & _CODEC_MASK](batch[_RECORDS:]):
        if to_skip >= len(chunk):
            to_skip -= len(chunk)
            continue
        pending += chunk[to_skip:]
        to_skip = 0
        while len(pending) >= _LONGEST_VARINT:
            end = _end_of_record(pending, 0)
            if len(pending) < (_LONGEST_START if end > MOST_RECORD_BYTES else end):
                break
            if end > MOST_RECORD_BYTES or (end > MOST_HEADERS and _header_count(pending) > MOST_HEADERS):
                yield Piece(_as_batch(header, 1, _emptied(pending)), is_emptied=True)
                to_skip = max(end - len(pending), 0)
            else:
                count, end = _whole_records(pending)
                yield Piece(_as_batch(header, count, pending[:end]))
            del pending[:end]


def _end_of_record(records: bytearray, start: int) -> int:
    length, after_length = decode_varint(records, start)
    return int(after_length + length)


def _whole_records(records: bytearray) -> tuple[int, int]:
    """Count the first record and the whole ones after it, up to any that is large enough to be over a limit."""
    count, end = 1, _end_of_record(records, 0)
    while end + _LONGEST_VARINT <= len(records):
        if (following := _end_of_record(records, end)) > min(len(records), end + MOST_HEADERS):
            break
        count, end = count + 1, following
    return count, end


def _bounds_of_start(record: bytearray) -> tuple[int, int]:
    """Find a record's attributes, timestamp and offset, which lie between its length and its key."""
    _, start = decode_varint(record, 0)
    _, after_timestamp = decode_varint(record, start + 1)
    return start, decode_varint(record, after_timestamp)[1]


def _header_count(record: bytearray) -> int:
    _, position = _bounds_of_start(record)
    for _ in ("key", "value"):
        length, position = decode_varint(record, position)
        position += max(length, 0)
    return int(decode_varint(record, position)[0])


def _emptied(record: bytearray) -> bytearray:
    body, length = record[slice(*_bounds_of_start(record))] + _NO_KEY_VALUE_OR_HEADERS, bytearray()
    encode_varint(len(body), length.append)
    return length + body


def _as_batch(original_header: memoryview, count: int, records: bytearray) -> bytes:
    header = bytearray(original_header)
    header[_CODEC] &= ~_CODEC_MASK
    struct.pack_into(">i", header, _LENGTH, _RECORDS - _AFTER_LENGTH + len(records))
    struct.pack_into(">i", header, _COUNT, count)
    return b"".join((header, records))


def _file_chunks(open_file: Callable[[BytesIO], BufferedIOBase], packed: memoryview) -> Iterator[bytes]:
    with open_file(BytesIO(packed)) as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _snappy_chunks(packed: memoryview) -> Iterator[bytes]:
    """Snappy can only be unpacked by whole blocks, but none is over 22 times its packed size."""
    for block in _snappy_blocks(packed):
        unpacked = memoryview(cramjam.snappy.decompress_raw(block))
        for start in range(0, len(unpacked), _CHUNK_BYTES):
            yield bytes(unpacked[start : start + _CHUNK_BYTES])


def _snappy_blocks(packed: memoryview) -> Iterator[memoryview]:
    """Java's client frames small blocks as the xerial library does, and librdkafka writes one bare block."""
    if packed[: len(_XERIAL_MAGIC)] != _XERIAL_MAGIC:
        yield packed
        return
    end = _XERIAL_HEADER_BYTES
    while (start := end + 4) < len(packed):
        end = start + int.from_bytes(packed[end:start])
        yield packed[start:end]


_CHUNKS_BY_CODEC: dict[int, Callable[[memoryview], Iterator[bytes]]] = {
    1: partial(_file_chunks, gzip.open),
    2: _snappy_chunks,
    3: partial(_file_chunks, lz4.frame.open),
    4: partial(_file_chunks, zstd.open),
}

"""Make aiokafka's fetcher safe on whatever a topic holds. It offers no hooks, so this replaces three of its names.

- It unpacks a compressed record batch whole, and bounds a poll only by the count of its records.
- It raises on a header name that is not UTF-8, which Kafka stores. No seek gets past such a record.
"""

from collections.abc import Iterator
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from aiokafka import ConsumerRecord
from aiokafka.consumer import fetcher
from aiokafka.consumer.fetcher import Fetcher, FetchResult
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy

from postwarden.worker.kafka.sizes import size_of
from postwarden.worker.kafka.unpacking import is_compressed, unpack

BYTES_A_POLL = 2 << 20  # A poll ends with the record that takes it past this.

_bytes_left: ContextVar[int] = ContextVar("bytes_left")
_poll = Fetcher.fetched_records


class UnreadValue:
    """The value of a record that was too large to unpack. It is longer than any limit, so every check refuses it."""

    def __len__(self) -> int:
        return 1 << 31


def make_fetching_safe() -> None:
    fetcher.MemoryRecords, fetcher.FetchResult, Fetcher.fetched_records = _Batches, _BoundedResult, _bounded_poll


async def _bounded_poll(self: Fetcher, *arguments: Any, **options: Any) -> Any:
    _bytes_left.set(BYTES_A_POLL)
    return await _poll(self, *arguments, **options)


class _BoundedResult(FetchResult):  # type: ignore[misc]
    """One partition's fetched records. The partitions of a poll share its bytes."""

    _partition_records: Iterator[ConsumerRecord] | None

    def getall(self, max_records: int | None = None) -> list[ConsumerRecord]:
        records: list[ConsumerRecord] = []
        if (left := _bytes_left.get()) <= 0 or not self.check_assignment(self._topic_partition):
            return records
        for record in self._partition_records or ():
            records.append(record)
            left -= size_of(record)
            if left <= 0 or len(records) == max_records:
                self._update_position()
                break
        else:
            self._update_position()
            self._partition_records = None
        _bytes_left.set(left)
        return records


class _Batches(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> Any:
        raw, batch = self._next_slice, super().next_batch()
        return _Batch(batch, raw) if isinstance(batch, DefaultRecordBatch) else batch


class _Batch:
    def __init__(self, parsed: Any, raw: memoryview) -> None:
        self._parsed, self._raw = parsed, raw

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parsed, name)

    def __next__(self) -> Any:
        return next(self._parsed)  # Only for a transaction's marker, which is never compressed.

    def __iter__(self) -> Iterator[Any]:
        if not is_compressed(self._raw):
            yield from _records(self._raw)
            return
        for piece in unpack(self._raw):
            yield from map(_unread, _records(piece.batch)) if piece.is_emptied else _records(piece.batch)


def _records(uncompressed: bytes | memoryview) -> Iterator[Any]:
    try:
        yield from DefaultRecordBatch(uncompressed)
    except UnicodeDecodeError:
        # Read again as the Java client would, with U+FFFD for each bad byte. The fetcher skips offsets that it has had.
        batch = _DefaultRecordBatchPy(uncompressed)
        batch._buffer = _LenientBytes(batch._buffer)
        yield from batch


def _unread(emptied: Any) -> SimpleNamespace:
    kept = {name: getattr(emptied, name) for name in ("offset", "timestamp", "timestamp_type", "checksum")}
    return SimpleNamespace(key=None, value=UnreadValue(), headers=(), **kept)


class _LenientBytes(bytes):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _LenientBytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)

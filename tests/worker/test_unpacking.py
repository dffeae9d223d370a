import tracemalloc
from functools import partial
from unittest.mock import patch

import pytest
from aiokafka import codec
from aiokafka.record import default_records
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchBuilderPy
from hypothesis import given
from hypothesis import strategies as st

from postwarden.worker.kafka import unpacking

CODECS = {"gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
PADDING = (None, b"x" * 300, [])  # A batch that doesn't shrink is left uncompressed.
some_bytes = st.none() | st.binary(max_size=30) | st.integers(0, 900).map(lambda length: b"y" * length)
records = st.tuples(some_bytes, some_bytes, st.lists(st.tuples(st.text("abé", max_size=3), some_bytes), max_size=2))


def packed(records, codec_name):
    builder = _DefaultRecordBatchBuilderPy(2, CODECS[codec_name], 0, -1, -1, 0, 1 << 30)
    for number, (key, value, headers) in enumerate(records):
        builder.append(3 * number, 10**12 + number * 10**9, key, value, headers)
    return memoryview(bytes(builder.build()))


def read(batch):
    return [(each.offset, each.timestamp, each.key, each.value, each.headers) for each in DefaultRecordBatch(batch)]


def unpacked(batch):
    return [(*record, piece.is_emptied) for piece in unpacking.unpack(batch) for record in read(piece.batch)]


@given(st.lists(records, max_size=12), st.sampled_from(list(CODECS)), st.integers(1, 2000))
def test_pieces_hold_the_records_of_the_whole_wherever_the_chunks_end(records, codec_name, chunk_bytes):
    batch = packed([*records, PADDING], codec_name)
    with patch.multiple(unpacking, _CHUNK_BYTES=chunk_bytes, MOST_RECORD_BYTES=600, MOST_HEADERS=100):
        found = unpacked(batch)
    for whole, (*record, is_emptied) in zip(read(batch), found, strict=True):
        content = sum(len(part or b"") for part in (*whole[2:4], *(value for _, value in whole[4])))
        assert tuple(record) == ((*whole[:2], None, None, []) if is_emptied else whole)
        assert content > 550 if is_emptied else content < 600


def test_snappy_without_framing_is_read_as_librdkafka_writes_it(monkeypatch):
    monkeypatch.setattr(default_records, "snappy_encode", partial(codec.snappy_encode, xerial_compatible=False))
    batch = packed([PADDING] * 2000, "snappy")
    assert unpacked(batch) == [(*record, False) for record in read(batch)]


def test_a_record_with_too_many_headers_is_emptied():
    crowded = [(b"key", b"value", [("", None)] * (unpacking.MOST_HEADERS + extra)) for extra in (0, 1)]
    assert [record[-1] for record in unpacked(packed([PADDING, *crowded], "zstd"))] == [False, False, True]


@pytest.mark.parametrize("codec_name", CODECS)
def test_a_vast_record_is_never_in_memory(codec_name):
    batch = packed([(None, b"x" * 50_000_000, []), PADDING], codec_name)
    tracemalloc.start()
    found, (_, peak) = unpacked(batch), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [(value, is_emptied) for *_, value, _, is_emptied in found] == [(None, True), (PADDING[1], False)]
    assert peak < 8_000_000

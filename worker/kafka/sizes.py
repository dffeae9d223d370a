"""The sizes of records, and the limits on them."""

from collections.abc import Sequence

from aiokafka import ConsumerRecord

# Azure Event Hubs refuses a request over 1,046,528 bytes. This is also just under Kafka's default for a record batch.
MOST_REQUEST_BYTES = 1_046_000
_HEADER_OVERHEAD = 10  # An upper bound, from Kafka's record format.


def size_of(record: ConsumerRecord) -> int:
    size: int = record.serialized_key_size + record.serialized_value_size
    return size + headers_size(record.headers) if record.headers else size


def headers_size(headers: Sequence[tuple[str, bytes | None]]) -> int:
    return sum([len(name.encode()) + len(content or b"") + _HEADER_OVERHEAD for name, content in headers])

"""Turn each input record into a verdict or a dead letter."""

from collections.abc import Callable
from typing import NamedTuple

import orjson
from aiokafka import ConsumerRecord

from postwarden.models.sheet import Sheet
from postwarden.worker.isolation import GuardedModel
from postwarden.worker.kafka.cluster import Topic
from postwarden.worker.kafka.keys import id_from_key
from postwarden.worker.kafka.sender import Headers, Record, fits
from postwarden.worker.metrics import STAGE_SECONDS
from postwarden.worker.posts import Event, InvalidPost, Skipped
from postwarden.worker.tally import Tally

NOTE_PREFIX = "postwarden."
ERROR, DETAIL, SOURCE, OMITTED = (NOTE_PREFIX + name for name in ("error", "detail", "source", "omitted"))
_ENDING = b',"source":{"topic":%b,"partition":%d,"offset":%d}}'


class Outcome(NamedTuple):
    verdicts: list[Record]
    dead_letters: list[Record]
    sources: list[ConsumerRecord]  # The input, less the events that were skipped.
    results: list[Record]  # The verdict or dead letter of each.
    tally: Tally


def process(
    decode: Callable[[bytes], Event], model: GuardedModel, output: Topic, dead: Topic, records: list[ConsumerRecord]
) -> Outcome:
    with STAGE_SECONDS.labels("decode").time():
        events = [None if record.value is None else decode(record.value) for record in records]
        decoded = [event for event in events if not isinstance(event, Skipped)]
        if skipped := len(events) - len(decoded):
            records = [record for record, event in zip(records, events, strict=True) if not isinstance(event, Skipped)]
    with STAGE_SECONDS.labels("classify").time():
        posts, sheet = model.label(decoded)
    with STAGE_SECONDS.labels("encode").time():
        results = _verdict_records(records, sheet)
        faults = {
            row: post if type(post) is InvalidPost else _too_large(output)
            for row, (post, result) in enumerate(zip(posts, results, strict=True))
            if type(post) is InvalidPost or not fits(result, output)
        }
        verdicts = results
        if faults:
            kept = [row for row in range(len(results)) if row not in faults]
            verdicts, sheet = [results[row] for row in kept], sheet.only(kept)
            for row, fault in faults.items():
                results[row] = _dead_letter(records[row], fault, dead)
        codes = [fault.code for fault in faults.values()]
        tally = Tally(sheet, codes, [record.timestamp for record in records], skipped)
        return Outcome(verdicts, [results[row] for row in faults], records, results, tally)


def _verdict_records(records: list[ConsumerRecord], sheet: Sheet) -> list[Record]:
    """They are all from one topic."""
    if not records:
        return []
    ids = [_id_of(record) if own is None else own for record, own in zip(records, sheet.ids, strict=True)]
    topic = orjson.dumps(records[0].topic)
    values = sheet._replace(ids=ids).as_json([_ENDING % (topic, record.partition, record.offset) for record in records])
    return list(zip(map(str.encode, ids), values, [[*record.headers] for record in records], strict=True))


def _id_of(record: ConsumerRecord) -> str:
    return id_from_key(record.key) if record.key else source_of(record)


def _too_large(output: Topic) -> InvalidPost:
    detail = f"with its id, meta and headers, the verdict is over the output topic's {output.most_bytes} bytes"
    return InvalidPost("verdict_too_large", detail)


def _dead_letter(record: ConsumerRecord, invalid: InvalidPost, topic: Topic) -> Record:
    notes: Headers = [
        (ERROR, invalid.code.encode()),
        (DETAIL, invalid.detail.encode()),
        (SOURCE, source_of(record).encode()),
    ]
    whole = (record.key, record.value, [*record.headers, *notes])
    # One that can't be stored must not stop the stream. Its source says where the record still is.
    return whole if fits(whole, topic) else (None, b"", [*notes, (OMITTED, b"too large for this topic")])


def source_of(record: ConsumerRecord) -> str:
    return f"{record.topic}-{record.partition}-{record.offset}"

"""Turn each input record into a verdict or a dead letter."""

from collections.abc import Callable
from typing import NamedTuple

import orjson
from aiokafka import ConsumerRecord

from models.verdicts import Verdict
from worker.isolation import GuardedModel
from worker.kafka.cluster import Topic
from worker.kafka.sender import Headers, Record, fits
from worker.metrics import STAGE_SECONDS
from worker.posts import Event, InvalidPost, Skipped
from worker.tally import Tally

NOTE_PREFIX = "postwarden."
ERROR, DETAIL, SOURCE, OMITTED = (NOTE_PREFIX + name for name in ("error", "detail", "source", "omitted"))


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
        posts, verdicts = model.label(decoded)
    with STAGE_SECONDS.labels("encode").time():
        labelled, letters, results, kept, codes = [], [], [], [], []
        for record, post, verdict in zip(records, posts, verdicts, strict=True):
            result = post if type(post) is InvalidPost else _verdict_record(record, verdict, output)
            if isinstance(result, InvalidPost):
                codes.append(result.code)
                result = _dead_letter(record, result, dead)
                letters.append(result)
            else:
                kept.append(verdict)
                labelled.append(result)
            results.append(result)
        tally = Tally(kept, codes, [record.timestamp for record in records], skipped)
        return Outcome(labelled, letters, records, results, tally)


def _verdict_record(record: ConsumerRecord, verdict: Verdict, output: Topic) -> Record | InvalidPost:
    if verdict["id"] is None:
        verdict["id"] = record.key.decode(errors="backslashreplace") if record.key else source_of(record)
    verdict["source"] = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
    if fits(labelled := (verdict["id"].encode(), orjson.dumps(verdict), list(record.headers)), output):
        return labelled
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

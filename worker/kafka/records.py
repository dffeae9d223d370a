"""Turn each input record into a verdict or a dead letter."""

from typing import NamedTuple

import orjson
from aiokafka import ConsumerRecord

from models.classifier import Classifier
from worker.kafka.cluster import Topic
from worker.kafka.sender import Headers, Record, fits
from worker.labelling import label
from worker.posts import InvalidPost, decode_post


class Outcome(NamedTuple):
    verdicts: list[Record]
    dead_letters: list[Record]


def process(classifier: Classifier, records: list[ConsumerRecord], output: Topic, dead: Topic) -> Outcome:
    posts = [None if record.value is None else decode_post(record.value) for record in records]
    outcome = Outcome([], [])
    for record, post, verdict in zip(records, posts, label(classifier, posts), strict=True):
        if type(post) is InvalidPost:
            outcome.dead_letters.append(_dead_letter(record, post, dead))
            continue
        if verdict["id"] is None:
            verdict["id"] = record.key.decode(errors="backslashreplace") if record.key else _source(record)
        verdict["source"] = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
        labelled = (verdict["id"].encode(), orjson.dumps(verdict), list(record.headers))
        if fits(labelled, output):
            outcome.verdicts.append(labelled)
        else:
            detail = f"with its id, meta and headers, the verdict is over the output topic's {output.most_bytes} bytes"
            outcome.dead_letters.append(_dead_letter(record, InvalidPost("verdict_too_large", detail), dead))
    return outcome


def _dead_letter(record: ConsumerRecord, invalid: InvalidPost, topic: Topic) -> Record:
    notes: Headers = [
        ("postwarden.error", invalid.code.encode()),
        ("postwarden.detail", invalid.detail.encode()),
        ("postwarden.source", _source(record).encode()),
    ]
    whole = (record.key, record.value, [*record.headers, *notes])
    # One that can't be stored must not stop the stream. Its source says where the record still is.
    return whole if fits(whole, topic) else (None, b"", [*notes, ("postwarden.omitted", b"too large for this topic")])


def _source(record: ConsumerRecord) -> str:
    return f"{record.topic}-{record.partition}-{record.offset}"

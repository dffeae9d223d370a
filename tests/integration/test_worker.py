import asyncio
import json
import re
import signal
import socket
import subprocess

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import DefaultPartitioner
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

from tests.helpers import POSTWARDEN, SAMPLE_TEXTS, as_lines, assert_one_line_error, json_lines, postwarden
from tests.integration.harness import labelled_ids, peak_memory, post, publish_many, publish_posts, wait_until


def test_publish_run_and_tail_give_what_classify_gives(topics):
    posts = as_lines({"id": number, "text": text, "meta": [number, 0.5]} for number, text in enumerate(SAMPLE_TEXTS))
    assert topics.command("publish", "-", stdin=posts).returncode == 0
    topics.start_worker()
    verdicts = json_lines(topics.command("tail", "--count", len(SAMPLE_TEXTS)).stdout)

    sources = [verdict.pop("source") for verdict in verdicts]
    assert sorted(verdicts, key=lambda verdict: int(verdict["id"])) == json_lines(
        postwarden("classify", stdin=posts).stdout
    )
    keys = {
        (record.topic, record.partition, record.offset): record.key.decode() for record in topics.read(topics.input)
    }
    assert [keys[tuple(source.values())] for source in sources] == [verdict["id"] for verdict in verdicts]
    partitions = list(range(6))
    assert all(
        record.partition == DefaultPartitioner()(record.key, partitions, partitions)
        for record in topics.read(topics.output)
    )


def test_ids_headers_and_tombstones(topics):
    topics.create(topics.input)
    headers = [("trace", b"abc"), ("trace", None)]
    topics.produce(
        {"key": b"ignored", "value": post(id=1, text="hi"), "headers": headers},
        {"key": b"from-key", "value": post(text="hi")},
        {"value": post(text=" ")},
        {"key": b"gone", "value": None},
        {"key": b"\xff", "value": post(text="\ud83d")},
    )
    topics.start_worker()
    topics.wait_until_drained()
    records = {record.key.decode(): record for record in topics.read(topics.output)}
    verdicts = {key: json.loads(record.value) for key, record in records.items()}
    assert {verdict["id"]: (verdict["status"], verdict["action"]) for verdict in verdicts.values()} == {
        "1": ("ok", "allow"),
        "from-key": ("ok", "allow"),
        f"{topics.input}-0-2": ("empty", "allow"),
        "gone": ("deleted", None),
        "\\xff": ("ok", "allow"),
    }
    assert all(key == verdict["id"] for key, verdict in verdicts.items())
    assert list(records["1"].headers) == headers


def test_a_bad_record_becomes_a_dead_letter_and_the_stream_goes_on(topics):
    topics.create(topics.input)
    topics.produce(
        {"key": b"k", "value": b"secret \xff", "headers": [("trace", b"abc")]},
        {"value": post(text="secret " * 10_000)},
        {"value": post(id=1, text="secret")},
    )
    worker = topics.start_worker()
    topics.wait_until_drained()
    letters = {dict(letter.headers)["postwarden.error"]: letter for letter in topics.read(topics.dead)}
    assert letters.keys() == {b"invalid_utf8", b"text_too_long"}
    letter = letters[b"invalid_utf8"]
    assert (letter.key, letter.value, letter.headers[0]) == (b"k", b"secret \xff", ("trace", b"abc"))
    assert dict(letter.headers)["postwarden.source"] == f"{topics.input}-0-0".encode()
    assert b"UTF-8" in dict(letter.headers)["postwarden.detail"]
    assert labelled_ids(topics) == [1]
    assert "secret" not in worker.log()


def test_records_that_grow_past_the_brokers_limit_do_not_stop_the_stream(topics):
    topics.create(topics.input)
    wide, huge, vast = post(text="hi", meta="x" * 2_000_000), b"x" * 6_000_000, b"x" * 20_000_000
    topics.produce(*({"value": value} for value in (wide, huge, vast, post(id=1, text="hi"))), compression_type="gzip")
    topics.start_worker()
    topics.wait_until_drained()
    letters = [(dict(letter.headers), letter.value) for letter in topics.read(topics.dead)]
    assert [
        (headers["postwarden.error"], "postwarden.omitted" in headers, len(value)) for headers, value in letters
    ] == [
        (b"verdict_too_large", False, len(wide)),
        (b"record_too_large", False, len(huge)),
        (b"record_too_large", True, 0),
    ]
    assert labelled_ids(topics) == [1]


@pytest.mark.parametrize("compression", [0, 1], ids=["plain", "gzip"])
def test_a_header_name_that_is_not_utf8_stops_neither_worker_nor_learner(stack, topics, compression):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    async def produce():
        async with AIOKafkaProducer(bootstrap_servers=topics.brokers) as producer:
            batch = producer.create_batch()
            batch._builder = _DefaultRecordBatchBuilderPy(2, compression, 0, -1, -1, 0, 1 << 16)
            for number, headers in enumerate([[], [(Latin1("café"), b"x")], []]):
                batch.append(timestamp=None, key=None, value=post(id=number, text="hi " * 50), headers=headers)
            await (await producer.send_batch(batch, topics.input, partition=0))

    topics.create(topics.input)
    asyncio.run(produce())
    topics.start_worker()
    topics.wait_until_drained()
    verdicts = sorted((record.key, list(record.headers)) for record in topics.read(topics.output))
    assert verdicts == [(b"0", []), (b"1", [("caf\ufffd", b"x")]), (b"2", [])]
    topics.start("hashtags", f"--redis-url={stack.redis_url}")
    wait_until(lambda: topics.committed("-hashtags") == 3)


@pytest.mark.parametrize(
    "large",
    [
        {"value": post(text="hi", padding="x" * 500_000)},
        {"value": post(id=1, text="hi"), "key": b"x" * 500_000},
        {"value": post(text="hi"), "headers": [("padding", b"x" * 500_000)]},
    ],
    ids=["value", "key", "header"],
)
def test_memory_is_bounded_when_records_are_large_and_compress_well(topics, large):
    topics.create(topics.input)
    topics.produce(*[large] * 800, compression_type="zstd", partitioner=lambda *_: 0)
    worker = topics.start_worker()
    assert peak_memory(worker, until=lambda: topics.committed() == 800) < 500_000_000


def test_batches_keep_to_a_topics_own_size_limit(topics):
    topics.create(topics.output, max_message_bytes=5000)
    publish_many(topics, 500)
    topics.start_worker()
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(500))


def test_aborted_posts_are_not_labelled_and_the_lag_reaches_zero(topics):
    async def transact():
        async with AIOKafkaProducer(bootstrap_servers=topics.brokers, transactional_id=topics.group) as producer:
            for number, finish in enumerate((producer.commit_transaction, producer.abort_transaction)):
                await producer.begin_transaction()
                await producer.send_and_wait(topics.input, post(id=number, text="hi"))
                await finish()

    topics.start_worker()
    asyncio.run(transact())
    wait_until(lambda: topics.committed() == 4)  # Two records and two markers.
    assert labelled_ids(topics) == [0]


def test_publish_names_bad_rows_and_sends_the_rest(topics):
    content = b'{"text": "a"}\nnonsense\n' + as_lines(
        [{"text": "b", "meta": "x" * 2_000_000}, {"id": "c", "text": "c"}]
    )
    result = topics.command("publish", "-", stdin=content)
    assert result.returncode == 1
    assert b"row 2: invalid_json" in result.stderr
    assert b"row 3: record_too_large" in result.stderr
    assert sorted(record.value for record in topics.read(topics.input)) == [post(id="c", text="c"), post(text="a")]


def test_rows_without_ids_get_ids_of_their_own_on_every_run(topics):
    files = [b'{"text": "a"}\n{"id": "", "text": "b"}\n', b"id,text\n,a\n ,b\n", b"a\nb\n", b"a\nb\n"]
    logs = [topics.command("publish", "-", stdin=content).stderr.decode() for content in files]
    prefixes = [re.search(r"the id (\w+)-N", log)[1] for log in logs]
    topics.start_worker()
    topics.wait_until_drained()
    ids = sorted(json.loads(record.value)["id"] for record in topics.read(topics.output))
    assert ids == sorted({f"{prefix}-{row}" for prefix in prefixes for row in (1, 2)})


def test_a_tombstone_under_a_json_key_has_its_posts_id(topics):
    topics.create(topics.input)
    keys = [b'"0"', b'{"post_id": 1}', b'{"schema": {"type": "struct"}, "payload": {"id": 2}}', b"3"]
    for number, key in enumerate(keys):
        topics.produce({"key": key, "value": post(id=number, text="hi")}, {"key": key, "value": None})
    topics.start_worker()
    topics.wait_until_drained()
    latest = {record.key: json.loads(record.value)["status"] for record in topics.read(topics.output)}
    assert latest == dict.fromkeys([b"0", b"1", b"2", b"3"], "deleted")


def test_tail_prints_no_control_character(topics):
    codes = "\x9b\u202e\x7f\x1b"
    publish_posts(topics, [{"id": codes, "text": "hi", "meta": [codes]}])
    topics.start_worker()
    topics.wait_until_drained()
    topics.produce({"value": b"\x1b[2J\x9b\r"}, topic=topics.output)
    lines = topics.command("tail", "--count", 2).stdout.decode().split("\n")
    assert all(line.isprintable() for line in lines)
    (verdict,) = [json.loads(line) for line in lines if line.startswith("{")]
    assert (verdict["id"], verdict["meta"]) == (codes, [codes])


def test_publish_sends_a_slow_pipes_rows_at_once_and_ends_on_ctrl_c(topics):
    topics.create(topics.input)
    with subprocess.Popen([*POSTWARDEN, "publish", "-"], stdin=subprocess.PIPE, env=topics.environment) as publisher:
        publisher.stdin.write(post(text="hi") + b"\n")
        publisher.stdin.flush()
        wait_until(lambda: topics.size(topics.input) == 1)
        publisher.send_signal(signal.SIGINT)
        assert publisher.wait(30) == 130


def test_an_unreachable_broker_is_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        brokers = f"127.0.0.1:{closed.getsockname()[1]}"
        for command in (["run"], ["tail"], ["publish", "-"]):
            assert_one_line_error(postwarden(*command, "--brokers", brokers), 1, f"can't reach Kafka at {brokers}")

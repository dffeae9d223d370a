import asyncio
import re
import uuid
from contextlib import ExitStack
from urllib.parse import quote

import pytest
import uvloop

from postwarden.models.errors import PostwardenError
from postwarden.worker.hashtags.similar import TagSearch
from postwarden.worker.kafka.cluster import ensure_topics, explained_errors, open_admin
from postwarden.worker.local.stack import kafka_node
from postwarden.worker.settings import Settings
from tests.helpers import as_lines, assert_one_line_error, json_lines
from tests.integration import secured
from tests.integration.harness import Topics, wait_until
from tests.integration.secured import DESCRIBE, GROUP, PASSWORD, READ, TOPIC, WRITE, allow
from tests.tagged import FRIENDLY, with_tag

POSTS = as_lines({"text": text} for text in with_tag(FRIENDLY, "vorpx"))
TLS = {"security_protocol": "ssl", "ssl_ca_file": "ca.pem"}
MUTUAL = TLS | {"ssl_cert_file": "client.crt", "ssl_key_file": "client.key", "ssl_key_password": f"{PASSWORD}\n"}
USER = {"sasl_username": "admin", "sasl_password": f"{PASSWORD}\n"}
SIGNED = TLS | USER | {"security_protocol": "sasl_ssl"}
CLEAR = USER | {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "SCRAM-SHA-512"}
LEAST = SIGNED | {"sasl_username": "least"}
REDIS_URL = (
    f"rediss://least:{quote(PASSWORD, safe='')}@127.0.0.1:PORT/1"
    "?ssl_ca_certs=ca.pem&ssl_certfile=server.pem\n"  # Any certificate of that authority will do.
)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    secured.write_certificates(folder := tmp_path_factory.mktemp("certificates"))
    return folder


@pytest.fixture(autouse=True)
def _among_the_certificates(certificates, monkeypatch):
    monkeypatch.chdir(certificates)


@pytest.fixture(scope="module")
def ports():
    with ExitStack() as held:
        yield {name: held.enter_context(secured.reserved_port()) for name in (*secured.LISTENERS, "CLOSED", "REDIS")}


@pytest.fixture(scope="module")
def kafka(certificates, ports, tmp_path_factory):
    with secured.secured_kafka(tmp_path_factory.mktemp("kafka"), certificates, ports) as stack:
        yield stack


@pytest.fixture(scope="module")
def redis_url(certificates, ports, tmp_path_factory):
    with secured.secured_redis(tmp_path_factory.mktemp("redis"), certificates, ports["REDIS"]):
        yield REDIS_URL.replace("PORT", str(ports["REDIS"]))


@pytest.fixture
def topics(kafka, tmp_path):
    fresh = Topics(kafka.brokers, uuid.uuid4().hex, tmp_path)
    yield fresh
    fresh.kill_workers()


def use(topics, port, options, **more):
    options = options | more | {"brokers": f"127.0.0.1:{port}", "partitions": "1"}
    topics.environment |= {f"POSTWARDEN_{name.upper()}": value for name, value in options.items()}


def last_line(result):
    assert result.returncode == 1, result.stderr
    assert b"Traceback" not in result.stderr
    assert b"s3cret" not in result.stderr
    return result.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize(
    ("listener", "options"),
    [("MUTUAL", MUTUAL), ("SIGNED", SIGNED | {"sasl_mechanism": "scram-sha-256"}), ("SIGNED", LEAST)],
    ids=["mutual TLS", "SCRAM", "PLAIN with ACLs"],
)
def test_every_command_works(topics, ports, redis_url, listener, options):
    use(topics, ports[listener], options, redis_url=redis_url)
    if options is LEAST:
        for topic in (topics.input, topics.output, topics.dead, f"{topics.dead}.replayed"):
            topics.create(topic)
            for operation in (READ, WRITE):
                allow(topics, TOPIC, topic, operation)
        for group in (topics.group, f"{topics.group}-hashtags", f"{topics.group}-replay"):
            allow(topics, GROUP, group, READ)
    assert topics.command("publish", "-", stdin=POSTS).returncode == 0
    services = [topics.start("hashtags"), topics.start("run")]
    assert len(json_lines(topics.command("tail", f"--count={len(FRIENDLY)}").stdout)) == len(FRIENDLY)
    wait_until(lambda: topics.committed() == topics.committed("-hashtags") == len(FRIENDLY))
    replay = topics.command("replay")
    assert (replay.returncode, b"WARNING" in replay.stderr) == (0, False)
    assert TagSearch(Settings(redis_url=redis_url)).nearest("vorpx", 1)
    for service in services:
        assert "s3cret" not in service.log()
        assert "Redis failed" not in service.log()


@pytest.mark.parametrize(
    ("listener", "options"),
    [("TLS", TLS), ("SIGNED", SIGNED | {"sasl_mechanism": "SCRAM-SHA-512"}), ("CLEAR", CLEAR)],
    ids=["TLS", "SCRAM-SHA-512", "SASL without TLS"],
)
def test_the_other_ways_in(topics, ports, listener, options):
    use(topics, ports[listener], options)
    assert topics.command("publish", "-", stdin=POSTS).returncode == 0
    assert topics.size(topics.input) == len(FRIENDLY)


@pytest.mark.parametrize(
    ("address", "options", "cause"),
    [
        ("CLOSED", SIGNED, "connection refused"),
        ("ASTRAY", {}, "advertised.listeners"),
        ("SIGNED", SIGNED | {"sasl_password": "s3cret"}, "refused the user name or password"),
        ("CLEAR", CLEAR | {"sasl_password": "s3cret"}, "refused the user name or password"),
        ("TLS", TLS | {"ssl_ca_file": None}, "untrusted certificate"),
        ("SIGNED", SIGNED | {"ssl_ca_file": "other-ca.pem"}, "untrusted certificate"),
        ("localhost:TLS", TLS, "another host name"),
        ("MUTUAL", TLS, "wants a client certificate"),
        ("MUTUAL", TLS | {"ssl_cert_file": "stranger.pem"}, "wants a client certificate"),
        ("TLS", {}, "speaks TLS"),
        ("MUTUAL", {}, "speaks TLS"),
        ("SIGNED", CLEAR, "speaks TLS"),
        ("CLEAR", SIGNED, "does not speak TLS"),
        ("SIGNED", TLS, "wants SASL"),
        ("TLS", SIGNED, "takes no SASL"),
        ("CLEAR", CLEAR | {"sasl_mechanism": "PLAIN"}, "has not enabled PLAIN"),
        ("SIGNED", LEAST, "denies this user topic posts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_to_connect_names_its_cause(kafka, ports, address, options, cause):
    host, _, listener = address.rpartition(":")
    settings = Settings(brokers=f"{host or '127.0.0.1'}:{ports[listener]}", **options)
    with pytest.raises(PostwardenError, match=cause) as raised, explained_errors(settings):
        uvloop.run(ensure_topics(settings, "posts"))
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("command", ["run", "hashtags", "tail", "replay"])
def test_a_wrong_password_ends_each_command_with_one_line(topics, ports, redis_url, command):
    use(topics, ports["SIGNED"], SIGNED, sasl_password="s3cret", redis_url=redis_url)
    assert_one_line_error(topics.command(command), 1, "refused the user name or password")


def test_a_worker_needs_only_to_read_its_input_and_group_and_to_write_its_results(topics, ports):
    for topic, operation in ((topics.input, READ), (topics.output, WRITE), (topics.dead, WRITE)):
        topics.create(topic)
        allow(topics, TOPIC, topic, operation)
    allow(topics, GROUP, topics.group, READ)
    topics.produce({"value": b'{"text": "hello"}'}, {"value": b"not a post"})
    use(topics, ports["SIGNED"], LEAST)
    topics.start_worker()
    topics.wait_until_drained()
    assert (topics.size(topics.output), topics.size(topics.dead)) == (1, 1)


@pytest.mark.parametrize("rights", [(), (READ,)], ids=["none", "read only"])
def test_replay_without_the_rights_to_its_log_says_so_and_goes_by_its_group(topics, ports, rights):
    replay_log = f"{topics.dead}.replayed"
    for topic, operations in ((topics.input, [WRITE]), (topics.dead, [READ]), (replay_log, rights)):
        topics.create(topic)
        for operation in operations:
            allow(topics, TOPIC, topic, operation)
    allow(topics, GROUP, f"{topics.group}-replay", READ)
    topics.produce({"value": b"nonsense"}, topic=topics.dead)
    use(topics, ports["SIGNED"], LEAST)
    result = topics.command("replay")
    assert (result.returncode, topics.size(topics.input)) == (0, 1)
    assert all(word in result.stderr.decode() for word in (replay_log, "grant the ACL rights"))


def test_a_missing_right_is_named(topics, ports, redis_url):
    use(topics, ports["SIGNED"], LEAST, redis_url=redis_url)
    for topic in (topics.input, topics.output, topics.dead):
        topics.create(topic)
        allow(topics, TOPIC, topic, WRITE if topic == topics.output else DESCRIBE)
    assert "grant the ACL rights" in last_line(topics.command("publish", "-", stdin=POSTS))
    for command, group in (("run", topics.group), ("hashtags", f"{topics.group}-hashtags")):
        assert "denies this user its consumer group" in last_line(topics.command(command))
        allow(topics, GROUP, group, READ)
    assert f"denies this user access to topic {topics.input}" in last_line(topics.command("hashtags"))
    worker = topics.spawn("run")  # Having joined its group, it says why and tries again.
    wait_until(lambda: f"denies this user access to topic {topics.input}" in worker.log())


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("s3cret", "s3cret2", "refused the password"),
        ("least:.*@", "", "refused the password, or wants one"),
        ("least", "idle", "denies this user"),
        ("ca.pem", "other-ca.pem", "untrusted certificate"),
        ("127.0.0.1", "localhost", "another host name"),
        ("&ssl_certfile.*", "", "wants a client certificate|hung up"),
        (r"rediss(.*)\?.*", r"redis\1", "TLS port needs rediss://"),
        (r":\d+/", ":{CLOSED}/", "can't reach Redis"),
    ],
)
def test_a_redis_failure_names_its_cause(ports, redis_url, right, wrong, cause):
    with pytest.raises(PostwardenError, match=cause) as raised:
        TagSearch(Settings(redis_url=re.sub(right, wrong.format(**ports), redis_url))).nearest("vorpx", 1)
    assert "s3cret" not in str(raised.value)


def test_a_wrong_redis_password_ends_the_learner_but_not_the_labelling(topics, redis_url):
    topics.environment["POSTWARDEN_REDIS_URL"] = redis_url.replace("s3cret", "s3cret2")
    assert_one_line_error(topics.command("hashtags"), 1, "Redis refused the password")
    assert_one_line_error(topics.command("classify", "--text=hello #there"), 0, "Redis refused the password")


def test_new_topics_have_a_replica_on_each_broker_up_to_three(kafka, tmp_path):
    """Last, as it leaves the cluster with brokers that have gone."""

    settings = Settings(brokers=kafka.brokers)

    async def brokers_that_are_up():
        async with open_admin(settings) as admin:
            return (await admin.describe_cluster())["brokers"]

    async def replicas_once_there_are(brokers, prefix="on"):
        async with open_admin(settings) as admin:
            while len((await admin.describe_cluster())["brokers"]) < brokers:
                await asyncio.sleep(0.1)
            await ensure_topics(settings, name := f"{prefix}-{brokers}")
            (described,) = await admin.describe_topics([name])
        return {len(partition["replicas"]) for partition in described["partitions"]}

    first = (kafka.folder / "kafka.properties").read_text()
    assert asyncio.run(replicas_once_there_are(1)) == {1}
    with ExitStack() as nodes:
        for node in (2, 3, 4):
            listener = f"PLAINTEXT://127.0.0.1:{nodes.enter_context(secured.reserved_port())}"
            own = f"process.roles=broker\nnode.id={node}\nlisteners={listener}\nadvertised.listeners={listener}\n"
            (folder := tmp_path / str(node)).mkdir()
            nodes.callback(nodes.enter_context(kafka_node(first + own, folder)).process.kill)
            assert asyncio.run(replicas_once_there_are(node)) == {min(node, 3)}
    for _ in range(5):  # The killed brokers are still listed.
        assert asyncio.run(ensure_topics(settings, "on-4"))[0].name == "on-4"
    wait_until(lambda: len(asyncio.run(brokers_that_are_up())) == 1)
    assert asyncio.run(replicas_once_there_are(1, "in-an-outage")) == {3}

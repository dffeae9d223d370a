"""A broker and a Redis that check certificates, passwords and rights."""

import socket
from contextlib import contextmanager, suppress

import trustme
from aiokafka.protocol.admin import CreateAclsRequest
from cryptography.hazmat.primitives import serialization

from postwarden.worker.local.processes import running
from postwarden.worker.local.programs import redis_server
from postwarden.worker.local.stack import local_stack
from tests.integration.harness import wait_until

PASSWORD = "s3cret@/#"
TOPIC, GROUP, READ, WRITE, DESCRIBE = 2, 3, 3, 4, 8  # Kafka's codes for resources and operations.
_LITERAL, _ALLOW = 3, 3
LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "SIGNED": "SASL_SSL", "CLEAR": "SASL_PLAINTEXT", "ASTRAY": "PLAINTEXT"}


def write_certificates(folder):
    authority, stranger = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    stranger.cert_pem.write_to_path(folder / "other-ca.pem")
    for name, issuer, password in (
        ("server", authority, None),
        ("client", authority, PASSWORD),
        ("stranger", stranger, None),
    ):
        issued = issuer.issue_cert("127.0.0.1", common_name=name)
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,  # The only form that Kafka reads.
            serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption(),
        )
        certificate = issued.cert_chain_pems[0].bytes()
        for suffix, content in (("key", key), ("crt", certificate), ("pem", key + certificate)):
            (folder / f"{name}.{suffix}").write_bytes(content)


@contextmanager
def reserved_port():
    """It refuses connections, and is given to nothing else, but a server that names it may listen on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def secured_kafka(folder, certificates, ports):
    """The stack's own plain listener stays, for the tests' clients. ASTRAY advertises the CLOSED port."""

    def listeners(ports):
        return ",".join(["PLAINTEXT://127.0.0.1:$port", *(f"{name}://127.0.0.1:{ports[name]}" for name in LISTENERS)])

    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    users = " ".join(f'user_{user}="{PASSWORD}"' for user in ("admin", "least"))
    properties = f"""
listeners={listeners(ports)},CONTROLLER://127.0.0.1:$controller_port
advertised.listeners={listeners(ports | {"ASTRAY": ports["CLOSED"]})}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,{",".join(map(":".join, LISTENERS.items()))}
ssl.keystore.type=PEM
ssl.keystore.location={certificates}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={certificates}/ca.pem
listener.name.mutual.ssl.client.auth=required
ssl.principal.mapping.rules=RULE:.*CN=client.*/admin/,DEFAULT
listener.name.signed.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.signed.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required {users};
listener.name.signed.scram-sha-256.sasl.jaas.config={scram}
listener.name.signed.scram-sha-512.sasl.jaas.config={scram}
listener.name.clear.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.clear.scram-sha-512.sasl.jaas.config={scram}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:admin
"""
    options = [f"--add-scram=SCRAM-SHA-{bits}=[name=admin,password={PASSWORD}]" for bits in (256, 512)]
    with local_stack(folder=folder, more_properties=properties, format_options=options) as stack:
        yield stack
        stack.children[-1].process.kill()  # A clean stop would wait for the brokers that a test added.


def allow(topics, kind, name, operation):
    request = CreateAclsRequest(kind, name, _LITERAL, "User:least", "*", operation, _ALLOW)
    assert topics.admin(lambda admin: admin._send_request(request)).creation_responses[0][0] == 0


@contextmanager
def secured_redis(folder, certificates, port):
    """The user `least` has the rights that docs/security.md lists, and `idle` has none."""

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    (folder / "redis.conf").write_text(f"""
bind 127.0.0.1
port 0
tls-port {port}
tls-cert-file {certificates}/server.crt
tls-key-file {certificates}/server.key
tls-ca-cert-file {certificates}/ca.pem
requirepass "{PASSWORD}"
user least on ">{PASSWORD}" ~postwarden:* +select +mget +set +expire +unlink +zadd +zrange +zrem
user idle on ">{PASSWORD}"
""")
    with running("Redis", [redis_server(), "redis.conf"], folder) as redis:
        wait_until(lambda: redis.check_alive() or listens())
        yield

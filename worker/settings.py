"""Every setting, once. The command line makes a flag and a POSTWARDEN_* variable of each."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from models.errors import SettingError

_TOPIC = re.compile(r"(?!\.\.?$)[a-zA-Z0-9._-]{1,249}")
_BROKER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:(?P<port>[0-9]{1,5}))?")


def _setting(default: Any, help_text: str, kind: type = str, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"help": help_text, "type": kind})


@dataclass(frozen=True)
class Settings:
    brokers: str = _setting("localhost:9092", "Kafka brokers, comma-separated.")
    security_protocol: str = _setting("PLAINTEXT", "How to reach Kafka: PLAINTEXT, SSL, SASL_SSL or SASL_PLAINTEXT.")
    ssl_ca_file: Path | None = _setting(None, "The authorities to trust, in PEM.  [default: the system's]", Path)
    ssl_cert_file: Path | None = _setting(None, "Our certificate for mutual TLS, in PEM.", Path)
    ssl_key_file: Path | None = _setting(None, "Its private key, unless the certificate's file holds it.", Path)
    ssl_key_password: str | None = _setting(None, "The key's password, if it has one.", secret=True)
    sasl_mechanism: str = _setting("PLAIN", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
    sasl_username: str | None = _setting(None, "The user that SASL signs in as.")
    sasl_password: str | None = _setting(None, "Its password. Prefer the variable: a flag shows in `ps`.", secret=True)
    input_topic: str = _setting("posts", "The topic of posts.")
    output_topic: str = _setting("posts.labeled", "The topic of verdicts.")
    dead_letter_topic: str = _setting("posts.dead", "The topic of records that are no valid post.")
    partitions: int = _setting(6, "Partitions of a topic that postwarden creates.", int)
    group: str = _setting("postwarden", "The consumer group. Workers in one group share the posts.")
    session_timeout: int = _setting(10, "Seconds of silence after which the group hands on a worker's partitions.", int)
    stall_timeout: int = _setting(120, "Seconds of work without progress after which /healthz fails.", int)
    redis_url: str | None = _setting(
        None, "Where fresh hashtag vectors are kept, as redis://HOST:PORT/DB.", secret=True
    )
    most_lag: int = _setting(100_000, "How many records a learner may fall behind before it skips ahead.", int)
    metrics_port: int | None = _setting(None, "Serve /metrics, /healthz and /readyz on this port.", int)
    metrics_host: str = _setting("127.0.0.1", "The address to serve metrics on.")
    model: Path | None = _setting(None, "A bundle's folder.  [default: the packaged bundle]", Path)
    device: str = _setting("auto", "Where the GRU runs: auto, cpu, cuda or cuda:N.")
    policy: Path | None = _setting(None, "A TOML file of thresholds.  [default: the packaged policy]", Path)

    def __post_init__(self) -> None:
        for broker in self.broker_list:
            if not (match := _BROKER.fullmatch(broker)) or not 0 < int(match["port"] or 1) < 2**16:
                raise SettingError("--brokers must be HOST:PORT, or several of them with commas between")
        for topic in (self.input_topic, self.output_topic, self.dead_letter_topic):
            if not _TOPIC.fullmatch(topic):
                raise SettingError(f"{topic!r} can't be a topic: use up to 249 letters, digits, '.', '_' and '-'")
        if not 1 <= self.partitions <= 10_000:
            raise SettingError("--partitions must be from 1 to 10000")
        for name in ("most_lag", "session_timeout", "stall_timeout"):
            if getattr(self, name) < 1:
                raise SettingError(f"--{name.replace('_', '-')} must be at least 1")
        if self.metrics_port is not None and not 0 < self.metrics_port < 2**16:
            raise SettingError("--metrics-port must be from 1 to 65535")
        if not self.group:
            raise SettingError("--group can't be empty")

    @property
    def broker_list(self) -> list[str]:
        return [broker.strip() for broker in self.brokers.split(",")]

"""Every setting, once. The command line makes a flag and a POSTWARDEN_* variable of each."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from postwarden.models.errors import SettingError

_TOPIC = re.compile(r"(?!\.\.?$)[a-zA-Z0-9._-]{1,249}")
_BROKER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:(?P<port>[0-9]{1,5}))?")
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_INPUT_FORMATS = ("post", "jetstream", "mastodon")
TLS_SETTINGS = ("ssl_ca_file", "ssl_cert_file", "ssl_key_file", "ssl_key_password")
SASL_SETTINGS = ("sasl_mechanism", "sasl_username", "sasl_password")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def variable(name: str) -> str:
    return f"POSTWARDEN_{name.upper()}"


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
    input_format: str = _setting("post", "What a record is: a post, or a jetstream or mastodon event.")
    output_topic: str = _setting("posts.labeled", "The topic of verdicts.")
    dead_letter_topic: str = _setting("posts.dead", "The topic of records that are no valid post.")
    processes: int = _setting(1, "Workers to start on this host. Their metrics ports follow one another.", int)
    partitions: int = _setting(6, "Partitions of a topic that postwarden creates.", int)
    group: str = _setting("postwarden", "The consumer group. Workers in one group share the posts.")
    session_timeout: int = _setting(10, "Seconds of silence after which the group hands on a worker's partitions.", int)
    stall_timeout: int = _setting(120, "Seconds of work without progress after which /healthz fails.", int)
    most_model_failures: int = _setting(
        20, "Stop once the model has failed on this many posts, and on more than it labelled. 0 is never.", int
    )
    redis_url: str | None = _setting(
        None, "Where fresh hashtag vectors are kept, as redis://HOST:PORT/DB.", secret=True
    )
    most_lag: int = _setting(100_000, "How many records a learner may fall behind before it skips ahead.", int)
    metrics_port: int | None = _setting(None, "Serve /metrics and the health probes on this port.", int)
    metrics_host: str = _setting("127.0.0.1", "The address to serve metrics on.")
    host: str = _setting("127.0.0.1", "The address to serve HTTP on. Any but loopback needs --api-key.")
    port: int = _setting(8080, "The port to serve HTTP on. 0 picks a free one.", int)
    api_key: str | None = _setting(None, "The key that clients must give. Prefer the variable.", secret=True)
    model: Path | None = _setting(None, "A bundle's folder.  [default: the packaged bundle]", Path)
    device: str = _setting("auto", "Where the network runs: auto, cpu, cuda or cuda:N.")
    policy: Path | None = _setting(None, "A TOML file of thresholds and terms.  [default: the packaged policy]", Path)
    explain: bool = _setting(False, "Add the spans of the words that got a post flagged.", bool)

    def __post_init__(self) -> None:
        """No message quotes a value, as a secret may have been typed in the wrong place."""
        self._tidy()
        self._check_security()
        if "@" in self.brokers:
            raise SettingError("--brokers takes only HOST:PORT: a user goes in --sasl-username and --sasl-password")
        for broker in self.broker_list:
            if not (match := _BROKER.fullmatch(broker)) or not 0 < int(match["port"] or 1) < 2**16:
                raise SettingError("--brokers must be HOST:PORT, or several of them with commas between")
        for name in ("input_topic", "output_topic", "dead_letter_topic"):
            if not _TOPIC.fullmatch(getattr(self, name)):
                raise SettingError(f"{flag(name)} can't be a topic: use up to 249 letters, digits, '.', '_' and '-'")
        if self.input_format not in _INPUT_FORMATS:
            raise SettingError(f"--input-format must be one of {', '.join(_INPUT_FORMATS)}; csv is a --file-format")
        if not 1 <= self.partitions <= 10_000:
            raise SettingError("--partitions must be from 1 to 10000")
        for name in ("most_lag", "session_timeout", "stall_timeout"):
            if getattr(self, name) < 1:
                raise SettingError(f"{flag(name)} must be at least 1")
        if self.most_model_failures < 0:
            raise SettingError("--most-model-failures can't be negative")
        if self.metrics_port is not None and not 0 < self.metrics_port < 2**16:
            raise SettingError("--metrics-port must be from 1 to 65535")
        if not 0 <= self.port < 2**16:
            raise SettingError("--port must be from 0 to 65535")
        if not 1 <= self.processes <= 1024 or (self.metrics_port or 0) + self.processes > 2**16:
            raise SettingError("--processes must be from 1 to 1024, and leave each a metrics port below 65536")
        if not self.group:
            raise SettingError("--group can't be empty")

    def _tidy(self) -> None:
        object.__setattr__(self, "input_format", self.input_format.strip().lower())
        for name in ("security_protocol", "sasl_mechanism"):
            object.__setattr__(self, name, getattr(self, name).strip().upper())
        for name in ("sasl_username", "sasl_password", "ssl_key_password", "redis_url", "api_key"):
            # A secret that was made with `echo`, or from a file, ends in a line break.
            value = (getattr(self, name) or "").rstrip("\r\n")
            if re.search("[\ud800-\udfff]", value):
                raise SettingError(f"{flag(name)} is not UTF-8 text: check how it was encoded")
            object.__setattr__(self, name, value or None)

    def _check_security(self) -> None:
        for name, choices in (("security_protocol", _PROTOCOLS), ("sasl_mechanism", _MECHANISMS)):
            if getattr(self, name) not in choices:
                raise SettingError(f"{flag(name)} must be one of {', '.join(choices)}")
        for names, is_used, protocols in (
            (SASL_SETTINGS, self.uses_sasl, "SASL_SSL"),
            (TLS_SETTINGS, self.uses_tls, "SSL or SASL_SSL"),
        ):
            for name in names:
                if not is_used and getattr(self, name) != getattr(Settings, name):
                    raise SettingError(
                        f"{self.security_protocol} would ignore {flag(name)}: use --security-protocol {protocols}"
                    )
        if self.uses_sasl and not (self.sasl_username and self.sasl_password):
            raise SettingError(f"{self.security_protocol} signs in: give --sasl-username and --sasl-password")

    def as_variables(self) -> dict[str, str]:
        """For another postwarden process. Unlike flags, they don't show in `ps`."""
        return {variable(name): "" if value is None else str(value) for name, value in vars(self).items()}

    @property
    def replay_log_topic(self) -> str:
        return f"{self.dead_letter_topic}.replayed"

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def broker_list(self) -> list[str]:
        return [broker.strip() for broker in self.brokers.split(",")]

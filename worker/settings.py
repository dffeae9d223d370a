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
    input_topic: str = _setting("posts", "The topic of posts.")
    output_topic: str = _setting("posts.labeled", "The topic of verdicts.")
    dead_letter_topic: str = _setting("posts.dead", "The topic of records that are no valid post.")
    partitions: int = _setting(6, "Partitions of a topic that postwarden creates.", int)
    group: str = _setting("postwarden", "The consumer group. Workers in one group share the posts.")
    redis_url: str | None = _setting(
        None, "Where fresh hashtag vectors are kept, as redis://HOST:PORT/DB.", secret=True
    )
    most_lag: int = _setting(100_000, "How many records a learner may fall behind before it skips ahead.", int)
    metrics_port: int | None = _setting(None, "Serve /metrics on this port.", int)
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
        if self.most_lag < 1:
            raise SettingError("--most-lag must be at least 1")
        if self.metrics_port is not None and not 0 < self.metrics_port < 2**16:
            raise SettingError("--metrics-port must be from 1 to 65535")
        if not self.group:
            raise SettingError("--group can't be empty")

    @property
    def broker_list(self) -> list[str]:
        return [broker.strip() for broker in self.brokers.split(",")]

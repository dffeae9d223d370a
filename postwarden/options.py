"""Make flags and variables from the settings."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from worker.settings import Settings

Command = Callable[..., Any]
MODEL = ("model", "device", "policy", "redis_url")
METRICS = ("metrics_port", "metrics_host", "stall_timeout")
_TLS = ("ssl_ca_file", "ssl_cert_file", "ssl_key_file", "ssl_key_password")
CLUSTER = ("brokers", "partitions", "security_protocol", *_TLS, "sasl_mechanism", "sasl_username", "sasl_password")


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command the named settings' flags, and pass it one `settings`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**arguments: Any) -> Any:
            return command(Settings(**{name: arguments.pop(name) for name in names}), **arguments)

        for setting in reversed([setting for setting in fields(Settings) if setting.name in names]):
            kind = setting.metadata["type"]
            click.option(
                f"--{setting.name.replace('_', '-')}",
                envvar=f"POSTWARDEN_{setting.name.upper()}",
                type=click.Path(path_type=Path) if kind is Path else kind,
                default=setting.default,
                help=setting.metadata["help"],
                show_default=True,
                show_envvar=True,
            )(gather)
        return gather

    return decorate

"""Make flags and variables from the settings."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from worker.settings import SASL_SETTINGS, TLS_SETTINGS, Settings, flag

Command = Callable[..., Any]
MODEL = ("model", "device", "policy", "explain", "redis_url")
METRICS = ("metrics_port", "metrics_host", "stall_timeout")
CLUSTER = ("brokers", "partitions", "security_protocol", *TLS_SETTINGS, *SASL_SETTINGS)
_SECRETS = {setting.name for setting in fields(Settings) if not setting.repr}


class _DiscreetOption(click.Option):
    """Catches the slips after which click's own message would quote a secret."""

    def handle_parse_result(
        self, ctx: click.Context, opts: Mapping[str, Any], args: list[str]
    ) -> tuple[Any, list[str]]:
        is_stray = args and args[0] not in getattr(ctx.command, "commands", ())
        if is_stray and (_SECRETS & opts.keys() or "@" in "".join(args)):
            ctx.fail("A word belongs to no flag. Put quotes around a value that has spaces.")
        if self.name not in _SECRETS and str(opts.get(self.name or "")).startswith("--"):
            ctx.fail(f"Option '{self.opts[0]}' requires an argument.")  # It took the next flag for one.
        return super().handle_parse_result(ctx, opts, args)


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command the named settings' flags, and pass it one `settings`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**arguments: Any) -> Any:
            return command(Settings(**{name: arguments.pop(name) for name in names}), **arguments)

        for setting in reversed([setting for setting in fields(Settings) if setting.name in names]):
            kind = setting.metadata["type"]
            click.option(
                flag(setting.name),
                cls=_DiscreetOption,
                envvar=f"POSTWARDEN_{setting.name.upper()}",
                type=click.Path(path_type=Path) if kind is Path else kind,
                is_flag=kind is bool,
                default=setting.default,
                help=setting.metadata["help"],
                show_default=True,
                show_envvar=True,
            )(gather)
        return gather

    return decorate

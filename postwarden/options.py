"""Make flags and variables from the settings."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from postwarden.models.files.columns import FILE_FORMATS, Columns
from postwarden.worker.settings import SASL_SETTINGS, TLS_SETTINGS, Settings, flag, variable

type Command = Callable[..., Any]
MODEL = ("model", "device", "policy", "explain", "redis_url")
METRICS = ("metrics_port", "metrics_host", "stall_timeout")
CLUSTER = ("brokers", "partitions", "security_protocol", *TLS_SETTINGS, *SASL_SETTINGS)
_SECRETS = {setting.name for setting in fields(Settings) if not setting.repr}
_COLUMN_HELP = {
    "text": "The column or JSON field of the text.  [default: text]",
    "id": "That of the id.  [default: id, else one made from the row's number]",
    "label": "That of the label, whose values tell the question.  [default: label, decision or a question's name]",
}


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
                envvar=variable(setting.name),
                type=click.Path(path_type=Path) if kind is Path else kind,
                is_flag=kind is bool,
                default=setting.default,
                help=setting.metadata["help"],
                show_default=True,
                show_envvar=True,
            )(gather)
        return gather

    return decorate


def with_columns(labels: bool = True) -> Callable[[Command], Command]:
    """Give a command the flags that say how to read a file, and pass it one `columns`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(*settings: Settings, file_format: str, **arguments: Any) -> Any:
            text, row_id, label = (arguments.pop(f"{name}_column", None) for name in _COLUMN_HELP)
            return command(*settings, columns=Columns(text, row_id, label, file_format), **arguments)

        click.option(
            "--file-format",
            type=click.Choice(FILE_FORMATS, case_sensitive=False),
            default="auto",
            help="For a file whose name and first lines leave it in doubt.",
        )(gather)
        for name, help_text in reversed(_COLUMN_HELP.items()):
            if labels or name != "label":
                click.option(f"--{name}-column", metavar="NAME", help=help_text)(gather)
        return gather

    return decorate

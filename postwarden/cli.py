"""The `postwarden` command: gathers the commands, and turns every error into one line and an exit status."""

import os
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import click

from postwarden.commands import augment, data, evaluate, hashtags, label, local, precompile, serve, teach, train
from postwarden.models.errors import PostwardenError
from postwarden.worker.logs import start_logging

_INTERRUPTED = 130


@click.group(
    commands=[
        label.run,
        hashtags.hashtags,
        serve.serve,
        label.classify,
        label.publish,
        label.tail,
        label.replay,
        train.train,
        evaluate.evaluate,
        teach.teach,
        augment.augment,
        data.data,
        local.stack,
        local.demo,
        precompile.precompile,
    ],
    epilog='\b\nExample:\n  postwarden classify --text "you are a total moron"',
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="postwarden")
def postwarden() -> None:
    """Label social-media posts for aggression and offence as they stream through Kafka."""


def main() -> None:
    start_logging()
    try:
        sys.exit(postwarden.main(prog_name="postwarden", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'postwarden'} --help`.", 2)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except PostwardenError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except Exception as error:
        if os.environ.get("POSTWARDEN_DEBUG"):
            raise
        # Not its message, which might quote a post.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        _fail(
            f"unexpected {type(error).__name__} at {where}: set POSTWARDEN_DEBUG=1 for the traceback, and report it", 1
        )


def _fail(message: str, status: int) -> NoReturn:
    from postwarden.worker.output.terminal import without_codes

    click.echo(f"postwarden: {without_codes(message)}", err=True)  # It may hold a file's name.
    sys.exit(status)

"""Every command's --help, and shell completion."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from postwarden.cli import postwarden as root
from tests.helpers import postwarden

SLOW_IMPORTS = {"aiokafka", "faust", "numba", "numpy", "pydantic", "redis", "rich", "torch", "transformers", "uvicorn"}
ON_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def walk(command, *path):
    yield " ".join(path)
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, *path, name)


COMMANDS = list(walk(root, "postwarden"))


def parse(words):
    """Check the flags and their values, run nothing, and return the command that they reach."""
    context = root.make_context(words[0], words[1:])
    while isinstance(context.command, click.Group) and (rest := [*context._protected_args, *context.args]):
        name, command, rest = context.command.resolve_command(context, rest)
        context = command.make_context(name, rest, parent=context)
    return context.command_path


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_light_and_has_an_example_that_parses(command, monkeypatch):
    result = postwarden(*command.split()[1:], "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    imported = set(re.findall(r"(?m)\| +(\w+)[\w.]*$", result.stderr.decode()))
    assert "click" in imported
    assert imported & SLOW_IMPORTS == set()

    for kind in (click.Path, click.File):  # An example's files don't exist.
        monkeypatch.setattr(kind, "convert", lambda _, value, *__: Path(value))
    example = re.split(r"(?m)^ *Examples?:$", result.stdout.decode().replace("\\\n", ""))[1:]
    calls = re.findall(r"(?m)(?:^ +|[|&] )(postwarden .*?)(?= [|&<>#]|$)", "".join(example))
    reached = [re.sub(r" \[.*?\]", "", parse(shlex.split(call))) for call in calls]
    assert any(f"{each} ".startswith(f"{command} ") for each in reached), f"no example of {command}"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cl", ["classify"]),
        ("data ''", ["fetch", "list", "texts"]),
        ("data fetch --out data tra", ["trac1", "trac1-backtranslated"]),
        ("run --dead", ["--dead-letter-topic"]),
        ("classify --file-format t", ["tsv"]),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(_POSTWARDEN_COMPLETE=bash_source postwarden)"
        COMP_WORDS=(postwarden {typed})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        [[ $(complete -p postwarden) =~ -F\\ ([a-z_]+) ]] && ${{BASH_REMATCH[1]}} postwarden
        echo "${{COMPREPLY[@]}}"
    """
    result = subprocess.run(["bash", "-c", script], env=ON_PATH, capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (offered, "")


@pytest.mark.parametrize(("shell", "hook"), [("zsh", "#compdef postwarden"), ("fish", "--command postwarden")])
def test_other_shells_get_their_script(shell, hook):
    result = postwarden(env=os.environ | {"_POSTWARDEN_COMPLETE": f"{shell}_source"})
    assert result.returncode == 0
    assert hook in result.stdout.decode()

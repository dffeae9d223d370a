"""Read the deployment files, and hold what they say against the product."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import yaml

from postwarden.cli import postwarden
from postwarden.worker.kafka.run import _SECONDS_TO_FINISH
from postwarden.worker.settings import Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
SECONDS_TO_STOP = _SECONDS_TO_FINISH + 10  # The clients then close.


def image(instruction):
    return re.findall(rf"^{instruction} (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)


IMAGE_VARIABLES = dict(line.split("=", 1) for line in image("ENV"))
IMAGE_COMMAND = json.loads(image("CMD")[0])
METRICS_PORT = int(IMAGE_VARIABLES["POSTWARDEN_METRICS_PORT"])


def find(program):
    return shutil.which(
        program, path=os.pathsep.join([str(Path(sys.prefix, "test-programs/bin")), *os.get_exec_path()])
    )


def run(program, *arguments):
    assert find(program), f"{program} is not installed: run scripts/install-test-programs.sh"
    result = subprocess.run([find(program), *arguments], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def settings_in_container(monkeypatch, arguments, variables):
    """Parse a container's command line as `postwarden` would, and refuse a variable that its command doesn't read."""
    command = postwarden.commands[arguments[0]]
    variables = {name: value for name, value in (IMAGE_VARIABLES | variables).items() if name.startswith("POSTWARDEN")}
    assert set(variables) <= {option.envvar for option in command.params}
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables)
        parsed = command.make_context(command.name, list(arguments[1:])).params
    return Settings(**{field.name: parsed[field.name] for field in fields(Settings) if field.name in parsed})

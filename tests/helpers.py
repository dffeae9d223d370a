import json
import subprocess
import sys

from postwarden.worker.local.demo import SAMPLES

POSTWARDEN = [sys.executable, "-m", "postwarden"]
SAMPLE_TEXTS = SAMPLES.read_text("utf-8").splitlines()


def postwarden(*arguments, stdin=b"", **options):
    return subprocess.run([*POSTWARDEN, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options)


def json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def as_lines(posts):
    return "".join(json.dumps(post) + "\n" for post in posts).encode()


def assert_one_line_error(result, status, *words):
    message = result.stderr.decode()
    assert result.returncode == status, message
    assert len([line for line in message.splitlines() if "Compiling kernels" not in line]) == 1, message
    assert all(word in message for word in words), message

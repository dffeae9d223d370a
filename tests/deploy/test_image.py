"""The image's `precompile` step, in an environment of its own, whose kernels then run on what seems another CPU."""

import json
import os
import shlex
import site
import subprocess
import uuid
import venv
from pathlib import Path

import pytest

from postwarden.models.cpu_levels import LEVELS
from postwarden.worker.local.stack import local_stack
from tests.deploy.deployment import IMAGE_VARIABLES, ROOT, image
from tests.helpers import SAMPLE_TEXTS, as_lines, assert_one_line_error, json_lines, postwarden
from tests.integration.harness import Topics, wait_until
from tests.worker.http.harness import serving

LEVEL = LEVELS[-1]  # Any machine can run it. Each further level would cost most of a minute.
OTHER_CPU = f"""
from llvmlite import binding
binding.get_host_cpu_name = lambda: "generic"
binding.get_host_cpu_features = lambda: binding.FeatureMap.fromkeys({LEVEL.required}, True)
"""
TEXTS = [
    *SAMPLE_TEXTS,
    "",
    "!",
    " ".join(SAMPLE_TEXTS),
    *(f"what a match #zxqv today {number}" for number in range(20)),
]
POSTS = [{"text": text} for text in TEXTS]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Return the command that runs postwarden there."""
    prefix = tmp_path_factory.mktemp("image")
    venv.create(prefix, symlinks=True)
    (packages,) = prefix.glob("lib/*/site-packages")
    (packages / "shared.pth").write_text("\n".join([str(ROOT), *site.getsitepackages()]))
    program = [str(prefix / "bin/python"), "-m", "postwarden"]
    (step,) = (shlex.split(line)[1:] for line in image("RUN") if line.startswith("/opt/postwarden/bin/postwarden"))
    subprocess.run([*program, *step, "--level", LEVEL.name], check=True, timeout=600)

    (packages / "other_cpu.py").write_text(OTHER_CPU)
    (packages / "then.pth").write_text("import other_cpu")
    kernels = prefix / "share/postwarden/kernels"
    for better in LEVELS[:-1]:  # They are empty, so choosing one that this CPU lacks would compile.
        for digest in (kernels / LEVEL.name).iterdir():
            (kernels / better.name / digest.name).mkdir(parents=True)
    for path in kernels.rglob("*"):
        os.utime(path, (0, 0))
        path.chmod(0o555)
    return program


@pytest.fixture
def container(built, monkeypatch):
    """There is no cache, and nowhere to make one."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path(os.devnull, "kernels")))
    return built


def test_classify_compiles_nothing_and_agrees_with_native_kernels(container, classifier, tmp_path):
    (tmp_path / "policy.toml").write_text('[terms]\nallowed = ["moby dick"]\ndenied = ["buy followers"]')
    command = [*container, "classify", "--device=cpu", "--explain", f"--policy={tmp_path / 'policy.toml'}"]
    result = subprocess.run(command, input=as_lines(POSTS), capture_output=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, b"")
    for verdict, native in zip(json_lines(result.stdout), classifier.classify(TEXTS).as_dicts(), strict=True):
        assert verdict["action"] == native["action"]
        assert (verdict["attributes"] or {}) == pytest.approx(native["attributes"] or {}, abs=0.02)


def test_serve_compiles_nothing(container, tmp_path):
    with serving(tmp_path, "--explain", python=container[0]) as server:
        assert (server.post(POSTS[0]).status, server.post(POSTS).status) == (200, 200)
        assert [json.loads(line)["message"][:5] for line in server.log.splitlines()] == ["Ready"]


def test_the_kafka_commands_compile_nothing(container, tmp_path):
    with local_stack() as stack:
        topics = Topics(stack.brokers, uuid.uuid4().hex, tmp_path)
        topics.environment["POSTWARDEN_REDIS_URL"] = stack.redis_url

        def run(*arguments, stdin=b""):
            result = subprocess.run([*container, *arguments], input=stdin, env=topics.environment, capture_output=True)
            assert b"Compiling" not in result.stderr
            return result.returncode

        try:
            services = [topics.start(command, program=container) for command in ("run", "hashtags")]
            assert run("publish", "-", stdin=as_lines(POSTS)) == 0
            wait_until(lambda: run("hashtags", "similar", "zxqv") == 0)
            assert run("publish", "-", stdin=as_lines(POSTS[-1:])) == 0
            topics.wait_until_drained()
            assert [service.log() for service in services if "Compiling" in service.log()] == []
        finally:
            topics.kill_workers()


def test_an_unknown_level_is_one_line():
    assert_one_line_error(postwarden("precompile", "--level", "z80"), 2, "--level", LEVEL.name)


def test_the_image_builds_nothing_from_source_and_finds_the_driver_on_gke():
    assert "--only-binary :all:" in (ROOT / "deploy/Dockerfile").read_text()
    assert IMAGE_VARIABLES["LD_LIBRARY_PATH"] == "/usr/local/nvidia/lib64"

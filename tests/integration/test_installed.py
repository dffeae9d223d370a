"""The base install, made by pip in a fresh environment, and used from a folder that has its own `models`."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.helpers import SAMPLE_TEXTS, assert_one_line_error, json_lines
from tests.integration.harness import post

ROOT = Path(__file__).parents[2]
USERS_PACKAGES = ("models", "training", "worker")
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
INSULT = "you are a total moron"


def succeed(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def package_files(folder):
    paths = (folder / "postwarden").rglob("*", recurse_symlinks=True)
    kept = (path for path in paths if path.is_file() and "__pycache__" not in path.parts and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in kept}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    succeed(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def packed(wheel):
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".dist-info/" not in name}


@pytest.fixture(scope="module")
def prefix(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    succeed(*PIP, "--python", folder / "bin/python", "install", "--no-compile", "-c", ROOT / "constraints.txt", wheel)
    return folder


@pytest.fixture
def installed(prefix, tmp_path, monkeypatch):
    for package in USERS_PACKAGES:
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the user\\'s own package was imported')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # The second is where `make setup` may have put Java and Redis.
    monkeypatch.setenv("PATH", f"{prefix}/bin:{sys.prefix}/programs/bin", prepend=os.pathsep)
    return str(prefix / "bin/postwarden")


def test_the_wheel_has_every_file_of_the_packages_and_no_other(packed):
    assert packed.keys() == package_files(ROOT).keys()
    assert {
        "postwarden/models/default/gru.safetensors",
        "postwarden/models/policy.toml",
        "postwarden/training/fetching/sets.toml",
        "postwarden/training/page/page.html",
        "postwarden/training/recipes/default.toml",
        "postwarden/worker/local/sample_posts.txt",
        "postwarden/py.typed",
    } <= packed.keys()


def test_a_git_address_installs_the_same_files_as_the_wheel(packed, tmp_path):
    # A repository of its own, so that what is not yet committed is tested too.
    repository, target = tmp_path / "postwarden.git", tmp_path / "target"
    succeed("git", "init", "--bare", repository)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "user.name=Test", "-c", "user.email=t@t.test"]
    succeed(*git, "add", "--all", cwd=ROOT)
    succeed(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Everything", cwd=ROOT)
    succeed(*PIP, "install", "--no-deps", "--no-compile", "--target", target, f"git+{repository.as_uri()}")
    files = package_files(target)
    assert [name for name in files | packed if files.get(name) != packed.get(name)] == []
    assert (target / "bin/postwarden").is_file()


def test_classify_needs_no_torch_and_has_the_packaged_bundle(installed, prefix, classifier):
    assert list(prefix.glob("lib/*/site-packages/torch*")) == []
    (verdict,) = json_lines(succeed(installed, "classify", "--explain", "--text", INSULT))
    assert (verdict["action"], verdict["model"]) == ("block", classifier.model)
    assert "moron" in [INSULT[span["start"] : span["end"]] for span in verdict["spans"]]
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert succeed(installed, "--version") == f"postwarden, version {version}\n"


def test_the_api_works_beside_the_users_own_models(installed, prefix):
    script = f"import postwarden; print(postwarden.load().classify({INSULT!r}).action)"
    assert succeed(prefix / "bin/python", "-c", script) == "block\n"


def test_the_worker_labels_posts(installed, topics):
    topics.start("run", program=[installed])
    topics.produce({"value": post(id="rude", text=INSULT)}, {"value": post(id="kind", text="thanks for the photos")})
    topics.wait_until_drained()
    actions = {record.key: json.loads(record.value)["action"] for record in topics.read(topics.output)}
    assert actions == {b"rude": "block", b"kind": "allow"}


def test_the_demo_labels_every_sample(installed):
    result = subprocess.run([installed, "demo", "--rate=500"], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert f"{len(SAMPLE_TEXTS)} of {len(SAMPLE_TEXTS)} labelled" in result.stdout
    assert "try your own: postwarden classify" in result.stderr


def test_what_needs_no_extra_works_and_the_rest_names_its_extra(installed):
    Path("labelled.csv").write_text(f"text,aggression\n{INSULT},OAG\nthank you,NAG\n")
    succeed(installed, "evaluate", "labelled.csv", "--report=report.html")
    assert "<svg" in Path("report.html").read_text("utf-8")
    assert "Kumar et al. 2018" in succeed(installed, "data", "list")
    for command, *arguments in (
        ["augment", "labelled.csv", "--out=new.csv"],
        ["teach", "labelled.csv", "--labelled=labelled.csv", "--out=taught"],
        ["train", "--data=.", "--out=bundle"],
    ):
        result = subprocess.run([installed, command, *arguments], capture_output=True)
        assert_one_line_error(result, 2, f"its {command} extra")

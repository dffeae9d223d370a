import json
import os
import subprocess
import sys

import pytest

from tests.helpers import POSTWARDEN, as_lines, assert_one_line_error, json_lines, postwarden


def test_classify_text():
    result = postwarden("classify", "--text", "you are a total moron")
    (verdict,) = json_lines(result.stdout)
    assert (result.returncode, verdict["id"], verdict["action"], result.stderr) == (0, "1", "block", b"")


def test_classify_text_reads_hindi_in_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (verdict,) = json_lines(postwarden("classify", "--text", "आप कैसे हैं", env=environment).stdout)
    assert verdict["language"] == "hi"


def test_classify_keeps_order_and_goes_on_past_a_bad_row(tmp_path):
    posts = [{"id": 7, "text": "hello", "meta": {"room": "lobby"}}, {"id": "x", "body": "secret"}, {"text": ""}]
    (tmp_path / "posts.jsonl").write_bytes(as_lines(posts))
    result = postwarden("classify", tmp_path / "posts.jsonl")
    verdicts = json_lines(result.stdout)
    assert [(verdict["id"], verdict["status"]) for verdict in verdicts] == [
        ("7", "ok"),
        ("x", "invalid"),
        ("3", "empty"),
    ]
    assert verdicts[0]["meta"] == {"room": "lobby"}
    assert verdicts[1]["action"] is None
    assert verdicts[1]["error"].startswith("missing_text")
    assert result.returncode == 1
    assert b"row 2: missing_text" in result.stderr
    assert b"secret" not in result.stderr + result.stdout


def test_classify_answers_a_pipe_line_by_line():
    with subprocess.Popen([*POSTWARDEN, "classify"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number in ("1", "2"):
            process.stdin.write(b'{"text": "hello"}\n')
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == number
    assert process.returncode == 0


def test_serving_on_a_cpu_imports_no_training_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "postwarden", "classify", "--device=cpu", "--text=hi"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "lightgbm", "sklearn", "faust", "redis"}


def test_a_setting_is_a_variable_and_its_flag_wins(tmp_path):
    for action in ("block", "review"):
        (tmp_path / action).write_text(f"[{action}]\ntoxicity = 0")
    environment = os.environ | {"POSTWARDEN_POLICY": str(tmp_path / "block")}
    for flags, action in (([], "block"), (["--policy", tmp_path / "review"], "review")):
        assert json.loads(postwarden("classify", "--text=hi", *flags, env=environment).stdout)["action"] == action


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "No such command"),
        (["classify", "missing.jsonl"], "missing.jsonl"),
        (["classify", "-", "--text=hi"], "not both"),
        (["classify", "--text=hi", "--model=nowhere"], "nowhere is no bundle"),
        (["classify", "--text=hi", "--policy=nowhere"], "can't read policy"),
        (["classify", "--text=hi", "--device=tpu"], "unknown device"),
        (["classify", "--text=hi", "--device=cuda:63"], "--device cpu"),
        (["run", "--output-topic=posts"], "must all differ"),
        (["run", "--input-topic=my posts"], "can't be a topic"),
        (["run", "--partitions=99999999999"], "--partitions must be"),
        (["hashtags"], "give --redis-url"),
        (["hashtags", "similar", "two words"], "a tag is one run"),
        (["classify", "--text=hi", "--redis-url=localhost:6379"], "redis://HOST"),
        (["tail", "--brokers=localhost:99999"], "HOST:PORT"),
        (["train", "--recipe=best", "--data=.", "--out=nowhere"], "no recipe best"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_bad_usage_is_one_line_and_status_2(arguments, cause):
    assert_one_line_error(postwarden(*arguments), 2, cause)


def test_evaluate_prints_f1_auc_and_the_confusion_matrix(tmp_path):
    path = tmp_path / "labelled.csv"
    path.write_text(
        "text,offense\nyou stupid idiot,OFF\ngood morning,NOT\nthank you so much,OFF\nlovely day,NOT\n,NOT\n"
    )
    lines = [line.split() for line in postwarden("evaluate", path).stdout.decode().splitlines()]
    assert " ".join(lines[1]) == "1 rows have no text, and are left out"
    assert " ".join(lines[2]).startswith("offense: 4 rows, weighted F1 0.733 [")
    assert lines[4:6] == [["NOT", "2", "0"], ["OFF", "1", "1"]]
    assert json.loads(postwarden("evaluate", "--json", path).stdout)["questions"]["offense"]["confusion"] == [
        [2, 0],
        [1, 1],
    ]

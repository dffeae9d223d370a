import csv
import gzip
import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from postwarden.cli import postwarden as group
from tests.feeds import jetstream, uri
from tests.helpers import POSTWARDEN, as_lines, assert_one_line_error, json_lines, postwarden


def on_a_terminal(stream, *arguments):
    """What the terminal showed of one stream, and what the other held."""
    screen, terminal = pty.openpty()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: terminal}
    with subprocess.Popen([*POSTWARDEN, *arguments], env=os.environ | {"TERM": "xterm"}, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        return shown.decode(), (process.stdout or process.stderr).read()


def test_a_gzipped_export_is_piped_in_and_comes_out_as_a_spreadsheet():
    content = gzip.compress("Export\r\nKey;Body\r\n=1;you are a total moron\r\nb;a;secret\r\nc;आप कैसे हैं\r\n".encode())
    result = postwarden("classify", "--text-column=body", "--id-column=key", "--output-format=csv", stdin=content)
    rows = csv.DictReader(result.stdout.decode("utf-8-sig").splitlines())
    assert [(row["id"], row["status"], row["action"], row["text"]) for row in rows] == [
        ("'=1", "ok", "block", "you are a total moron"),
        ("2", "invalid", "", ""),
        ("c", "ok", "allow", "आप कैसे हैं"),
    ]
    assert result.returncode == 1
    assert result.stderr.startswith(b"row 2: too_many_cells: line 4")
    assert b"secret" not in result.stderr


def test_a_feed_is_labelled_and_its_other_events_are_counted():
    events = [
        jetstream(1, "create", "a", "good morning"),
        jetstream(1, "create", "b", "", "app.bsky.feed.like"),
        jetstream(2, "update", "a", "you are a total moron"),
        jetstream(2, "delete", "a"),
    ]
    result = postwarden("classify", "--input-format=jetstream", stdin=as_lines(events))
    assert [(verdict["id"], verdict["status"], verdict["action"]) for verdict in json_lines(result.stdout)] == [
        (uri("a"), "ok", "allow"),
        (uri("a"), "ok", "block"),
        (uri("a"), "deleted", None),
    ]
    assert (result.returncode, result.stderr) == (0, b"Skipped 1 event that is no post, edit or delete\n")


def test_text_on_a_terminal_is_readable():
    shown, errors = on_a_terminal("stdout", "classify", "--explain", "--text", "you are a total moron \x1b[2J")
    assert "BLOCK" in shown.splitlines()[0]
    assert "moron" in next(line for line in shown.splitlines() if "marked" in line)
    assert ("\x1b[2J" in shown, errors) == (False, b"")


@pytest.mark.parametrize("output_format", ["text", "jsonl", "csv"])
def test_no_format_sends_a_posts_control_characters_to_a_terminal(tmp_path, output_format):
    codes = "a\x9b\u202e\u2066\x7f\x07\rb"
    (tmp_path / "posts.jsonl").write_bytes(as_lines([{"id": codes, "text": codes, "meta": codes}]))
    shown, _ = on_a_terminal("stdout", "classify", tmp_path / "posts.jsonl", f"--output-format={output_format}")
    assert "allow" in shown.lower()
    assert not any(set(line.rstrip("\r")) & set(codes[1:-1]) for line in shown.split("\n"))


def test_a_terminal_shows_progress_and_the_data_stays_clean(tmp_path):
    (tmp_path / "posts.txt").write_text("hello\ngood morning\n")
    shown, data = on_a_terminal("stderr", "classify", tmp_path / "posts.txt")
    assert "100%" in shown
    assert "2 rows" in shown
    assert [verdict["id"] for verdict in json_lines(data)] == ["1", "2"]


def test_evaluate_goes_on_past_a_bad_row(tmp_path):
    (tmp_path / "own.csv").write_text("body,action\nyou stupid idiot,remove\nhm,secret\ngood morning,keep\n")
    result = postwarden("evaluate", "own.csv", "--json", "--text-column=body", "--label-column=action", cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["attribute_auc"]) == (1, {"toxicity": 1})
    assert result.stderr.startswith(b"own.csv, row 2: invalid_label")
    assert b"secret" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ([], 1, "no text column"),
        (["--text-column=post"], 2, "no column that --text-column names"),
        (["--input-format=csv"], 2, "csv is a --file-format"),
        (["--input-format=mastodon", "--text-column=body"], 2, "leave out"),
    ],
)
def test_a_wrong_file_or_flag_is_one_line(tmp_path, flags, status, cause):
    (tmp_path / "own.csv").write_text("body\nhello\n")
    assert_one_line_error(postwarden("classify", tmp_path / "own.csv", *flags), status, cause)


@pytest.mark.parametrize(
    "command", ["run", "classify", "publish", "tail", "replay", "hashtags", "hashtags similar", "evaluate"]
)
def test_help_has_an_example(command):
    assert f"Example:\n    postwarden {command} " in CliRunner().invoke(group, [*command.split(), "--help"]).output

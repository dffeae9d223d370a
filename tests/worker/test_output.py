import csv
import io
from dataclasses import replace

import orjson
import pytest

from postwarden.models.forms import Form
from postwarden.models.tasks import TASKS
from postwarden.worker.classify import classify_rows
from postwarden.worker.files import Row
from postwarden.worker.labelling import label
from postwarden.worker.output.spreadsheet import HEADER, as_csv
from postwarden.worker.output.terminal import as_text
from postwarden.worker.posts import Post

EMPTY = Form("m", TASKS, "empty")


def table(sheet, text, **extras):
    written = HEADER + as_csv(sheet._replace(extras={0: extras}), [text])
    (row,) = csv.DictReader(io.StringIO(written.decode("utf-8-sig"), newline=""))
    return row


@pytest.fixture
def sheet(classifier):
    return label(classifier, [Post("7", "you are a total moron", None)])


@pytest.fixture
def verdict(sheet):
    return sheet.as_dicts()[0]


def test_each_score_is_under_its_own_name(sheet, verdict):
    row = table(sheet, "आप कैसे हैं", spans=[{"start": 0, "end": 2}, {"start": 3, "end": 7}])
    scores = verdict["aggression"]["scores"] | verdict["offense"]["scores"] | verdict["attributes"]
    assert {name: float(row[name]) for name in scores} == scores
    assert [row[name] for name in ("id", "text", "action", "offense", "target", "spans", "model")] == [
        *("7", "आप कैसे हैं", "block", "OFF", "IND", "आप | कैसे"),
        verdict["model"],
    ]
    assert HEADER.startswith(b"\xef\xbb\xbfid,")


@pytest.mark.parametrize("task", ["aggression", "offense", "attributes"])
def test_a_task_that_the_bundle_lacks_is_left_empty(sheet, verdict, task):
    form = replace(sheet.forms[0], tasks=tuple(each for each in TASKS if each.name != task))
    row = table(sheet._replace(forms=[form]), "a")
    assert (row["toxicity" if task == "attributes" else task], row["model"]) == ("", verdict["model"])
    assert len(as_text([verdict | {task: None}], ["a"], False)) < len(as_text([verdict], ["a"], False))


def test_a_post_that_was_not_scored_has_no_scores(sheet):
    row = table(sheet._replace(forms=[EMPTY]), "")
    assert {name: cell for name, cell in row.items() if cell} == {"id": "7", "status": "empty", "model": "m"}


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((start + "1+1", f"'{start}1+1") for start in ("=", "+", "-", "@", " =", "＝", '"=')),
        ("a;=1\t+2\n@3", "a;'=1\t'+2\n'@3"),
        ("\x1b\0\ud83d", "\ufffd" * 3),
        ("1+1=2, ok", "1+1=2, ok"),
    ],
)
def test_no_cell_is_a_formula(sheet, text, cell):
    meta = orjson.Fragment(orjson.dumps("=1"))
    row = table(sheet._replace(ids=[text]), text, meta=meta, spans=[{"start": 0, "end": 99}])
    assert (row["id"], row["text"], row["spans"], row["meta"]) == (cell, cell, cell, "'=1")


def test_a_long_text_stays_in_one_cell(sheet):
    assert table(sheet, "😀" * 20_000)["text"] == "😀" * 16_000 + "…"


def test_a_readable_verdict_carries_none_of_the_posts_codes(verdict):
    text = "[red]क्\u200dष\x1b]0;x\x07\x9b\u202e\nBLOCK"
    page = as_text([verdict | {"id": "\x1b[2J", "spans": [{"start": 5, "end": 10}]}], [text], False).decode()
    lines = [line.split(maxsplit=1) for line in page.splitlines()]
    assert lines[0][0] == "BLOCK"
    assert lines[1:5] == [
        ["id", "[U+001B][2J"],
        ["text", "[red]क्\u200dष[U+001B]]0;x[U+0007][U+009B][U+202E] BLOCK"],
        ["marked", "क्\u200dष[U+001B]"],
        ["language", "en"],
    ]
    assert "offensive, aimed at an individual (OFF)" in page


def test_json_on_a_terminal_has_the_same_values_and_no_codes(classifier):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    out, post_id = Terminal(), "\x1b\x9b2J\u202e"
    classify_rows(classifier, [[Row(1, None, Post(post_id, "hi", None))]], out, "jsonl")
    assert out.getvalue().startswith(rb'{"id":"\u001b\u009b2J\u202e",')
    assert orjson.loads(out.getvalue())["id"] == post_id

import csv
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import postwarden
from postwarden import api
from tests import helpers
from tests.helpers import SAMPLE_TEXTS, as_lines, json_lines

ROOT = Path(__file__).parents[2]
TEXTS = [*SAMPLE_TEXTS[:60], "", "Gracias por la ayuda, mis queridos amigos", None, "x" * 70_000, "half \ud83d"]


@pytest.fixture(scope="module")
def explaining():
    return postwarden.load(device="cpu", explain=True)


def command_output(*flags):
    return helpers.postwarden("classify", "--explain", *flags, stdin=as_lines({"text": text} for text in TEXTS)).stdout


def test_verdicts_are_the_commands_however_the_batch_is_cut(explaining, monkeypatch):
    monkeypatch.setattr(api, "_POSTS_A_TURN", 7)
    expected = [{name: value for name, value in each.items() if name != "id"} for each in json_lines(command_output())]
    verdicts = explaining.classify_batch(TEXTS)
    assert [verdict.to_dict() for verdict in verdicts] == expected
    assert [verdict.to_dict() for verdict in verdicts[-5::2]] == expected[-5::2]
    assert verdicts[-1] == explaining.classify(TEXTS[-1])


def test_columns_are_the_csvs(explaining):
    rows = list(csv.DictReader(io.StringIO(command_output("--output-format=csv").decode("utf-8-sig"))))
    columns = explaining.classify_batch(TEXTS).to_columns()
    assert ["id", "text", *columns, "meta"] == list(rows[0])
    for name, values in columns.items():
        assert ["" if pd.isna(value) else str(value) for value in values] == [row[name] for row in rows], name


@pytest.mark.parametrize("kind", [list, iter, np.array, lambda texts: pd.Series(texts, index=[7, 3]), pl.Series])
def test_any_column_of_strings_is_a_batch(explaining, kind):
    columns = explaining.classify_batch(kind(["good morning", "you are a total moron"])).to_columns()
    assert pd.DataFrame(columns)["action"].tolist() == pl.DataFrame(columns)["action"].to_list() == ["allow", "block"]


def test_gaps_and_an_empty_batch_make_data_frames(explaining):
    columns = explaining.classify_batch(pd.Series([np.nan, "you are a total moron"])).to_columns()
    assert pl.DataFrame(columns)["action"].to_list() == [None, "block"]
    assert pd.DataFrame(explaining.classify_batch([]).to_columns()).shape == (0, len(columns))


def test_threads_that_share_a_classifier_get_their_own_verdicts(explaining):
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(explaining.classify, SAMPLE_TEXTS)) == list(explaining.classify_batch(SAMPLE_TEXTS))


@pytest.mark.parametrize("batch", ["hello", b"hello", {"text": ["hello"]}, pd.DataFrame({"text": ["hello"]})])
def test_what_would_iterate_as_something_else_is_no_batch(explaining, batch):
    with pytest.raises(postwarden.PostwardenError, match="one column of texts"):
        explaining.classify_batch(batch)


def test_errors_are_postwardens(explaining, tmp_path):
    for text, code in ((None, "missing_text"), (5, "invalid_text"), ("x" * 70_000, "text_too_long")):
        with pytest.raises(postwarden.PostwardenError, match=code):
            explaining.classify(text)
    for wrong in ({"model": str(tmp_path)}, {"policy": tmp_path / "none"}, {"device": "tpu"}, {"redis_url": "http://"}):
        with pytest.raises(postwarden.SettingError):
            postwarden.load(**wrong)


def run(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def test_the_callers_process_is_left_as_it_was():
    script = """
import csv, gc, logging, os, signal, sys
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
    collector = gc.get_threshold(), gc.get_freeze_count(), gc.isenabled()
    return handlers, collector, logging.root.handlers[:], logging.root.level, dict(os.environ), csv.field_size_limit()
before = state()
import postwarden
postwarden.load(explain=True).classify_batch(["you are a total moron #monday"]).to_columns()
print(state() == before)
"""
    assert run(script) == ["True"]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_docs_examples_print_what_their_comments_say(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert run(example) == re.findall(r"print\(.*\)  # (.*)", example)

import json
import subprocess
import sys
from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import OUTPUTS, TASKS
from postwarden.training.evaluation import evaluate, judge
from postwarden.training.labelled import from_rows
from postwarden.training.outcome import classify_labelled
from postwarden.training.page.render import render_page
from postwarden.training.report import describe
from tests.helpers import assert_one_line_error, postwarden


class Obedient:
    """A text's first word is its action."""

    tasks = TASKS

    def classify(self, texts):
        words = np.array([text.partition(" ")[0] for text in texts])
        scores = np.where(words == "allow", 0.1, 0.9)[:, None].repeat(OUTPUTS, axis=1)
        scored = SimpleNamespace(scores=scores, empty=words == "", foreign=words == "hola")
        answers = {question.name: np.zeros(len(texts), int) for question in QUESTIONS}
        return SimpleNamespace(scored=scored, answers=answers, rulings=[(str(word), ()) for word in words])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))

    def within(self, tag):
        return [text for last, text in self.texts if last == tag and text.strip()]


def toxicity(*rows):
    return from_rows([{"text": text, "toxicity": label} for text, label in rows], Path())


def page_of(labelled):
    outcome = classify_labelled(Obedient(), labelled)
    return Page(render_page("model", "of the package", [("<i>file", outcome, judge(outcome))], {}).encode().decode())


def test_the_policy_is_judged_on_the_rows_with_scores_and_a_label():
    texts = ["block", "block", "review", "allow", "allow", "allow", "allow", "block", "", "hola", "hola"]
    result = evaluate(Obedient(), toxicity(*zip(texts, [*"1011000", "", *"111"], strict=True)))
    policy = result.policy["toxicity"]
    assert (policy.block_precision, policy.flag_recall, policy.false_alarm_rate) == (1 / 2, 2 / 3, 1 / 4)
    assert policy.confusion == [[3, 0, 1], [1, 1, 1]]
    assert result.calibration_error == {"toxicity": pytest.approx((0.7 + 0.6) / 7)}
    assert (result.empty_rows, result.foreign_rows) == (1, 2)
    assert "  2 rows are in an unsupported language, and are left out" in describe("title", result)


def test_the_worst_errors_are_shown_as_plain_text():
    markup, hindi = 'block </bdi><script>alert("x")</script>', "block क्\u200dष तुम अच्छे हो"
    errors = [markup, hindi, "block \u202eevil\ud83d\0", "block " + "long " * 999]
    page = page_of(toxicity(*[(text, "0") for text in errors], ("allow missed", "1"), ("allow rightly", "0")))
    *short, long, missed = page.within("bdi")
    assert (*short, missed) == (markup, hindi, "block [U+202E]evil[U+D83D][U+0000]", "allow missed")
    assert len(long) < 330
    assert long.endswith("long …")
    assert not {tag for tag, _ in page.tags} & {"script", "i"}


@pytest.mark.parametrize(("text", "scored"), [("", 0), ("allow", 1)])
def test_a_page_needs_no_rows_of_either_class(text, scored):
    assert any(note.startswith(f"{scored} rows are scored") for note in page_of(toxicity((text, "0"))).within("p"))


def test_the_report_is_self_contained_and_needs_no_extra(tmp_path):
    (tmp_path / "own.csv").write_text("text,offense,aggression\nyou stupid idiot,OFF,OAG\ngood morning,NOT,NAG\n")
    (tmp_path / "strict.toml").write_text("[block]\ntoxicity = 0")
    extras = "dict.fromkeys(['torch', 'pydantic', 'lightgbm', 'sklearn', 'transformers'])"
    program = f"import sys; sys.modules.update({extras}); from postwarden.cli import main; main()"
    flags = ["own.csv", "--json", "--policy=strict.toml", "--report=page.html", "--device=cpu"]
    result = subprocess.run([sys.executable, "-c", program, "evaluate", *flags], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    assert json.loads(result.stdout)["policy"]["offense"]["block_precision"] == 0.5

    page = Page((tmp_path / "page.html").read_text("utf-8"))
    (policy,) = (attributes["content"] for _, attributes in page.tags if "http-equiv" in attributes)
    style = b64encode(sha256(page.within("style")[0].encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{style}'")
    assert all(each.get("href", "#")[0] == "#" and not {"src", "style"} & set(each) for _, each in page.tags)
    assert [each.get("class") for _, each in page.tags].count("plot") == 4
    assert {"NAG", "abusive", "Muslim", "Unseen groups †"} <= set(page.within("th"))


@pytest.mark.parametrize(("report", "cause"), [("own.csv", "is an input"), ("missing/page.html", "can't write")])
def test_a_wrong_report_path_is_refused_at_once(tmp_path, report, cause):
    (tmp_path / "own.csv").write_text("text,offense\nhello,NOT\n")
    assert_one_line_error(postwarden("evaluate", "own.csv", "--report", report, cwd=tmp_path), 2, cause)

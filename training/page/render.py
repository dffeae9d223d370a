"""Fill the templates. Posts are hostile input: the page escapes them, and its policy lets nothing run or load."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from postwarden.models.questions import QUESTIONS
from postwarden.training.evaluation import Evaluation
from postwarden.training.fairness import GroupResult, pooled
from postwarden.training.outcome import Outcome
from postwarden.training.page.details import curves, worst_errors
from postwarden.training.report import estimate, figure, left_out

_FOLDER = Path(__file__).parent
# Controls, marks that reorder text, and halves of surrogate pairs. Not joiners, which Devanagari and emoji need.
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MEANINGS = {question.name: f"{question.name}: {' or '.join(list(question.answers)[1:])}" for question in QUESTIONS}


def render_page(
    model: str,
    policy: str,
    files: list[tuple[str, Outcome, Evaluation]],
    fairness: dict[str, list[GroupResult]],
) -> str:
    templates = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": figure, "percent": _percent, "visible": _visible, "meaning": _meaning}
    templates.globals |= {each.__name__: each for each in (curves, estimate, left_out, pooled, worst_errors)}
    style = (_FOLDER / "style.css").read_text("utf-8")
    return templates.get_template("page.html").render(
        model=model,
        policy=policy,
        files=files,
        fairness=fairness,
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )


def _visible(text: object) -> str:
    return _UNSHOWABLE.sub(lambda mark: f"[U+{ord(mark[0]):04X}]", " ".join(str(text).split()))


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def _meaning(label: str) -> str:
    return _MEANINGS.get(label, label)

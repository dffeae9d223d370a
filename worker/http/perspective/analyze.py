"""POST /v1alpha1/comments:analyze."""

import re
import unicodedata
from typing import Any

from starlette.responses import Response

from postwarden.models.forms import Verdict
from postwarden.models.policy import ALLOW
from postwarden.worker.http.exchange import Exchange
from postwarden.worker.http.model import Model
from postwarden.worker.http.perspective.errors import PerspectiveError, language_not_supported
from postwarden.worker.http.perspective.request import Analysis, read_request
from postwarden.worker.http.perspective.sentences import Sentence, sentences_of, utf16_length
from postwarden.worker.http.replies import Refusal, json_reply
from postwarden.worker.posts import Post

_SERVED = re.compile(r"(en|hi)([-_].*)?", re.IGNORECASE)
_DEVANAGARI = re.compile("[\u0900-\u097f]")


async def analyze(model: Model, exchange: Exchange) -> Response:
    asked = await exchange.read(read_request)
    sentences = sentences_of(asked.text) if asked.by_sentence else [Sentence(asked.text, 0, utf16_length(asked.text))]
    texts = [asked.text, *(sentence.text for sentence in sentences if len(sentences) > 1)]
    verdicts = await exchange.label(model.scoring, [Post(None, text, None) for text in texts])
    _check_scored(verdicts)
    whole, spans = verdicts[0], list(zip(sentences, verdicts[-len(sentences) :], strict=True))
    detected = _detected(asked, whole)
    thresholds = asked.thresholds
    unserved = [code for code in asked.languages if not _SERVED.fullmatch(code)]
    if unserved or whole["status"] == "unsupported_language":
        if not asked.drops_unsupported:
            raise language_not_supported(next(iter(thresholds)), unserved or detected)
        thresholds = {}
    answer: dict[str, Any] = {
        "attributeScores": {name: _scores(name.lower(), least, whole, spans) for name, least in thresholds.items()},
        "languages": asked.languages or detected,
        "detectedLanguages": detected,
    }
    if asked.client_token:
        answer["clientToken"] = asked.client_token
    return json_reply(answer)


def _check_scored(verdicts: list[Verdict]) -> None:
    for verdict in verdicts:
        if verdict["status"] == "invalid":
            raise Refusal(500, "model_error", "the model failed on this comment; have a person read it")
        if verdict["status"] == "ok" and verdict["attributes"] is None:
            detail = f"bundle {verdict['model']} was not trained on these attributes: serve one that was, with --model"
            raise Refusal(501, "no_attributes", detail)


def _detected(asked: Analysis, whole: Verdict) -> list[str]:
    """A comment that is flagged, such as one that swears in signs, keeps its scores whatever it is made of."""
    if whole["action"] == ALLOW and not any(map(_is_letter_or_emoji, asked.text)):
        if asked.languages:
            return asked.languages
        message = "the comment has no words to tell its language by: give languages, and it will be scored"
        raise PerspectiveError("LANGUAGE_DETECTION_FAILED", message)
    if whole["language"] == "hi" and not _DEVANAGARI.search(asked.text):
        return ["hi-Latn"]
    return [whole["language"] or "en"]


def _is_letter_or_emoji(character: str) -> bool:
    return character.isalpha() or unicodedata.category(character) in ("So", "Cn")  # Cn: newer than Python.


def _scores(attribute: str, least: float, whole: Verdict, spans: list[tuple[Sentence, Verdict]]) -> dict[str, Any]:
    def score(verdict: Verdict) -> dict[str, Any] | None:
        if verdict["status"] == "unsupported_language":
            return None
        # Empty, when the policy's allowed terms were all that it had.
        value = verdict["attributes"][attribute] if verdict["status"] == "ok" else 0.0
        return {"value": value, "type": "PROBABILITY"} if value >= least else None

    span_scores = [
        {"begin": sentence.begin, "end": sentence.end, "score": found}
        for sentence, verdict in spans
        if (found := score(verdict))
    ]
    return {name: value for name, value in (("spanScores", span_scores), ("summaryScore", score(whole))) if value}

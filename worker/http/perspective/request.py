"""Read an AnalyzeCommentRequest in any of the forms that clients send."""

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any

from postwarden.models.tasks import ATTRIBUTES
from postwarden.worker.http.perspective.errors import PerspectiveError, invalid_request

MOST_TEXT_BYTES = 20_480
ATTRIBUTE_NAMES = tuple(name.upper() for name in ATTRIBUTES.classes)

_KINDS: dict[type, str] = {dict: "an object", str: "a string"}
_NAME, _LANGUAGE = re.compile(r"[\w@:.-]{1,64}", re.ASCII), re.compile(r"[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8}){0,4}")
_MOST_LANGUAGES = 100
_UNSEEN = {"Cc", "Cf", "Cs", "Mc", "Me", "Mn", "Zl", "Zp", "Zs"}  # Not Cn, which an emoji newer than Python is.


@dataclass(frozen=True)
class Analysis:
    text: str
    thresholds: dict[str, float]  # For each attribute that was asked for and that we have.
    languages: list[str]
    by_sentence: bool
    drops_unsupported: bool
    client_token: str


def read_request(body: bytes) -> Analysis:
    fields = _parse(body)
    comment = _typed(fields, "comment", dict)
    text = _typed(comment, "text", str)
    if all(unicodedata.category(character) in _UNSEEN for character in text):
        raise PerspectiveError("COMMENT_EMPTY", "Comment must be non-empty.")
    if (size := len(text.encode(errors="surrogatepass"))) > MOST_TEXT_BYTES:
        message = f"Comment text was too many bytes. Value ({size}) exceeded limit ({MOST_TEXT_BYTES})."
        raise PerspectiveError("COMMENT_TOO_LONG", message)
    if _typed(comment, "type", str) not in ("", "PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise invalid_request("comment.type must be PLAIN_TEXT: take any markup out first")
    drops, token = _flag(fields, "dropUnsupportedAttributes"), _typed(fields, "clientToken", str)
    if re.search("[\ud800-\udfff]", token):
        raise invalid_request("clientToken must be a string without lone surrogates")
    _flag(fields, "doNotStore")  # Nothing is stored either way.
    thresholds = _thresholds(_typed(fields, "requestedAttributes", dict), drops)
    return Analysis(text, thresholds, _languages(fields), _flag(fields, "spanAnnotations"), drops, token)


def _parse(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body.decode("utf-8-sig"))  # Unlike orjson, it takes half an emoji.
    except ValueError, RecursionError:
        raise invalid_request("the body must be JSON, in UTF-8") from None
    if type(fields) is not dict:
        raise invalid_request("the body must be a JSON object, with comment and requestedAttributes")
    return fields


def _thresholds(requested: dict[str, Any], drops_unsupported: bool) -> dict[str, float]:
    if not requested:
        raise PerspectiveError("NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes")
    thresholds = {}
    for name in requested:
        if name in ATTRIBUTE_NAMES:
            thresholds[name] = _threshold(_typed(requested, name, dict))
        elif not drops_unsupported:
            shown = name if _NAME.fullmatch(name) else "?"
            raise invalid_request(f"Unknown requested attribute: {shown}. Use {', '.join(ATTRIBUTE_NAMES)}")
    return thresholds


def _threshold(parameters: dict[str, Any]) -> float:
    if _typed(parameters, "scoreType", str) not in ("", "PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
        raise invalid_request("scoreType must be PROBABILITY")
    if (value := _field(parameters, "scoreThreshold")) is None:
        return 0
    try:
        if type(value) is not bool and 0 <= (threshold := float(value)) <= 1:
            return threshold
    except TypeError, ValueError, OverflowError:
        pass
    raise invalid_request("scoreThreshold must be a number from 0 to 1")


def _languages(fields: dict[str, Any]) -> list[str]:
    value = _field(fields, "languages") or []
    codes: list[Any] = value if type(value) is list else [value]
    if len(codes) > _MOST_LANGUAGES or not all(type(code) is str and _LANGUAGE.fullmatch(code) for code in codes):
        raise invalid_request('languages must be a short list of codes, such as ["en"]')
    return codes


def _flag(fields: dict[str, Any], name: str) -> bool:
    value = _field(fields, name)
    if value is None or type(value) is bool:
        return bool(value)
    if type(value) is str and value.lower() in ("true", "false"):
        return value.lower() == "true"
    raise invalid_request(f"{name} must be true or false")


def _typed[Kind](fields: dict[str, Any], name: str, kind: type[Kind]) -> Kind:
    """A field that is absent or null is empty."""
    if (value := _field(fields, name)) is None:
        return kind()
    if not isinstance(value, kind):
        raise invalid_request(f"{name} must be {_KINDS[kind]}")
    return value


def _field(fields: dict[str, Any], name: str) -> Any:
    return fields[name] if name in fields else fields.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()

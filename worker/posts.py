"""Decode a post, or say why it isn't one."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import orjson

from postwarden.models.files.faults import MOST_BYTES, TOO_LARGE
from postwarden.models.files.nesting import TOO_DEEP, is_too_deep

MOST_CHARACTERS = 65_536

# orjson holds numbers in 64 bits, so a float may be all that is left of a longer number.
_MAYBE_FLOAT = re.compile(rb"[0-9][.e][-+0-9]")
_BEFORE_KEY, _BEFORE_VALUE = re.compile(r"[\s{,]*"), re.compile(r"[\s:]*")
_SURROGATE = re.compile("[\\ud800-\\udfff]")


@dataclass(slots=True)
class Post:
    id: str | None
    text: str
    meta: orjson.Fragment | None


class InvalidPost(Exception):  # noqa: N818 (it is passed round as a value too)
    """`code` is stable. `detail` is for people, and never quotes the record."""

    def __init__(self, code: str, detail: str, post_id: str | None = None) -> None:
        super().__init__(f"{code}: {detail}")
        self.code, self.detail, self.id = code, detail, post_id


@dataclass(slots=True)
class Deleted:
    id: str


class Skipped:
    """A feed's event that is about no post."""


type Event = Post | InvalidPost | Deleted | Skipped


def decode_post(raw: bytes) -> Post | InvalidPost:
    return decode_with(make_post, raw)


def decode_with[Made](make: Callable[[Any, bytes | None], Made], raw: bytes) -> Made | InvalidPost:
    """`make` is given the parsed record and the JSON of its `meta`, and may raise InvalidPost."""
    if len(raw) > MOST_BYTES:
        return InvalidPost(*TOO_LARGE)
    try:
        fields, meta = _parse_quickly(raw) or _parse_exactly(raw)
        return make(fields, meta)
    except InvalidPost as invalid:
        # A fresh one, as the traceback would keep the parsed record in memory.
        return InvalidPost(invalid.code, invalid.detail, invalid.id)


def parse_json(raw: bytes) -> Any:
    return (_parse_quickly(raw) or _parse_exactly(raw))[0]


def make_post(fields: Any, meta: bytes | None) -> Post:
    if type(fields) is not dict:
        raise InvalidPost("not_an_object", 'a post is a JSON object, such as {"text": "hello"}')
    post_id, text = fields.get("id"), fields.get("text")
    if post_id is not None:
        post_id = checked_id(post_id) or None  # Or all posts with an empty id would share a verdict.
    if type(text) is not str:
        if text is None:
            raise InvalidPost("missing_text", "a post needs a text field", post_id)
        raise InvalidPost("invalid_text", "text must be a string", post_id)
    if len(text) > MOST_CHARACTERS:
        raise text_too_long(text, post_id)
    return Post(post_id, text, None if meta is None else orjson.Fragment(meta))


def checked_id(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if type(value) is str and (value.isascii() or not _SURROGATE.search(value)):
        return value
    raise InvalidPost("invalid_id", "id must be an integer, or a string without lone surrogates")


def text_too_long(text: str, post_id: str | None) -> InvalidPost:
    return InvalidPost("text_too_long", f"text has {len(text)} characters; the limit is {MOST_CHARACTERS}", post_id)


def encode_post(post: Post) -> bytes:
    # orjson refuses half an emoji.
    text = orjson.Fragment(json.dumps(post.text)) if _SURROGATE.search(post.text) else post.text
    fields = {"id": post.id, "text": text, "meta": post.meta}
    return orjson.dumps({name: value for name, value in fields.items() if value is not None})


def _parse_quickly(raw: bytes) -> tuple[Any, bytes | None] | None:
    """The fields and the JSON of `meta`, unless orjson can't be trusted with them."""
    try:
        fields = orjson.loads(raw)
        if type(fields) is not dict:
            return fields, None
        meta = orjson.dumps(fields["meta"]) if "meta" in fields else None
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        return None
    return None if type(fields.get("id")) is float or (meta and _MAYBE_FLOAT.search(meta)) else (fields, meta)


def _parse_exactly(raw: bytes) -> tuple[Any, bytes | None]:
    """The standard parser takes half an emoji and integers of any size. `meta` is cut from the record as it stands."""
    if is_too_deep(raw):
        raise InvalidPost(*TOO_DEEP)
    try:
        source = raw.decode("utf-8-sig")
        fields = _DECODER.decode(source)
        has_meta = type(fields) is dict and "meta" in fields
        return fields, _source_of_meta(source) if has_meta else None
    except UnicodeDecodeError as error:
        raise InvalidPost("invalid_utf8", f"byte {error.start} is not UTF-8; encode posts as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InvalidPost("invalid_json", f"not JSON at character {error.pos + 1}: {error.msg}") from None
    except ValueError:
        raise InvalidPost("invalid_json", "a number is NaN, infinite or thousands of digits long") from None


def _source_of_meta(source: str) -> bytes:
    def next_value(position: int, separators: re.Pattern[str]) -> tuple[Any, int, int]:
        start = separators.match(source, position).end()  # type: ignore[union-attr]
        value, end = _DECODER.raw_decode(source, start)
        return value, start, end

    meta, end, last = "", 0, len(source.rstrip().removesuffix("}").rstrip())
    while end < last:
        key, _, end = next_value(end, _BEFORE_KEY)
        _, start, end = next_value(end, _BEFORE_VALUE)
        if key == "meta":
            meta = source[start:end]
    # A line break in JSON is only ever spacing, and a verdict has to stay on one line.
    return meta.encode().translate(None, b"\r\n")


def _refuse_constant(_: str) -> NoReturn:
    raise ValueError


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)

"""Cut a JSON array into its members' own bytes, so that each is decoded, or refused, as a post on its own."""

import json
import re

from postwarden.models.files.nesting import TOO_DEEP
from postwarden.worker.http import limits
from postwarden.worker.http.replies import Refusal

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*\[[ \t\r\n]*")
_COMMA, _CLOSING = re.compile(rb"[ \t\r\n]*,[ \t\r\n]*"), re.compile(rb"[ \t\r\n]*\][ \t\r\n]*\Z")
# It only finds where a member ends. A fault inside one, such as a number that is too long, spoils only that one.
_SKIMMER = json.JSONDecoder(parse_int=len, parse_float=len, strict=False)


def members_of(body: bytes) -> list[bytes] | None:
    """None unless the body is an array."""
    if not (opening := _OPENING.match(body)):
        return None
    source, start = body.decode("latin-1"), opening.end()  # A character for each byte, so that the offsets agree.
    members: list[bytes] = []
    if _CLOSING.match(body, start):
        return members
    while len(members) < limits.MOST_POSTS:
        end = _end_of_member(source, start)
        members.append(body[start:end])
        if not (comma := _COMMA.match(body, end)):
            if _CLOSING.match(body, end):
                return members
            raise _not_json(end, "Expecting ',' or a last ']'")
        start = comma.end()
    raise Refusal(413, "too_many_posts", f"a list may have {limits.MOST_POSTS} posts; send fewer at a time")


def _end_of_member(source: str, start: int) -> int:
    try:
        return _SKIMMER.raw_decode(source, start)[1]
    except json.JSONDecodeError as error:
        raise _not_json(error.pos, error.msg) from None
    except RecursionError:
        raise Refusal(400, *TOO_DEEP) from None


def _not_json(position: int, cause: str) -> Refusal:
    return Refusal(400, "invalid_json", f"not JSON at byte {position + 1}: {cause}")

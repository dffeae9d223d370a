"""Add to a post the text that comes with its body, such as alt text and a poll's choices."""

from collections.abc import Sequence
from typing import Any

from postwarden.models.joined_text import JoinedText
from postwarden.worker.posts import MOST_CHARACTERS, Post

_GAP = "\n\n"
_MOST_ALONE = 64  # Any further extras are scored together, which bounds the rows that one post adds to a batch.
_OVERLAP = 256  # Between the pieces of an extra that is longer than a post may be, so that no sentence is cut.


def strings_at(value: Any, *path: str) -> list[str]:
    """Return the strings at a path of field names, in which `*` is each item of a list.

    Blank strings and values of other types are left out, as an odd extra must not cost a post its verdict.
    """
    found = [value]
    for name in path:
        if name == "*":
            found = [item for each in found if type(each) is list for item in each]
        else:
            found = [each[name] for each in found if type(each) is dict and name in each]
    return [each for each in found if type(each) is str and each.strip()]


def with_extras(post: Post, extras: Sequence[str], choices: Sequence[str] = ()) -> Post:
    """Return the post with its poll's choices and then its other extras after its body."""
    if not (extras or choices):
        return post
    texts = [text for text in (post.text, *choices, *extras) if text]
    if len(texts) > _MOST_ALONE:
        texts[_MOST_ALONE:] = [_GAP.join(texts[_MOST_ALONE:])]
    parts, start = [], 0
    for text in texts:
        end = start + len(text)
        firsts = range(start, max(end - _OVERLAP, start + 1), MOST_CHARACTERS - _OVERLAP)
        parts += [(first, min(first + MOST_CHARACTERS, end)) for first in firsts]
        start = end + len(_GAP)
    if choices:  # A choice may be abusive only as the answer to its question.
        poll_end = len(_GAP.join(filter(None, (post.text, *choices))))
        parts.append((max(poll_end - MOST_CHARACTERS, 0), poll_end))
    return Post(post.id, JoinedText(_GAP.join(texts), parts), post.meta)

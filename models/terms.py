"""A policy's allowed and denied terms. They match whole words, as the tokeniser reads them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Ints
from postwarden.models.joined_text import Extent
from postwarden.models.text.lexicon import Lexicon, empty_lexicon, with_words
from postwarden.models.text.scan import LINK, MENTION, SIGN
from postwarden.models.text.tokens import Tokens, passes, tokenise
from postwarden.models.text.words import CAPITALS, FIRST_OFFSET, LAST_OFFSET, SPAN_KIND

_STAND_IN = "."  # What the members read in an allowed term's place.


class Screened(NamedTuple):
    texts: Sequence[str]  # Without the allowed terms. All else keeps its offset.
    denied: dict[int, list[Extent]]  # For the posts that have a denied term.
    originals: dict[int, str]  # For the posts that have an allowed term: the text with it.


class Terms:
    def __init__(self, allowed: list[str], denied: list[str], lexicon: Lexicon) -> None:
        allowed, denied = _in_each_case(allowed), _in_each_case(denied)
        # Once a term's words are known, disguises of them are seen through too.
        self._lexicon = with_words(lexicon, tokenise(allowed + denied, empty_lexicon()).words.hashes)
        self._allowed, self._denied = _Phrases(allowed, self._lexicon), _Phrases(denied, self._lexicon)

    def screen(self, texts: Sequence[str]) -> Screened:
        screened, denied, originals = list(texts), defaultdict(list), {}
        for part in passes(texts):
            tokens = tokenise(texts[part], self._lexicon)
            excused: dict[int, set[int]] = defaultdict(set)
            for post, (start, end) in self._allowed.find(tokens):
                excused[part.start + post].update(range(start, end))
            for post, (start, end) in self._denied.find(tokens):
                if not excused[part.start + post].issuperset(range(start, end)):  # As "dick" is, in "Moby Dick".
                    denied[part.start + post].append((start, end))
            for post, offsets in excused.items():
                if offsets:
                    originals[post], screened[post] = texts[post], _without(texts[post], offsets)
        return Screened(screened, dict(denied), originals)


def fault_of(term: str) -> str | None:
    kinds = tokenise([term], empty_lexicon()).shapes[:, SPAN_KIND]
    if np.isin(kinds, (MENTION, LINK)).any():
        return "is a mention or a link, and those all read alike"
    return None if len(kinds) else "is blank"


def _in_each_case(terms: list[str]) -> list[str]:
    """Add the usual casings, as a Cyrillic or Greek capital may fold to another letter than its small form."""
    casings = (str.lower, str.upper, str.capitalize, str.title)
    return terms + [casing(term) for term in terms if not term.isascii() for casing in casings]


class _Phrases:
    def __init__(self, terms: list[str], lexicon: Lexicon) -> None:
        tokens = tokenise([wording for term in terms for wording in (term, f"{term}'s")], lexicon)
        hashes = tokens.words.hashes[tokens.ids].tolist()
        self._phrases = {
            tuple(hashes[start : start + size]) for start, size in zip(tokens.starts, tokens.lengths, strict=True)
        }
        self._sizes = sorted(set(map(len, self._phrases)))
        self._openers = np.unique(tokens.words.hashes[tokens.ids[tokens.starts]])

    def find(self, tokens: Tokens) -> Iterator[tuple[int, Extent]]:
        posts = tokens.post_of_each()
        for first in np.flatnonzero(np.isin(tokens.words.hashes, self._openers)[tokens.ids]).tolist():
            for end in (first + size for size in self._sizes):
                if end > len(posts) or posts[end - 1] != posts[first]:
                    break
                phrase = tuple(tokens.words.hashes[tokens.ids[first:end]].tolist())
                if phrase in self._phrases and not any(_is_joined(tokens, posts, edge) for edge in (first, end)):
                    extent = int(tokens.shapes[first, FIRST_OFFSET]), int(tokens.shapes[end - 1, LAST_OFFSET]) + 1
                    yield int(posts[first]), extent


def _is_joined(tokens: Tokens, posts: Ints, token: int) -> bool:
    """Typed as one word with the token before it. The tokeniser may read "bobcat" as two, but it holds no "cat"."""
    if not 0 < token < len(posts) or posts[token - 1] != posts[token]:
        return False
    before, shape = tokens.shapes[token - 1], tokens.shapes[token]
    touches = before[SPAN_KIND] == shape[SPAN_KIND] != SIGN and before[LAST_OFFSET] + 1 == shape[FIRST_OFFSET]
    return bool(touches and shape[CAPITALS] != 1)  # As in #BuyFollowers, a capital starts a word.


def _without(text: str, offsets: set[int]) -> str:
    characters = list(text)
    for offset in offsets:
        characters[offset] = " " if offset - 1 in offsets else _STAND_IN
    return "".join(characters)

"""A batch of texts as the members read it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats, Hashes, Ints
from postwarden.models.jit import kernel
from postwarden.models.text.disguises.unmask import unmask
from postwarden.models.text.lexicon import Lexicon, traits_of
from postwarden.models.text.normalise import normalise
from postwarden.models.text.scan import scan
from postwarden.models.text.tags import Tags, find_tags
from postwarden.models.text.words import Words, number_words

# The members learnt from texts of up to about this many tokens. A longer post is read as overlapping passages.
PASSAGE_TOKENS = 160
PASSAGE_OVERLAP = 16
# A batch is read this many characters at a time, so that working memory doesn't grow with it.
CHARACTERS_A_PASS = 1 << 16
_A_TEXT = 16  # Characters that each counts for beside its own, which bounds the number of tiny ones.


class Tokens(NamedTuple):
    words: Words
    traits: Floats  # For each word: its row in the lexicon.
    ids: Ints  # For each token: its word.
    shapes: Ints  # For each token: how it was typed.
    starts: Ints  # For each passage: its first token.
    lengths: Ints  # For each passage: how many tokens it has. Never zero.
    posts: Ints  # For each passage: the text that it comes from. A text without tokens has no passage.
    tags: Tags

    def post_of_each(self) -> Ints:
        """For each token."""
        posts: Ints = self.posts[np.searchsorted(self.starts, np.arange(len(self.ids)), "right") - 1]
        return posts

    def only(self, passages: Ints) -> Tokens:
        return self._replace(starts=self.starts[passages], lengths=self.lengths[passages], posts=self.posts[passages])


def tokenise(texts: Sequence[str], lexicon: Lexicon, hidden_tags: Hashes | None = None) -> Tokens:
    """Where one of `hidden_tags` has an opaque name, it is among the tags but gives no tokens."""
    folded, offsets, folded_bounds = normalise(texts)
    page, text_bounds = unmask(folded, folded_bounds, lexicon)
    spans, span_bounds = scan(page.chars, text_bounds, lexicon)
    tags = find_tags(page.chars, text_bounds, spans, span_bounds, lexicon)
    if hidden_tags is not None:
        spans, span_bounds = tags.without_opaque(hidden_tags, spans, span_bounds)
    words, ids, shapes, token_bounds = number_words(page, offsets, spans, span_bounds)
    return Tokens(words, traits_of(lexicon, words.hashes), ids, shapes, *_passages(token_bounds), tags)


def passes(texts: Sequence[str], characters: int = CHARACTERS_A_PASS) -> Iterator[slice]:
    """At least one, even of no texts."""
    if sum(map(len, texts)) + _A_TEXT * len(texts) <= characters:
        yield slice(0, len(texts))
        return
    bounds = np.fromiter((0, *map(len, texts)), np.int64).cumsum() + _A_TEXT * np.arange(len(texts) + 1)
    start = 0
    while start < len(texts):
        stop = max(start + 1, int(np.searchsorted(bounds, bounds[start] + characters, side="right")) - 1)
        yield slice(start, stop)
        start = stop


@kernel
def _passages(token_bounds: Ints) -> tuple[Ints, Ints, Ints]:
    stride = PASSAGE_TOKENS - PASSAGE_OVERLAP
    most = len(token_bounds) + token_bounds[-1] // stride
    starts, lengths, posts = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
    count = 0
    for post in range(len(token_bounds) - 1):
        end = token_bounds[post + 1]
        for start in range(token_bounds[post], end, stride):
            starts[count], lengths[count], posts[count] = start, min(PASSAGE_TOKENS, end - start), post
            count += 1
            if start + PASSAGE_TOKENS >= end:
                break
    return starts[:count], lengths[:count], posts[:count]

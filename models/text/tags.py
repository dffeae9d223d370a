"""The hashtags of a batch, each as a whole. The tokens have them split into words."""

from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Chars, Flags, Hashes, Ints
from postwarden.models.jit import helper, kernel
from postwarden.models.text.alphabet import CODE_BITS, LETTER, class_of
from postwarden.models.text.hashing import hash_of
from postwarden.models.text.lexicon import Lexicon, is_hostile, is_plain_word, rarity_of
from postwarden.models.text.patterns import hashtag_end
from postwarden.models.text.scan import END, HASH_SIGN, HASHTAG_WORD, KIND, START

MOST_TAGS_A_POST = 32
LONGEST_TAG = 100


class Tags(NamedTuple):
    """Each post's distinct tags, in order. A hash is of the folded tag with its #, so it is never a word's."""

    posts: Ints
    hashes: Hashes
    opaque: Flags  # Its name is not all words, and has no hostile one.
    starts: Ints  # Among `chars`.
    ends: Ints
    chars: Chars

    def names_of(self, hashes: Hashes) -> list[str]:
        """Without the #."""
        text = (self.chars & CODE_BITS).tobytes().decode("utf-32-le", "surrogatepass")
        names = map(slice, (self.starts + 1).tolist(), self.ends.tolist(), strict=True)
        places = dict(zip(self.hashes.tolist(), names, strict=True))
        return [text[places[tag]] for tag in hashes.tolist()]

    def only(self, kept: Flags) -> Tags:
        return Tags(
            self.posts[kept], self.hashes[kept], self.opaque[kept], self.starts[kept], self.ends[kept], self.chars
        )

    def without_opaque(self, chosen: Hashes, spans: Ints, span_bounds: Ints) -> tuple[Ints, Ints]:
        """The spans and their bounds, less those of the chosen tags where they are opaque."""
        hidden = self.opaque & np.isin(self.hashes, chosen)
        opened, closed = (
            np.searchsorted(edges[hidden], spans[:, START], "right") for edges in (self.starts, self.ends)
        )
        kept = np.flatnonzero(opened == closed)
        return spans[kept], np.searchsorted(kept, span_bounds).astype(np.int32)


@kernel
def find_tags(chars: Chars, text_bounds: Ints, spans: Ints, span_bounds: Ints, lexicon: Lexicon) -> Tags:
    most = 0
    for kind in spans[:, KIND]:
        most += kind == HASH_SIGN
    posts, starts, ends = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
    hashes, opaque = np.empty(most, np.uint64), np.empty(most, np.bool_)
    count = 0
    for post in range(len(span_bounds) - 1):
        first = count
        for span in range(span_bounds[post], span_bounds[post + 1]):
            if spans[span, KIND] == HASH_SIGN and count - first < MOST_TAGS_A_POST:
                start = spans[span, START]
                end = hashtag_end(chars[: text_bounds[post + 1]], start)
                posts[count], hashes[count], starts[count], ends[count] = post, hash_of(chars[start:end]), start, end
                opaque[count] = _is_opaque(chars, spans[span + 1 :], lexicon)
                is_new = True
                for earlier in hashes[first:count]:
                    is_new &= earlier != hashes[count]
                count += is_new and _is_tag(chars[start + 1 : end])
    return Tags(posts[:count], hashes[:count], opaque[:count], starts[:count], ends[:count], chars)


@helper
def _is_tag(name: Chars) -> bool:
    """Not "we're #1"."""
    letters = 0
    for char in name:
        letters += class_of(char) == LETTER
    return letters > 0 and len(name) <= LONGEST_TAG


@helper
def _is_opaque(chars: Chars, following: Ints, lexicon: Lexicon) -> bool:
    all_words = True
    for span in following:
        if span[KIND] != HASHTAG_WORD:
            break
        word = chars[span[START] : span[END]]
        if is_hostile(lexicon, word):
            return False
        all_words &= is_plain_word(rarity_of(lexicon, word), len(word))
    return not all_words

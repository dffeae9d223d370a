"""Take posts out of a batch's tokens, with the words that they alone use. The other posts keep their numbers."""

import numpy as np

from postwarden.models.arrays import Flags, Ints
from postwarden.models.features.bags import Bags, pack_bags
from postwarden.models.jit import kernel
from postwarden.models.text.tokens import Tokens
from postwarden.models.text.words import Words


def of_posts(tokens: Tokens, is_kept: Flags) -> Tokens:
    passages = tokens.only(is_kept[tokens.posts].nonzero()[0].astype(np.int32))
    kept_tokens, kept_words, ids, starts = _renumber(passages)
    codes, bounds, hashes = tokens.words
    letters = pack_bags(Bags(codes.view(np.int32), bounds[:-1], bounds[1:] - bounds[:-1]), kept_words)
    words = Words(letters.rows.view(np.uint32), np.r_[letters.starts, np.int32(len(letters.rows))], hashes[kept_words])
    traits, shapes = tokens.traits.take(kept_words, axis=0), tokens.shapes.take(kept_tokens, axis=0)
    tags = tokens.tags.only(is_kept[tokens.tags.posts])
    return Tokens(words, traits, ids, shapes, starts, passages.lengths, passages.posts, tags)


@kernel
def _renumber(tokens: Tokens) -> tuple[Ints, Ints, Ints, Ints]:
    """The tokens and the words that its passages have, and the ids and starts that number just those."""
    kept_tokens, ids, starts = np.empty_like(tokens.ids), np.empty_like(tokens.ids), np.empty_like(tokens.starts)
    kept_words, new_ids = np.empty(len(tokens.traits) + 1, np.int32), np.zeros(len(tokens.traits), np.int32)
    count = words = end = 0
    for passage, start in enumerate(tokens.starts):
        starts[passage] = count - max(end - start, 0)  # It may overlap the one before.
        for token in range(max(start, end), start + tokens.lengths[passage]):
            word = tokens.ids[token]
            kept_words[words] = word  # It stays only if it is new: a branch here would be guessed wrong too often.
            is_new = new_ids[word] == 0
            words += is_new
            new_ids[word] += is_new * words  # From 1.
            kept_tokens[count], ids[count] = token, new_ids[word] - 1
            count += 1
        end = max(end, start + tokens.lengths[passage])
    return kept_tokens[:count], kept_words[:words], ids[:count], starts

"""An insult is drowned by the harmless text round it, so a long passage's most suspect sentence is also read alone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Ints
from postwarden.models.jit import kernel
from postwarden.models.tasks import COLUMN
from postwarden.models.text.lexicon import ROLE, ROLES
from postwarden.models.text.tokens import Tokens

_LONG_PASSAGE = 48
_SHORTEST, _LONGEST, _OVERLAP = 4, 24, 8  # Of a sentence, in tokens. One that runs on is cut into overlapping parts.
_STOPS = tuple(map(ROLES.index, ("full_stop", "exclamation", "question")))
_SUSPECT = -0.7  # The scout's logit for toxicity.

type Scout = Callable[[Tokens], Floats]  # A cheap member's logits.


def with_excerpts(tokens: Tokens, scout: Scout | None) -> tuple[Tokens, NDArray[np.bool_]]:
    """Each excerpt follows its passage, as one more. Also says which of them are excerpts."""
    is_excerpt = np.zeros(len(tokens.starts), bool)
    if not scout or tokens.lengths.max(initial=0) <= _LONG_PASSAGE:
        return tokens, is_excerpt
    passages, starts, lengths = _sentences(tokens)
    suspicion = scout(tokens._replace(starts=starts, lengths=lengths))[:, COLUMN["toxicity"]]
    chosen = np.lexsort((-suspicion, passages))[np.flatnonzero(np.diff(passages, prepend=-1))]
    chosen = chosen[suspicion[chosen] > _SUSPECT]
    places = passages[chosen] + 1
    grown = tokens._replace(
        starts=np.insert(tokens.starts, places, starts[chosen]),
        lengths=np.insert(tokens.lengths, places, lengths[chosen]),
        posts=np.insert(tokens.posts, places, tokens.posts[places - 1]),
    )
    return grown, np.insert(is_excerpt, places, True)


@kernel
def _sentences(tokens: Tokens) -> Ints:
    """Of the long passages: each one's passage, first token and length, in three rows."""
    found = np.empty((3, sum(tokens.lengths) // _SHORTEST + len(tokens.starts)), np.int32)
    count = 0
    for passage, length in enumerate(tokens.lengths):
        start = tokens.starts[passage]
        last = start + length
        while length > _LONG_PASSAGE and start < last:
            end, stopped = start, False
            while end < min(last, start + _LONGEST) and not stopped:
                end += 1
                stopped = end - start >= _SHORTEST and int(tokens.traits[tokens.ids[end - 1], ROLE]) in _STOPS
            found[0, count], found[1, count], found[2, count] = passage, start, end - start
            start, count = end if stopped or end == last else end - _OVERLAP, count + 1
    return found[:, :count].copy()

"""Find a tag's nearest tags, among the bundle's and Redis's together."""

import numpy as np
from redis import RedisError

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.hashtags.space import unit
from postwarden.models.text.tokens import tokenise
from postwarden.worker.hashtags.bundled import load_space
from postwarden.worker.hashtags.connection import explain
from postwarden.worker.hashtags.store import VectorStore
from postwarden.worker.settings import Settings


class TagSearch:
    def __init__(self, settings: Settings) -> None:
        self._lexicon, self._space = load_space(settings)
        self._store = VectorStore(settings.redis_url, self._space) if settings.redis_url else None

    def nearest(self, tag: str, count: int) -> list[tuple[str, float]] | None:
        """Names and cosines, the nearest first. None if the tag has no vector."""
        tags = tokenise(["#" + tag.strip().removeprefix("#")], self._lexicon).tags
        if len(tags.hashes) != 1 or tags.ends[0] - tags.starts[0] != len(tags.chars):
            raise SettingError(
                "a tag is one run of up to 100 letters, digits and underscores, with a letter among them"
            )
        names, vectors = list(self._space.tag_names), [self._space.tag_vectors]
        try:
            for stored_names, stored_vectors in self._store.everything() if self._store else ():
                names += stored_names
                vectors.append(stored_vectors)
        except RedisError as error:
            raise PostwardenError(explain(error)) from None
        row_of = {name: row for row, name in enumerate(names)}  # Redis's come last, and so win.
        if (own := row_of.pop(tags.names_of(tags.hashes)[0], None)) is None:
            return None
        units, rows = unit(np.concatenate(vectors)), np.fromiter(row_of.values(), np.intp)
        cosines = (units @ units[own])[rows]
        return [(names[rows[place]], float(cosines[place])) for place in np.argsort(-cosines)[:count]]

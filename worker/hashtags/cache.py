"""The worker's view of Redis: quick, a few seconds old at most, and never in the way of a post."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import repeat

import numpy as np
from redis import RedisError

from postwarden.models.arrays import Floats, Hashes
from postwarden.models.hashtags.space import HashtagSpace
from postwarden.worker.hashtags.health import RedisHealth
from postwarden.worker.hashtags.store import Found, VectorStore

SECONDS_TO_KEEP = 4
SECONDS_TO_WAIT = 0.25
MOST_TAGS = 65_536
_NO_VECTOR, _UNASKED = 0, -1  # The table's row of zeros, and no row.


class VectorCache:
    """A `FreshVectors`. It forgets everything at once, when its time is up or it is full."""

    def __init__(self, url: str, space: HashtagSpace) -> None:
        self._store = VectorStore(url, space, seconds_to_wait=2)
        self._health = RedisHealth("the bundle's hashtag vectors serve until it is back")
        self._table = np.zeros((1 + MOST_TAGS, space.options.width), np.float32)
        self._rows: dict[int, int] = {}  # Misses too.
        self._next_row = 1
        self._expiry = self._next_try = 0.0
        # A socket's timeout bounds neither a name lookup nor an answer that trickles in. Waiting on a thread does.
        self._thread = ThreadPoolExecutor(1, "redis")
        self._request: Future[Found] | None = None
        wait([self._thread.submit(self._store.connect)], timeout=1)  # A TLS handshake may outlast a batch's patience.

    def __call__(self, hashes: Hashes) -> Floats:
        now, tags = time.monotonic(), hashes.tolist()
        if now > self._expiry or len(self._rows) + len(tags) > MOST_TAGS:
            self._rows.clear()
            self._next_row, self._expiry = 1, now + SECONDS_TO_KEEP
        rows = np.fromiter(map(self._rows.get, tags, repeat(_UNASKED)), np.intp, len(tags))
        vectors, unasked = self._table.take(rows.clip(min=_NO_VECTOR), axis=0), np.flatnonzero(rows == _UNASKED)
        if len(unasked) and now >= self._next_try and (found := self._fetch(hashes[unasked])):
            vectors[unasked[found.places]] = found.vectors
            if len(tags) <= MOST_TAGS:
                self._remember(hashes[unasked], found)
        return vectors

    def _fetch(self, hashes: Hashes) -> Found | None:
        try:
            if self._request and not self._request.done():
                raise TimeoutError
            self._request = self._thread.submit(self._store.find, hashes)
            found = self._request.result(SECONDS_TO_WAIT)
        except (RedisError, TimeoutError) as error:
            self._health.failed(error)
            self._next_try = time.monotonic() + SECONDS_TO_KEEP
            return None
        self._health.answered()
        return found

    def _remember(self, hashes: Hashes, found: Found) -> None:
        rows = np.full(len(hashes), _NO_VECTOR)
        rows[found.places] = used = np.arange(self._next_row, self._next_row + len(found.places))
        self._table[used] = found.vectors
        self._next_row += len(used)
        self._rows.update(zip(hashes.tolist(), rows.tolist(), strict=True))

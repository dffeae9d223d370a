"""Hashtag vectors in Redis. docs/hashtags.md gives the keys and values."""

import binascii
import time
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from redis import ResponseError

from postwarden.models.arrays import Floats, Hashes
from postwarden.models.hashtags.space import HashtagSpace, is_vector
from postwarden.models.text.tags import LONGEST_TAG
from postwarden.worker.hashtags.connection import open_redis
from postwarden.worker.metrics import REDIS_LOOKUPS

SECONDS_TO_LIVE = 7 * 24 * 3600
MOST_VECTORS = 200_000
_FORMAT = "v1"
_NUMBER = np.dtype("<f2")
_LARGEST = 32
_KEYS_A_REQUEST = 5000


class Found(NamedTuple):
    places: list[int]  # Among the tags that were asked for.
    vectors: Floats


class VectorStore:
    """Its methods raise RedisError at once, and never retry: each caller knows best how long it can wait."""

    def __init__(
        self, url: str, space: HashtagSpace, seconds_to_wait: float = 5, most_vectors: int = MOST_VECTORS
    ) -> None:
        self._redis = open_redis(url, seconds_to_wait)
        self._prefix = f"postwarden:hashtags:{_FORMAT}:{space.name}:".encode()
        self._index = self._prefix + b"index"
        self._width, self._most_vectors = space.options.width, most_vectors
        self._vector_bytes = self._width * _NUMBER.itemsize

    def connect(self) -> None:
        self._values([self._index])  # Not PING, which would need a right of its own.

    def find(self, hashes: Hashes) -> Found:
        """In one round trip. A malformed value is not found."""
        return self._parse(self._values(self._keys(hashes)))

    def read(self, hashes: Hashes) -> Floats:
        """A row for each tag, of zeros where none is found."""
        places, found = self.find(hashes)
        vectors = np.zeros((len(hashes), self._width), np.float32)
        vectors[places] = found
        return vectors

    def write(self, hashes: Hashes, names: list[str], vectors: Floats) -> int:
        """Store the vectors that aren't zeros, and count them."""
        learnt = is_vector(vectors)
        keys = self._keys(hashes[learnt])
        if not keys:
            return 0
        pipeline = self._redis.pipeline(transaction=False)
        for key, name, vector in zip(keys, compress(names, learnt), vectors[learnt].astype(_NUMBER), strict=True):
            pipeline.set(key, vector.tobytes() + name.encode(), ex=SECONDS_TO_LIVE)
        # Expiry alone would let a flood of new tags fill Redis, so an index by time finds the stalest to drop.
        pipeline.zadd(self._index, dict.fromkeys(keys, time.time()))
        pipeline.expire(self._index, SECONDS_TO_LIVE)
        pipeline.zrange(self._index, 0, -self._most_vectors - 1)
        try:
            stalest = pipeline.execute()[-1]
        except ResponseError as error:
            if "WRONGTYPE" in str(error):  # Something wrote over the index. The caller's next try starts a new one.
                self._redis.unlink(self._index)
            raise
        if stalest:
            pipeline.unlink(*stalest)
            pipeline.zrem(self._index, *stalest)
            pipeline.execute()
        return len(keys)

    def everything(self) -> Iterator[tuple[list[str], Floats]]:
        """Names and their vectors, some thousands at a time."""
        keys: list[bytes] = self._redis.zrange(self._index, 0, -1)  # type: ignore[assignment]
        for first in range(0, len(keys), _KEYS_A_REQUEST):
            values = self._values(keys[first : first + _KEYS_A_REQUEST])
            places, vectors = self._parse(values)
            yield [values[place][self._vector_bytes :].decode(errors="replace") for place in places], vectors

    def _keys(self, hashes: Hashes) -> list[bytes]:
        digits = binascii.hexlify(hashes.astype(">u8").tobytes(), b" ", hashes.itemsize)
        return [self._prefix + tag for tag in digits.split()]

    def _values(self, keys: list[bytes]) -> list[bytes]:
        return self._redis.mget(keys) if keys else []  # type: ignore[return-value]

    def _parse(self, values: list[bytes]) -> Found:
        present = [place for place, value in enumerate(values) if value is not None]
        sized = [place for place in present if 0 < len(values[place]) - self._vector_bytes <= 4 * LONGEST_TAG]
        numbers = np.frombuffer(b"".join([values[place][: self._vector_bytes] for place in sized]), _NUMBER)
        vectors = numbers.reshape(-1, self._width).astype(np.float32)
        # Learnt numbers stay far below this. Stray bytes, read as numbers, almost never do.
        sound = (np.abs(vectors) < _LARGEST).all(axis=1) & is_vector(vectors)
        places = list(compress(sized, sound))
        REDIS_LOOKUPS.labels("found").inc(len(places))
        REDIS_LOOKUPS.labels("malformed").inc(len(present) - len(places))
        REDIS_LOOKUPS.labels("missing").inc(len(values) - len(present))
        return Found(places, vectors[sound])

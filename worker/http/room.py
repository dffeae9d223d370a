"""The memory that requests share, from their first byte until their answer has left."""

from postwarden.worker.http import limits
from postwarden.worker.http.replies import unavailable


class Room:
    def __init__(self) -> None:
        self.taken = 0


class Share:
    """One request's."""

    def __init__(self, room: Room) -> None:
        self._room, self._taken = room, 0

    @property
    def is_large(self) -> bool:
        return self._taken > limits.SMALL_REQUEST_BYTES

    def take(self, size: int) -> None:
        self._taken += size
        self._room.taken += size
        if self._room.taken > (limits.ROOM_FOR_LARGE_BYTES if self.is_large else limits.ROOM_BYTES):
            raise unavailable("overloaded", "too many posts are waiting")

    def give_back(self) -> None:
        self._room.taken -= self._taken
        self._taken = 0

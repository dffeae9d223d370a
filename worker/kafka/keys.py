"""The post id that a record's key stands for, so that a tombstone deletes the verdict of its post."""

import json
from contextlib import suppress
from typing import Any

from postwarden.models.files.faults import MOST_BYTES
from postwarden.worker.posts import InvalidPost, checked_id


def id_from_key(key: bytes) -> str:
    """Return the key as text or, if it is JSON for one value, that value: `"42"` and `{"id": 42}` both give 42."""
    if key.lstrip().startswith((b'"', b"{")) and len(key) <= MOST_BYTES:
        with suppress(ValueError, RecursionError, InvalidPost):
            if post_id := checked_id(_only_value(json.loads(key))):  # orjson would round a long integer.
                return post_id
    return key.decode(errors="backslashreplace")


def _only_value(parsed: Any) -> Any:
    if type(parsed) is dict and parsed.keys() == {"schema", "payload"}:  # Kafka Connect's envelope.
        parsed = parsed["payload"]
    # No one field of a composite key is known to be unique.
    return next(iter(parsed.values())) if type(parsed) is dict and len(parsed) == 1 else parsed

"""Bluesky's Jetstream, versions 1 and 2."""

from typing import Any

from postwarden.worker.feeds.extras import strings_at, with_extras
from postwarden.worker.posts import Deleted, Event, InvalidPost, Skipped, checked_id, make_post

_POSTS = "app.bsky.feed.post"
# Pictures, a gallery, a video and a link card. The author writes the card too, whatever the linked page says.
_EMBEDDED = (
    ("images", "*", "alt"),
    ("items", "*", "alt"),
    ("alt",),
    ("external", "title"),
    ("external", "description"),
)


def read_event(event: Any, _meta: bytes | None) -> Event:
    fields = _object(event)
    if "kind" in fields:
        is_commit = fields["kind"] == "commit"
        return _read_commit(fields.get("did"), _object(fields.get("commit"))) if is_commit else Skipped()
    if fields.get("$type") == "message":
        payload = _object(fields.get("payload"))
        is_commit = str(payload.get("$type")).endswith("#commit")
        return _read_commit(payload.get("did"), payload) if is_commit else Skipped()
    if fields.get("$type") == "error":
        return Skipped()
    raise InvalidPost("invalid_event", "a Jetstream event has a kind, or a payload: check --input-format")


def _read_commit(did: Any, commit: dict[str, Any]) -> Event:
    if type(collection := commit.get("collection")) is str and collection != _POSTS:
        return Skipped()
    rkey, operation = commit.get("rkey"), commit.get("operation")
    if not all(part and type(part) is str for part in (did, collection, rkey)):
        raise InvalidPost("invalid_event", "a commit needs a did, a collection and an rkey")
    uri = checked_id(f"at://{did}/{_POSTS}/{rkey}")
    if operation == "delete":
        return Deleted(uri)
    if operation not in ("create", "update") or type(record := commit.get("record")) is not dict:
        raise InvalidPost("invalid_event", "a commit is a delete, or a create or an update with a record", uri)
    return with_extras(make_post({"id": uri, "text": record.get("text")}, None), _extras(record))


def _extras(record: dict[str, Any]) -> list[str]:
    extras = []
    if type(embed := record.get("embed")) is dict:
        for media in (embed, embed.get("media")):  # The second is beside a quoted post.
            if type(media) is dict:
                extras += [text for path in _EMBEDDED if path[0] in media for text in strings_at(media, *path)]
    if "tags" in record and (tags := strings_at(record, "tags", "*")):
        extras.append(" ".join(f"#{tag}" for tag in tags))
    return extras


def _object(value: Any) -> dict[str, Any]:
    if type(value) is not dict:
        raise InvalidPost("invalid_event", "a Jetstream event, its commit and its payload are JSON objects")
    return value

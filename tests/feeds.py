"""Events as the feeds send them."""

import json

DID, POSTS = "did:plc:abc", "app.bsky.feed.post"


def uri(rkey):
    return f"at://{DID}/{POSTS}/{rkey}"


def jetstream(version, operation, rkey, text=None, collection=POSTS, **fields):
    commit = {"operation": operation, "collection": collection, "rkey": rkey}
    if text is not None:
        commit |= {"cid": "bafy", "record": {"$type": collection, "text": text, **fields}}
    if version == 1:
        return {"did": DID, "time_us": 1, "kind": "commit", "commit": commit}
    return {
        "$type": "message",
        "payload": {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": DID, **commit},
    }


def status(status_id, content, **fields):
    return {
        "id": status_id,
        "uri": f"https://social.example/{status_id}",
        "content": content,
        "spoiler_text": "",
        "reblog": None,
        **fields,
    }


def poll(*choices):
    return {"id": "5", "options": [{"title": choice, "votes_count": 0} for choice in choices]}


def pictures(*alt_texts):
    return [{"id": "6", "type": "image", "description": alt_text} for alt_text in alt_texts]


def webhook(event, subject):
    return {"event": event, "created_at": "2026-01-01T00:00:00.000Z", "object": subject}


def mastodon(event, payload):
    return {
        "stream": ["public"],
        "event": event,
        "payload": payload if isinstance(payload, str) else json.dumps(payload),
    }

"""Events as the feeds send them."""

import json

DID, POSTS = "did:plc:abc", "app.bsky.feed.post"


def uri(rkey):
    return f"at://{DID}/{POSTS}/{rkey}"


def jetstream(version, operation, rkey, text=None, collection=POSTS):
    commit = {"operation": operation, "collection": collection, "rkey": rkey}
    if text is not None:
        commit |= {"cid": "bafy", "record": {"$type": collection, "text": text}}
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


def mastodon(event, payload):
    return {
        "stream": ["public"],
        "event": event,
        "payload": payload if isinstance(payload, str) else json.dumps(payload),
    }

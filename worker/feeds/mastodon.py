"""Mastodon's streaming events and admin webhooks, and the bare statuses of its REST API."""

import html
import re
from typing import Any

from postwarden.worker.feeds.extras import strings_at, with_extras
from postwarden.worker.posts import Deleted, Event, InvalidPost, Post, Skipped, checked_id, make_post, parse_json

# Servers send sanitised HTML, so tags are all there is to find. html.parser takes quadratic time on broken ones.
_TAG = re.compile(r'</?([a-zA-Z][a-zA-Z0-9]*+)(?:[^<>"]++|"[^"]*+")*+>')
_BLOCKS = {"blockquote", "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "ul"}


def read_event(event: Any, _meta: bytes | None) -> Event:
    if type(event) is not dict or "event" not in event:
        return _read_status(event)
    if event["event"] in ("status.created", "status.updated"):
        return _read_status(event.get("object"))
    payload = event.get("payload")
    if event["event"] == "delete":
        return Deleted(_status_id(payload))
    if event["event"] not in ("update", "status.update"):
        return Skipped()
    return _read_status(parse_json(payload.encode(errors="backslashreplace")) if type(payload) is str else payload)


def _read_status(status: Any) -> Post:
    if type(status) is dict and status.get("reblog"):
        status = status["reblog"]  # With its own id, under which its edits and its delete will come.
    if type(status) is not dict or "content" not in status:
        raise InvalidPost("invalid_event", "neither a Mastodon event nor a status with content: check --input-format")
    status_id = _status_id(status.get("id"))  # Not the uri, which a delete lacks.
    warning, content = status.get("spoiler_text") or "", status["content"] or ""
    if type(warning) is not str or type(content) is not str:
        raise InvalidPost("invalid_text", "content and spoiler_text must be strings", status_id)
    try:
        text = html.unescape(_TAG.sub(lambda tag: "\n" if tag[1].lower() in _BLOCKS else "", content)).strip()
    except ValueError:
        raise InvalidPost("invalid_text", "a character reference has thousands of digits", status_id) from None
    post = make_post({"id": status_id, "text": "\n\n".join(filter(None, (warning, text)))}, None)
    if not (status.get("media_attachments") or status.get("poll")):
        return post
    alt_texts = strings_at(status, "media_attachments", "*", "description")
    return with_extras(post, alt_texts, choices=strings_at(status, "poll", "options", "*", "title"))


def _status_id(value: Any) -> str:
    if value in (None, ""):
        raise InvalidPost("invalid_event", "a status and a delete need an id")
    return checked_id(value)

"""The decoder for each --input-format."""

from collections.abc import Callable
from functools import partial

from postwarden.worker.feeds import jetstream, mastodon
from postwarden.worker.posts import Event, decode_post, decode_with

DECODERS: dict[str, Callable[[bytes], Event]] = {
    "post": decode_post,
    "jetstream": partial(decode_with, jetstream.read_event),
    "mastodon": partial(decode_with, mastodon.read_event),
}

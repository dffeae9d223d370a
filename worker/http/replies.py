"""JSON answers, and the error that becomes one."""

from collections.abc import Mapping

import orjson
from starlette.responses import Response

_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Refusal(Exception):  # noqa: N818 (most are no fault of ours)
    """`code` is stable. `detail` gives the cause and the remedy, and never quotes a post or a key."""

    def __init__(self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(f"{code}: {detail}")
        self.status, self.code, self.detail, self.headers = status, code, detail, headers


class LargeRequest(Exception):  # noqa: N818 (it is no error)
    """The request would hold up small ones, so the background process must answer it."""


def unavailable(code: str, cause: str) -> Refusal:
    return Refusal(503, code, f"{cause}; try again shortly", {"Retry-After": "1"})


def stopping() -> Refusal:
    return unavailable("stopping", "the server is stopping")


def json_reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    response = Response(orjson.dumps(content), status, headers, "application/json")
    response.raw_headers += _PRIVATE
    return response

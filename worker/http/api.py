"""The paths that label posts, and how an error is answered. The server and its background process share them."""

import logging

from starlette.requests import ClientDisconnect
from starlette.responses import Response

from postwarden.worker.http.classify import classify
from postwarden.worker.http.perspective import discovery, errors
from postwarden.worker.http.perspective.analyze import analyze
from postwarden.worker.http.replies import Refusal, json_reply

log = logging.getLogger(__name__)

HANDLERS = {"/v1/classify": classify, discovery.ANALYZE_PATH: analyze}
_CLIENT_LEFT = 499  # As nginx counts it.


def response_to(error: Exception, path: str) -> Response:
    error.__traceback__ = None  # Its frames hold the body, and may be in a cycle with it.
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CLIENT_LEFT)
    if not isinstance(error, Refusal):
        # Its type alone: its message might quote a post.
        log.error("A request failed with an unexpected %s: report it", type(error).__name__)
        error = Refusal(500, "internal_error", f"unexpected {type(error).__name__}; report it")
    is_googles = path.startswith((f"/{discovery.VERSION}/", discovery.PATH))
    body = errors.in_googles_form(error) if is_googles else {"error": str(error)}
    return json_reply(body, error.status, error.headers)

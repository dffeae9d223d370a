"""GET /$discovery/rest: the document from which Google's clients learn where to send comments."""

import re
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from postwarden.worker.http.access import AUTHORITY, Access
from postwarden.worker.http.perspective.schemas import perspective_schemas
from postwarden.worker.http.replies import Refusal, json_reply
from postwarden.worker.http.schema import field

VERSION = "v1alpha1"
PATH, ANALYZE_PATH = "/$discovery/rest", f"/{VERSION}/comments:analyze"

_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)


async def discover(access: Access, request: Request) -> Response:
    if request.query_params.get("version", VERSION) != VERSION:
        raise Refusal(404, "not_found", f"the only version is {VERSION}")
    return json_reply(_document(_root_url(request, trusts_proxy=access.has_key)))


def _root_url(request: Request, trusts_proxy: bool) -> str:
    """The client sends its key and comments there. So only someone who gave the key can make it other than loopback.

    Even they mislead only themselves, as the answer is kept neither here nor in any cache.
    """

    def forwarded(name: str) -> str:
        # The first of a list is what the client itself used.
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip() if trusts_proxy else ""

    scheme, host = forwarded("proto").lower() or "http", forwarded("host") or request.headers.get("host", "")
    prefix = forwarded("prefix").rstrip("/")
    if scheme not in ("http", "https") or not AUTHORITY.fullmatch(host) or not _PREFIX.fullmatch(prefix):
        raise Refusal(400, "invalid_host", "Host and the X-Forwarded headers make no address: check the proxy")
    return f"{scheme}://{host}{prefix}/"


def _document(root: str) -> dict[str, Any]:
    schemas = perspective_schemas(lambda name: {"$ref": name})
    analyze = {
        "id": "commentanalyzer.comments.analyze",
        "description": "Scores a comment.",
        "path": ANALYZE_PATH[1:],
        "flatPath": ANALYZE_PATH[1:],
        "httpMethod": "POST",
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"commentanalyzer:{VERSION}",
        "name": "commentanalyzer",
        "version": VERSION,
        "title": "postwarden",
        "description": "The Perspective API's comments:analyze, answered by postwarden's model.",
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "basePath": "",
        "parameters": {
            "key": field("string", "The server's API key, if it has one.", location="query"),
            "alt": field("string", "The answer's format.", location="query", default="json", enum=["json"]),
            **{
                name: field(kind, "Ignored.", location="query")
                for name, kind in (("fields", "string"), ("prettyPrint", "boolean"), ("quotaUser", "string"))
            },
        },
        "schemas": {name: {"id": name, **schema} for name, schema in schemas.items()},
        "resources": {"comments": {"methods": {"analyze": analyze}}},
    }

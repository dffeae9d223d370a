"""The OpenAPI document."""

from importlib.metadata import version
from typing import Any

from postwarden.models.tasks import AGGRESSION, ATTRIBUTES, OFFENSE, Task
from postwarden.worker.http import limits
from postwarden.worker.http.perspective import discovery
from postwarden.worker.http.perspective.schemas import perspective_schemas
from postwarden.worker.http.schema import Schema, field, record, ref
from postwarden.worker.posts import MOST_CHARACTERS

_EXAMPLE = {"id": "42", "text": "you are a total moron", "meta": {"room": "lobby"}}
_COMMENT = {"comment": {"text": _EXAMPLE["text"]}, "requestedAttributes": {"TOXICITY": {}}}
_REFUSALS = {
    "401": "The API key is missing or wrong.",
    "403": "The server has no key, and the request came by another host name or from another site's page.",
    "408": f"The body took over {limits.SECONDS_TO_SEND} seconds to arrive.",
    "413": f"The body is over {limits.MOST_BODY_BYTES:,} bytes, or a list has over {limits.MOST_POSTS:,} posts.",
    "415": "The body is compressed.",
    "503": "The server is starting, overloaded or stopping. Try again after Retry-After seconds.",
}


def openapi(has_key: bool) -> dict[str, Any]:
    keys = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        "query": {"type": "apiKey", "in": "query", "name": "key"},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "postwarden",
            "version": version("postwarden"),
            "description": "Labels English and Hindi posts for aggression and offence.",
        },
        "servers": [{"url": "."}],
        "security": [{name: []} for name in keys] if has_key else [],
        "paths": {
            "/v1/classify": {"post": _classify()},
            discovery.ANALYZE_PATH: {"post": _analyze()},
            discovery.PATH: {
                "get": {
                    "summary": "The discovery document for Google's client libraries.",
                    "responses": {"200": _json("The document.", {"type": "object"})},
                }
            },
            "/healthz": _probe("Whether the model is making progress."),
            "/livez": _probe("The same as /healthz."),
            "/readyz": _probe("Whether the server takes requests."),
        },
        "components": {"securitySchemes": keys, "schemas": _schemas() | perspective_schemas(ref)},
    }


def _classify() -> Schema:
    def one_or_many(name: str) -> Schema:
        return {"oneOf": [ref(name), {"type": "array", "items": ref(name), "maxItems": limits.MOST_POSTS}]}

    verdict_or_error = {"anyOf": [ref("Verdict"), ref("Error")]}
    explain = "Add spans to the verdicts that are not allow. The default is the server's --explain."
    return {
        "operationId": "classify",
        "summary": "Label a post, or a list of them.",
        "parameters": [{"name": "explain", "in": "query", "description": explain, "schema": {"type": "boolean"}}],
        "requestBody": _json("A post, or a list.", one_or_many("Post"), example=_EXAMPLE) | {"required": True},
        "responses": {
            "200": _json("Its verdict, or theirs in order. A bad member of a list is invalid.", one_or_many("Verdict")),
            "400": _json("The body is neither a valid post nor a list, or explain can't be done.", verdict_or_error),
            "500": _json("The model failed on the request's only post.", verdict_or_error),
            **{status: _json(cause, ref("Error")) for status, cause in _REFUSALS.items()},
        },
    }


def _analyze() -> Schema:
    return {
        "operationId": "analyzeComment",
        "summary": "Score a comment, as the Perspective API did.",
        "requestBody": _json("A comment.", ref("AnalyzeCommentRequest"), example=_COMMENT) | {"required": True},
        "responses": {
            "200": _json("Its scores.", ref("AnalyzeCommentResponse")),
            "400": _json("error.details[0].errorType gives the cause.", ref("GoogleError")),
            "501": _json("The bundle was not trained on the attributes.", ref("GoogleError")),
            "default": _json("The other statuses are those of /v1/classify.", ref("GoogleError")),
        },
    }


def _probe(summary: str) -> Schema:
    responses = {"200": {"description": "Yes."}, "503": {"description": "No. The body gives the cause."}}
    return {"get": {"summary": summary, "security": [], "responses": responses}}


def _json(description: str, schema: Schema, **more: Any) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema, **more}}}


def _schemas() -> dict[str, Schema]:
    def scores(task: Task) -> Schema:
        return record("Each from 0 to 1.", **{name: {"type": "number"} for name in task.classes})

    def if_scored(name: str) -> Schema:
        description = "Null unless the status is ok and the bundle was trained on it."
        return {"oneOf": [ref(name), {"type": "null"}], "description": description}

    post = record(
        "Other fields are ignored.",
        text=field("string", f"Up to {MOST_CHARACTERS:,} characters, all scored.", maxLength=MOST_CHARACTERS),
        id=field(["string", "integer", "null"], "Without one: the post's place in the request, from 1."),
        meta={"description": "Any JSON. It comes back unchanged."},
    )
    verdict = record(
        "The text is not repeated.",
        id=field("string", "The post's."),
        status=field("string", "Only ok has scores.", enum=["ok", "empty", "unsupported_language", "invalid"]),
        language=field(["string", "null"], "en, hi (either script), or the detected code when unsupported."),
        action=field(["string", "null"], "What the policy says.", enum=["allow", "review", "block", None]),
        reasons=field("array", "The policy's rules that fired.", items={"type": "string"}),
        aggression=if_scored("Aggression"),
        offense=if_scored("Offense"),
        attributes=if_scored("Attributes"),
        spans=field("array", "With explain: the words that got the post flagged.", items=ref("Span")),
        model=field("string", "The bundle's name and content hash."),
        meta={"description": "The post's."},
        error=field("string", "When invalid: a stable code, a colon, and the cause."),
    )
    return {
        "Post": post | {"required": ["text"]},
        "Verdict": verdict | {"required": sorted(verdict["properties"].keys() - {"spans", "meta", "error"})},
        "Aggression": record(
            "TRAC-1's classes.",
            label=field("string", "Not, covertly or overtly aggressive.", enum=list(AGGRESSION.classes)),
            scores=scores(AGGRESSION),
        ),
        "Offense": record(
            "OLID's three levels.",
            label=field("string", "Whether it is offensive.", enum=["NOT", "OFF"]),
            type=field("string", "Supposing it is: targeted or not.", enum=["TIN", "UNT"]),
            target=field(
                "string", "Supposing it is targeted: at a person, group or other.", enum=["IND", "GRP", "OTH"]
            ),
            scores=scores(OFFENSE),
        ),
        "Attributes": scores(ATTRIBUTES),
        "Span": record(
            "Some marked words.",
            start=field("integer", "In code points."),
            end=field("integer", "Exclusive."),
            score=field("number", "How likely a person would be to mark them."),
        ),
        "Error": record("A refusal.", error=field("string", "A stable code, a colon, and the cause.")),
        "GoogleError": record("A refusal in Google's form.", error=field("object", "code, message, status, details.")),
    }

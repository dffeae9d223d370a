"""Errors as Google's APIs give them."""

from typing import Any

from postwarden.worker.http.replies import Refusal

_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}


class PerspectiveError(Refusal):
    def __init__(self, error_type: str, message: str, **particulars: object) -> None:
        super().__init__(400, error_type, message)
        self.particulars = particulars


def invalid_request(message: str) -> PerspectiveError:
    return PerspectiveError("INVALID_REQUEST", message)


def language_not_supported(attribute: str, languages: list[str]) -> PerspectiveError:
    return PerspectiveError(
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        f"Attribute {attribute} does not support request languages: {','.join(languages)}",
        languageNotSupportedByAttributeError={"attribute": attribute, "detectedLanguages": languages},
    )


def in_googles_form(refusal: Refusal) -> dict[str, Any]:
    status = _STATUSES.get(refusal.status, "INVALID_ARGUMENT")
    error: dict[str, Any] = {"code": refusal.status, "message": refusal.detail, "status": status}
    if isinstance(refusal, PerspectiveError):
        error["details"] = [{"@type": _TYPE, "errorType": refusal.code, **refusal.particulars}]
    return {"error": error}

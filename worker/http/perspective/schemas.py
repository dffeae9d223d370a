"""The shapes of Perspective's request and response."""

from collections.abc import Callable

from postwarden.worker.http.perspective.request import ATTRIBUTE_NAMES, MOST_TEXT_BYTES
from postwarden.worker.http.schema import Schema, field, record


def perspective_schemas(ref: Callable[[str], Schema]) -> dict[str, Schema]:
    """`ref` writes a reference to one of them, as each kind of document has its own way."""
    strings = {"type": "string"}
    return {
        "AnalyzeCommentRequest": record(
            "What Perspective's clients send. Names may also be in snake_case.",
            comment=ref("TextEntry"),
            requestedAttributes=field(
                "object",
                f"By name: any of {', '.join(ATTRIBUTE_NAMES)}.",
                additionalProperties=ref("AttributeParameters"),
            ),
            languages=field("array", "en, hi or hi-Latn. Left out, it is detected.", items=strings),
            spanAnnotations=field("boolean", "Score each sentence too."),
            dropUnsupportedAttributes=field("boolean", "Leave out what can't be scored, in place of an error."),
            clientToken=field("string", "Comes back unchanged."),
            doNotStore=field("boolean", "Ignored: nothing is ever stored."),
            sessionId=field("string", "Ignored."),
            communityId=field("string", "Ignored."),
            context=field("object", "Ignored."),
        ),
        "TextEntry": record(
            "A comment.",
            text=field("string", f"Up to {MOST_TEXT_BYTES:,} bytes of UTF-8."),
            type=field("string", "Only plain text is taken.", enum=["TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT"]),
        ),
        "AttributeParameters": record(
            "How to report one attribute.",
            scoreThreshold=field("number", "Scores below it are left out."),
            scoreType=field("string", "Every score is a probability.", enum=["SCORE_TYPE_UNSPECIFIED", "PROBABILITY"]),
        ),
        "AnalyzeCommentResponse": record(
            "What Perspective's clients expect.",
            attributeScores=field("object", "By the attribute's name.", additionalProperties=ref("AttributeScores")),
            languages=field("array", "The request's, or else the detected ones.", items=strings),
            detectedLanguages=field("array", "What the comment seems to be in.", items=strings),
            clientToken=field("string", "The request's."),
        ),
        "AttributeScores": record(
            "One attribute's scores.",
            summaryScore=ref("Score"),
            spanScores=field(
                "array", "One a sentence with spanAnnotations, else one for the comment.", items=ref("SpanScore")
            ),
        ),
        "SpanScore": record(
            "The score of a part of the comment.",
            begin=field("integer", "In UTF-16 units."),
            end=field("integer", "Exclusive."),
            score=ref("Score"),
        ),
        "Score": record(
            "A probability.",
            value=field("number", "From 0 to 1."),
            type=field("string", "Always the same.", enum=["PROBABILITY"]),
        ),
    }

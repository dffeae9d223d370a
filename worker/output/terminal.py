"""Verdicts for a person to read. The only escape codes in them are our own."""

import re
from collections.abc import Iterator

import click

from postwarden.models.forms import Verdict

_COLOURS = {"allow": "green", "review": "yellow", "block": "red"}
_WORDS = {
    "NAG": "not aggressive",
    "CAG": "covertly aggressive",
    "OAG": "overtly aggressive",
    "NOT": "not offensive",
    "UNT": "offensive, untargeted",
    "IND": "offensive, aimed at an individual",
    "GRP": "offensive, aimed at a group",
    "OTH": "offensive, aimed at something else",
}
_BAR_WIDTH = 20
# Controls, direction overrides and halves of characters. Hindi and emoji need the joiners, so those stay.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(verdicts: list[Verdict], texts: list[str], has_colour: bool) -> bytes:
    page = "".join("\n".join(_lines(*each)) + "\n\n" for each in zip(verdicts, texts, strict=True))
    return (page if has_colour else click.unstyle(page)).encode()


def escape_controls(lines: bytes) -> bytes:
    """Write control characters as JSON escapes, which keeps JSON's values. Its encoders escape only the ASCII ones."""
    text = lines.decode(errors="backslashreplace").replace("\r\n", "\n")  # A topic can hold any bytes.
    return _UNSAFE.sub(lambda match: match[0] if match[0] in "\t\n" else f"\\u{ord(match[0]):04x}", text).encode()


def _lines(verdict: Verdict, text: str) -> Iterator[str]:
    action, status, language = verdict["action"], verdict["status"], verdict["language"]
    title = click.style((action or status).upper().replace("_", " "), _COLOURS.get(action), bold=True)
    cause = ", ".join(verdict["reasons"]) or verdict.get("error") or (status if status == "empty" else "")
    yield f"{title}  {without_codes(cause)}".rstrip()
    spans = [text[span["start"] : span["end"]] for span in verdict.get("spans", ())]
    for name, value in (("id", verdict["id"]), ("text", text), ("marked", ", ".join(spans)), ("language", language)):
        if value:
            yield _line(name, without_codes(value))
    if aggression := verdict["aggression"]:
        label = aggression["label"]
        yield _line("aggression", f"{aggression['scores'][label]:.2f}  {_WORDS[label]} ({label})")
    if offense := verdict["offense"]:
        label, harmless = offense["label"], offense["scores"]["NOT"]
        kind = label if label == "NOT" else offense["target"] if offense["type"] == "TIN" else "UNT"
        yield _line("offense", f"{harmless if label == 'NOT' else 1 - harmless:.2f}  {_WORDS[kind]} ({label})")
    for name, score in (verdict["attributes"] or {}).items():
        yield _line(name, f"{score:.2f}  {'█' * round(score * _BAR_WIDTH)}".rstrip())


def _line(name: str, value: str) -> str:
    return f"  {click.style(name.ljust(17), dim=True)}{value}"


def without_codes(text: str) -> str:
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\r\n" else f"[U+{ord(match[0]):04X}]", text)

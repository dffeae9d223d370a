"""Limit how deeply JSON is nested. The standard parser stops only when the C stack runs out."""

import re
from itertools import accumulate

from postwarden.models.files.faults import BadRow

MOST_DEPTH = 1024  # As in orjson.
TOO_DEEP = BadRow("too_deep", f"the JSON is nested over {MOST_DEPTH} levels deep")

# It matches at any place, even in broken JSON, so no byte is read twice.
_TO_NEXT_BRACKET = re.compile(rb'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)*+([][{}]?)', re.DOTALL)
_STEPS = {b"[": 1, b"{": 1, b"]": -1, b"}": -1, b"": 0}


def is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MOST_DEPTH:
        return False
    return MOST_DEPTH + 1 in accumulate(_STEPS[found[1]] for found in _TO_NEXT_BRACKET.finditer(raw))

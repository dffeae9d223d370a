"""Cut a JSON array, or objects that each take several lines, into rows as they arrive.

A streaming parser would stop at the first bad element and respell numbers. This only finds where each one ends.
"""

import re
from collections.abc import Iterator

from postwarden.models.errors import PostwardenError
from postwarden.models.files.faults import MOST_BYTES

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_BETWEEN = rb"[\s,]*+"


def _object(depth: int) -> bytes:
    inner = b"|" + _object(depth - 1) if depth else b""
    return rb'\{(?:[^{}"]++|' + _STRING + inner + rb")*+\}"


_USUAL_ROW = re.compile(_BETWEEN + b"(" + _object(3) + b")", re.DOTALL)  # Spares most rows the loop over tokens.
_GAP = re.compile(_BETWEEN)
_TOKEN = re.compile(_STRING + rb'|[][{},"]', re.DOTALL)
_DEPTHS = {b"{": 1, b"[": 1, b"}": -1, b"]": -1}


def array_rows(chunks: Iterator[bytes], name: str) -> Iterator[list[tuple[int, bytes]]]:
    cutter, count = _Cutter(), 0
    for chunk in chunks:
        if rows := list(enumerate(cutter.cut(chunk), start=count + 1)):
            count += len(rows)
            yield rows
        if len(cutter.rest) > MOST_BYTES:
            raise PostwardenError(
                f"{name}, row {count + 1}: over {MOST_BYTES} bytes, or a quote or bracket is never closed, "
                "so no later row can be found: mend that row"
            )
    if cutter.rest or cutter.in_array:
        raise PostwardenError(
            f"{name}, row {count + 1}: the JSON ends with a quote or bracket open: mend it, or copy the file again"
        )


class _Cutter:
    def __init__(self) -> None:
        self.rest, self.in_array = b"", False
        self._scanned = self._depth = 0  # Of the unfinished row, so that a long one is scanned once.

    def cut(self, chunk: bytes) -> Iterator[bytes]:
        data, start = self.rest + chunk, 0
        while True:
            while not self._scanned and (usual := _USUAL_ROW.match(data, start)):
                start = usual.end()
                yield usual[1]
            start = _GAP.match(data, start).end()  # type: ignore[union-attr]
            if data[start : start + 1] == (b"]" if self.in_array else b"["):
                self.in_array, start = not self.in_array, start + 1
            elif end := self._end_of_row(data, start):
                yield data[start:end]
                start, self._scanned, self._depth = end, 0, 0
            else:
                self.rest = data[start:]
                return

    def _end_of_row(self, data: bytes, start: int) -> int | None:
        for token in _TOKEN.finditer(data, start + self._scanned):
            if token[0] == b'"':  # The string's end has yet to arrive.
                self._scanned = token.start() - start
                return None
            step = _DEPTHS.get(token[0], 0)
            if not self._depth and (step < 0 or token[0] == b"," or (step and token.start() > start)):  # No object.
                return max(token.start(), start + 1)
            self._depth += step
            if step and not self._depth:
                return token.end()
        self._scanned = len(data) - start
        return None

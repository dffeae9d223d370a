"""The demo's live table."""

import time
from collections import Counter
from statistics import median
from textwrap import shorten
from typing import Any

from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.text import Text

_STYLES = {"allow": "green", "review": "yellow", "block": "bold red"}
_HEADINGS = "Action  Lang  Aggr  Off  Toxic  Post"
_FRAME_LINES = 9


class Board:
    def __init__(self, texts: list[str], new_tag: str, width: int, height: int) -> None:
        self.texts, self._new_tag = texts, new_tag
        self.neighbours: list[str] = []
        self._shown, self._post_width = max(height - _FRAME_LINES, 3), max(width - len(_HEADINGS), 10)
        self._arrivals: list[tuple[float, dict[str, Any]]] = []
        self._waiting = Spinner("dots", "Starting the worker. Its first start compiles the kernels")

    @property
    def all_labelled(self) -> bool:
        return len({verdict["id"] for _, verdict in self._arrivals}) == len(self.texts)

    def add(self, verdict: dict[str, Any]) -> None:
        self._arrivals.append((time.monotonic(), verdict))

    def __rich__(self) -> RenderableType:
        arrivals = self._arrivals[:]  # This runs in the display's thread.
        if len(arrivals) < 2:
            return self._waiting
        rows = [self._row(verdict) for _, verdict in arrivals[-self._shown :]]
        actions = Counter(verdict["action"] for _, verdict in arrivals)
        rate = (len(arrivals) - 1) / (arrivals[-1][0] - arrivals[0][0])
        delay = median(arrived - verdict["meta"]["sent"] for arrived, verdict in arrivals[1:])
        uses = sum(self._new_tag in self.texts[int(verdict["id"])] for _, verdict in arrivals)
        learnt = "learnt, nearest to #" + " #".join(self.neighbours) if self.neighbours else "no vector yet"
        return Group(
            Text(_HEADINGS, "bold"),
            *rows,
            Text(),
            Text(
                f"{len(arrivals)} of {len(self.texts)} labelled: "
                + ", ".join(f"{actions[action]} {action}" for action in _STYLES),
                "bold",
            ),
            Text(f"{rate:.0f} posts a second (paced by --rate); {delay * 1000:.0f} ms from publish to verdict"),
            Text(f"New tag {self._new_tag}, in {uses} posts: {learnt}", "cyan"),
        )

    def _row(self, verdict: dict[str, Any]) -> Text:
        """A rich Table would pad it. Terminals disagree on Devanagari's width, so such rows would then wrap."""
        labels = (verdict["language"], verdict["aggression"]["label"], verdict["offense"]["label"])
        cells = "{:6}{:6}{:5}{:<7.2f}".format(*labels, verdict["attributes"]["toxicity"])
        post = shorten(self.texts[int(verdict["id"])], self._post_width, placeholder="…")
        return Text.assemble((f"{verdict['action']:8}", _STYLES[verdict["action"]]), cells, post)

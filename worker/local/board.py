"""The demo's live table."""

import time
from collections import Counter
from statistics import median
from typing import Any

from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

_STYLES = {"allow": "green", "review": "yellow", "block": "bold red"}
_FRAME_LINES = 8


class Board:
    def __init__(self, texts: list[str], height: int) -> None:
        self.texts = texts
        self._shown = max(height - _FRAME_LINES, 3)
        self._arrivals: list[tuple[float, dict[str, Any]]] = []
        self._waiting = Spinner("dots", "Starting the worker. Its first start compiles the kernels")

    @property
    def done(self) -> bool:
        return len({verdict["id"] for _, verdict in self._arrivals}) == len(self.texts)

    def add(self, verdict: dict[str, Any]) -> None:
        self._arrivals.append((time.monotonic(), verdict))

    def __rich__(self) -> RenderableType:
        arrivals = self._arrivals[:]  # This runs in the display's thread.
        if len(arrivals) < 2:
            return self._waiting
        post = Column("Post", ratio=1, no_wrap=True)
        table = Table("Action", "Lang", "Aggr", "Off", Column("Toxic", justify="right"), post, expand=True, box=None)
        for _, verdict in arrivals[-self._shown :]:
            table.add_row(
                Text(verdict["action"], _STYLES[verdict["action"]]),
                verdict["language"],
                verdict["aggression"]["label"],
                verdict["offense"]["label"],
                f"{verdict['attributes']['toxicity']:.2f}",
                Text(self.texts[int(verdict["id"])]),
            )
        actions = Counter(verdict["action"] for _, verdict in arrivals)
        rate = (len(arrivals) - 1) / (arrivals[-1][0] - arrivals[0][0])
        delay = median(arrived - verdict["meta"]["sent"] for arrived, verdict in arrivals[1:])
        return Group(
            table,
            Text(),
            Text(
                f"{len(arrivals)} of {len(self.texts)} labelled: "
                + ", ".join(f"{actions[action]} {action}" for action in _STYLES),
                "bold",
            ),
            Text(f"{rate:.0f} posts a second (paced by --rate); {delay * 1000:.0f} ms from publish to verdict"),
        )

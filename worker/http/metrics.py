"""The metrics that only the HTTP server has. It shares those about verdicts and batches with the worker."""

import time
from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from postwarden.models.sheet import Sheet
from postwarden.worker.tally import Tally

_REQUESTS = Counter("postwarden_http_requests", "Requests, by route and status.", ["route", "status"])
_SECONDS = Histogram(
    "postwarden_http_request_seconds",
    "From a request's headers until its answer is ready.",
    ["route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
)
HELD_BYTES = Gauge("postwarden_http_held_bytes", "The weight of the requests under way.")


def count_request(route: str, status: int, seconds: float) -> None:
    """`route` must be one of ours, so that clients can't add series."""
    requests, times = _series(route, status)
    requests.inc()
    times.observe(seconds)


def count_verdicts(sheet: Sheet) -> None:
    Tally(sheet, [], [0] * len(sheet.forms)).count(time.time())  # 0: a post here has no timestamp.


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _SECONDS.labels(route)

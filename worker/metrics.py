"""Every metric, and the server that shows them with the probes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, make_wsgi_app, start_http_server

from postwarden.models.errors import PostwardenError
from postwarden.worker.health import Health
from postwarden.worker.settings import Settings


class BulkHistogram(Histogram):
    def observe_all(self, values: NDArray[np.float64]) -> None:
        """As `observe` on each. The library has no call for it."""
        at_most = np.sort(values).searchsorted(self._upper_bounds, side="right").tolist()
        for bucket, below, count in zip(self._buckets, [0, *at_most], at_most, strict=False):
            if count > below:
                bucket.inc(count - below)
        self._sum.inc(float(values.sum()))


_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

RECORDS = Counter("postwarden_records", "Input records that are done with: stored as a result, or skipped.")
VERDICTS = Counter("postwarden_verdicts", "Verdicts stored. A null is `none`.", ["status", "action", "language"])
DEAD_LETTERS = Counter("postwarden_dead_letters", "Dead letters stored.", ["code"])
SKIPPED_EVENTS = Counter("postwarden_skipped_events", "A feed's events that are no post, edit or delete.")
EXPIRED_RECORDS = Counter("postwarden_expired_records", "Input records that Kafka deleted before they were read.")
LAG = Gauge("postwarden_lag_records", "Records past the committed offset, in this worker's partitions.", ["partition"])
PARTITIONS = Gauge("postwarden_assigned_partitions", "Partitions that this worker holds.")
BATCH_RECORDS = Histogram(
    "postwarden_batch_records", "Records in a batch.", buckets=(1, 3, 10, 30, 100, 300, 1000, 1500, 2000)
)
STAGE_SECONDS = Histogram(
    "postwarden_stage_seconds",
    "A batch's time in each stage: fetch, decode, classify, encode, send and commit.",
    ["stage"],
    buckets=_SECONDS,
)
LATENCY_SECONDS = BulkHistogram(
    "postwarden_latency_seconds",
    "From a record's timestamp until its verdict or dead letter is stored.",
    buckets=(*_SECONDS[2:], 300, 1800, 7200),
)
SCORES = BulkHistogram(
    "postwarden_score",
    "Scores of posts: aggression (1 - NAG), offense (1 - NOT) and each attribute.",
    ["score"],
    buckets=(0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1),
)
MODEL = Gauge("postwarden_model_info", "1, labelled with the bundle and the device in use.", ["model", "device"])
KAFKA_UP = Gauge("postwarden_kafka_up", "0 while the worker can't fetch, send or commit.")
KAFKA_FAILURES = Counter("postwarden_kafka_failures", "Times that the worker gave up its clients and made new ones.")
REBALANCES = Counter("postwarden_rebalances", "Times that the group gave this worker its partitions.")

REDIS_UP = Gauge("postwarden_redis_up", "1 if Redis answered the last request in time.")
REDIS_FAILURES = Counter("postwarden_redis_failures", "Requests to Redis that failed or took too long.")
REDIS_LOOKUPS = Counter(
    "postwarden_redis_lookups", "Hashtags asked of Redis, by result: found, missing or malformed.", ["result"]
)

LEARNER_RECORDS = Counter("postwarden_learner_records", "Records that the learner read.")
LEARNER_SKIPPED = Counter("postwarden_learner_skipped_records", "Records that the learner passed over, to catch up.")
LEARNER_LAG = Gauge("postwarden_learner_lag_records", "Records that wait for the learner.")
LEARNER_VECTORS = Counter("postwarden_learner_vectors", "Vectors that the learner wrote to Redis.")
LEARNER_WINDOW = Gauge("postwarden_learner_window_posts", "Posts in the learner's window.")


def total(counter: Counter) -> float:
    return sum(sample.value for metric in counter.collect() for sample in metric.samples)


def serve_metrics(settings: Settings) -> Health:
    """Return what the probes read, for the caller to keep up to date."""
    health = Health(settings.stall_timeout)
    if settings.metrics_port is None:
        return health
    disable_created_metrics()  # type: ignore[no-untyped-call]
    metrics = make_wsgi_app()

    def route(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        # The library's own app answers 200 on any path, which a probe would take for health.
        faults = {"/healthz": health.why_unhealthy, "/readyz": health.why_unready, "/livez": health.why_hung}
        if (path := environ["PATH_INFO"]) == "/metrics":
            body: Iterable[bytes] = metrics(environ, start_response)
            return body
        if path not in faults:
            start_response("404 Not Found", [])
            return []
        start_response("503 Service Unavailable" if faults[path] else "200 OK", [("Content-Type", "text/plain")])
        return [f"{faults[path] or 'ok'}\n".encode()]

    try:
        server, _ = start_http_server(settings.metrics_port, settings.metrics_host)
    except OSError as error:
        raise PostwardenError(
            f"can't serve metrics ({error.strerror}): check --metrics-port and --metrics-host"
        ) from None
    server.set_app(route)
    return health

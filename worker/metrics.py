"""Every metric, and the server that shows them."""

from collections.abc import Iterable
from typing import Any

from prometheus_client import Counter, Gauge, make_wsgi_app, start_http_server

from models.errors import PostwardenError
from worker.settings import Settings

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


def serve_metrics(settings: Settings) -> None:
    if settings.metrics_port is None:
        return
    metrics = make_wsgi_app()

    def route(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        # The library's own app answers 200 on any path, which a probe would take for health.
        if environ["PATH_INFO"] != "/metrics":
            start_response("404 Not Found", [])
            return []
        body: Iterable[bytes] = metrics(environ, start_response)
        return body

    try:
        server, _ = start_http_server(settings.metrics_port, settings.metrics_host)
    except OSError as error:
        raise PostwardenError(
            f"can't serve metrics ({error.strerror}): check --metrics-port and --metrics-host"
        ) from None
    server.set_app(route)

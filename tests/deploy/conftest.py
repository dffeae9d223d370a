from http.client import HTTPConnection

import pytest

from postwarden.worker.metrics import serve_metrics
from postwarden.worker.settings import Settings
from tests.integration.harness import free_port


@pytest.fixture(scope="session")
def probe():
    """Return a path's status, from a service that is ready."""
    port = free_port()
    serve_metrics(Settings(metrics_port=port, stall_timeout=3600)).ready()

    def status(path):
        connection = HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status

    return status

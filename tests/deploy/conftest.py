import socket
from http.client import HTTPConnection

import pytest

from postwarden.worker.metrics import serve_metrics
from postwarden.worker.settings import Settings


@pytest.fixture(scope="session")
def probe():
    """Return a path's status, from a service that is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve_metrics(Settings(metrics_port=port, stall_timeout=3600)).ready()

    def status(path):
        connection = HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status

    return status

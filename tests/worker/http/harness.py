"""A real `postwarden serve` on a free loopback port."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage, HTTPResponse
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

KEY = "s3cret-Key_of.the~tests"
INSULT = "you are a total moron"
ANALYZE = "/v1alpha1/comments:analyze"
DISCOVERY = "/$discovery/rest?version=v1alpha1"
ROOT = Path(__file__).parents[3]


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return self.status, self.json["error"].partition(":")[0]


def wait_until(condition):
    deadline = time.monotonic() + 240  # The first start compiles the kernels.
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def head(length=None, *headers, path="/v1/classify"):
    framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", framing, *headers, "", ""]).encode()


def request_for(posts):
    body = json.dumps(posts).encode()
    return head(len(body)) + body


def read_reply(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


class Server:
    def __init__(self, process, cues, metrics_port):
        self.process, self.cues, self._metrics_port = process, cues, metrics_port
        wait_until(lambda: "Ready" in self.log or process.poll() is not None)
        assert process.poll() is None, self.log
        self.port = int(re.search(r"Ready at http://127\.0\.0\.1:(\d+) ", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return (self.cues / "log").read_text()

    def ask(self, method, path, body=None, headers=None, port=None):
        with closing(HTTPConnection("127.0.0.1", port or self.port, timeout=60)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.ask("GET", path, None, headers)

    def post(self, body, path="/v1/classify", headers=None):
        return self.ask("POST", path, body if type(body) is bytes else json.dumps(body), headers)

    def connect(self, first_bytes=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(first_bytes)
        return connection

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.ask("GET", "/metrics", port=self._metrics_port).body.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == f"postwarden_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    @contextmanager
    def held(self):
        """The model is stuck on one request, whose connection this gives."""
        (self.cues / "hold").touch()
        try:
            connection = self.connect(request_for({"text": INSULT}))
            wait_until((self.cues / "holding").exists)
            yield connection
        finally:
            (self.cues / "hold").unlink()
            (self.cues / "holding").unlink(missing_ok=True)


@contextmanager
def serving(cues, *flags, key="", limits=None, lesser=False):
    with socket.create_server(("127.0.0.1", 0)) as free:
        metrics_port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "tests.worker.http.launcher", json.dumps(limits or {}), str(lesser), cues]
    command = [*launcher, "serve", "--port", "0", "--device", "cpu", "--metrics-port", str(metrics_port), *flags]
    environment = os.environ | {"POSTWARDEN_API_KEY": key}
    with (
        (cues / "log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=ROOT) as process,
    ):
        try:
            yield Server(process, cues, metrics_port)
        finally:
            process.kill()

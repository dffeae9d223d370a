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

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.integration.harness import free_port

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


def request_for(posts, path="/v1/classify"):
    body = json.dumps(posts).encode()
    return head(len(body), path=path) + body


def read_reply(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


class Server:
    def __init__(self, process, cues, port, metrics_port):
        self.process, self.cues, self.port, self.metrics_port = process, cues, port, metrics_port

    def wait_until_ready(self):
        wait_until(lambda: "Ready" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(r"Ready at http://127\.0\.0\.1:(\d+) ", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def background(self):
        (child,) = psutil.Process(self.process.pid).children()
        return child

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
        families = text_string_to_metric_families(self.ask("GET", "/metrics", port=self.metrics_port).body.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == f"postwarden_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    @contextmanager
    def held(self, post=None, only=""):
        """The model is stuck on one request, whose connection this gives. It sticks on any text that has `only`."""
        (self.cues / "only").write_text(only)
        (self.cues / "hold").touch()
        try:
            connection = self.connect(request_for(post or {"text": INSULT}))
            wait_until((self.cues / "holding").exists)
            yield connection
        finally:
            (self.cues / "hold").unlink()
            (self.cues / "holding").unlink(missing_ok=True)


@contextmanager
def serving(cues, *flags, key="", limits=None, lesser=False, is_ready=True, python=sys.executable):
    metrics_port, port = free_port(), 0 if is_ready else free_port()
    launcher = [python, "-m", "tests.worker.http.launcher", json.dumps(limits or {}), str(lesser), cues]
    command = [*launcher, "serve", "--port", str(port), "--device", "cpu", "--metrics-port", str(metrics_port), *flags]
    environment = os.environ | {"POSTWARDEN_API_KEY": key}
    with (
        (cues / "log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=ROOT) as process,
    ):
        try:
            server = Server(process, cues, port, metrics_port)
            if is_ready:
                server.wait_until_ready()
            yield server
        finally:
            process.kill()

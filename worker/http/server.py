"""Start the server, keep its probes true, and stop it cleanly."""

import asyncio
import errno
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NoReturn

import uvicorn

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.worker.health import Health
from postwarden.worker.http import limits
from postwarden.worker.http.access import Access
from postwarden.worker.http.app import App
from postwarden.worker.http.background import Background, background_process
from postwarden.worker.http.connection import Connection
from postwarden.worker.http.metrics import count_verdicts
from postwarden.worker.http.model import Model
from postwarden.worker.metrics import MODEL, serve_metrics
from postwarden.worker.settings import Settings
from postwarden.worker.signals import exit_in, on_stop_signal

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # uvicorn would raise the signal again once done, and a clean stop would not exit 0.


async def serve(settings: Settings) -> None:
    access = Access(settings.host, settings.api_key)
    with _listen(settings.host, settings.port) as listener:
        health = serve_metrics(settings)
        app = App(access, health)
        server = _Server(_config(app))
        model: Model | None = None

        def stop() -> None:
            health.unready("stopping")
            app.refuse_waiting_requests()
            server.should_exit = True

        async def run_model(background: Background) -> None:
            nonlocal model
            with _rereadable_policy(settings) as shared:
                model = await asyncio.to_thread(Model.for_small_requests, shared, count_verdicts)
                await background.load(shared)  # Second, so that it finds the kernels compiled.
            if not server.should_exit:
                app.open(model, background)
                MODEL.labels(model.name, model.device).set(1)
                health.ready()
                message = "Ready at %s with %s on %s, under the policy %s"
                log.info(message, _address_of(listener), model.name, model.device, model.policy)
                chores = [batcher.run() for batcher in model.batchers]
                await asyncio.gather(*chores, background.run(model), _report_progress(model, background, health))

        on_stop_signal(stop)
        async with background_process() as background:
            running = asyncio.create_task(run_model(background))
            running.add_done_callback(lambda _: stop())
            await server.serve([listener])
            were_cut_off = bool(server.server_state.tasks)
            if running.done():
                running.result()
            running.cancel()
            await asyncio.wait([running])
    if not model:
        log.info("Stopped while the model was loading")
        os._exit(0)  # Python would wait for the thread that loads it.
    if not await _comes_to_rest(model):
        exit_in(2)  # Python would wait for its thread.
        raise PostwardenError("the model hangs: check the device and the bundle, then restart")
    if were_cut_off:
        raise PostwardenError(
            f"requests were still under way {limits.SECONDS_TO_FINISH} seconds after the signal to stop: "
            "their clients must send them again"
        )
    log.info("Stopped after %d requests", server.server_state.total_requests)


@contextmanager
def _rereadable_policy(settings: Settings) -> Iterator[Settings]:
    """Each copy of the model reads the policy, and a pipe would be empty after the first."""
    if not (settings.policy and settings.policy.is_fifo()):
        yield settings
        return
    with NamedTemporaryFile(suffix=".toml") as copy:
        Path(copy.name).write_bytes(settings.policy.read_bytes())
        yield replace(settings, policy=Path(copy.name))


def _config(app: App) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        log_level=logging.CRITICAL,
        access_log=False,  # It would show ?key=.
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=limits.SECONDS_IDLE,
        timeout_graceful_shutdown=limits.SECONDS_TO_FINISH,
    )


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]") or "0.0.0.0", port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise SettingError("--host is no known address: give one such as 127.0.0.1 or 0.0.0.0, with no port") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    try:
        both = address[0] == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=2048, dualstack_ipv6=both)
    except OSError as error:
        causes = {
            errno.EADDRINUSE: f"port {port} is in use: stop what holds it, or choose another --port",
            errno.EACCES: f"port {port} needs more rights than this user has: choose a --port above 1023",
        }
        otherwise = f"can't listen on {address[0]}: give a --host that is an address of this machine"
        raise PostwardenError(causes.get(error.errno or 0, otherwise)) from None


def _address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _comes_to_rest(model: Model) -> bool:
    """It may still be on a batch whose clients have left."""
    for _ in range(20):
        if not model.seconds_on_a_batch:
            return True
        await asyncio.sleep(0.1)
    return False


async def _report_progress(model: Model, background: Background, health: Health) -> NoReturn:
    while True:
        if model.seconds_on_a_batch < 0.5 and background.seconds_without_progress < 1:
            health.progressed()
        await asyncio.sleep(0.25)

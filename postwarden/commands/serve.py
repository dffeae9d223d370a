"""The command that answers over HTTP."""

import click

from postwarden.options import METRICS, MODEL, with_settings
from postwarden.worker.settings import Settings


@click.command(
    epilog="\b\nExample:\n  postwarden serve --port 8080\n"
    """  curl localhost:8080/v1/classify -d '{"text": "you are a total moron"}'"""
)
@with_settings("host", "port", "api_key", *MODEL, *METRICS)
def serve(settings: Settings) -> None:
    """Label posts over HTTP, also for Perspective's clients.

    Open the address in a browser to try a post, or /docs for the API.
    """
    import uvloop

    from postwarden.worker.http import server

    uvloop.run(server.serve(settings))

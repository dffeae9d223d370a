"""What a browser is given. It is all made once, at start, and none of it comes from a request."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from starlette.responses import Response

from postwarden.worker.http.access import Access
from postwarden.worker.http.model import Model
from postwarden.worker.http.openapi import openapi
from postwarden.worker.http.replies import json_reply

_FOLDER = Path(__file__).with_name("page")
_ASSETS = {"try.js": "text/javascript", "style.css": "text/css", "icon.svg": "image/svg+xml"}
_HEADERS = {
    # With Trusted Types, the browser refuses any script that would turn a string into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def pages(model: Model, access: Access) -> dict[str, Response]:
    """By path."""
    api = openapi(access.has_key)
    templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True)

    def page(name: str) -> Response:
        html = templates.get_template(name).render(api=api, has_key=access.has_key, explains=bool(model.explaining))
        return Response(html, 200, _HEADERS, "text/html")

    assets = {
        f"/assets/{name}": Response((_FOLDER / name).read_bytes(), 200, _HEADERS, kind)
        for name, kind in _ASSETS.items()
    }
    return {"/": page("try.html"), "/docs": page("docs.html"), "/openapi.json": json_reply(api), **assets}

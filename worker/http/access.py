"""Who may ask: whoever has the key or, where there is none, this machine's programs and our own page."""

import hashlib
import hmac
import ipaddress
import re
from functools import lru_cache

from starlette.requests import Request

from postwarden.models.errors import SettingError
from postwarden.worker.http.replies import Refusal

AUTHORITY = re.compile(r"(?P<name>[A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(:[0-9]{1,5})?")


@lru_cache(maxsize=64)
def is_loopback(name: str) -> bool:
    """By its spelling alone: what a name resolves to is up to the name's owner."""
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name.lower() == "localhost"


class Access:
    def __init__(self, host: str, key: str | None) -> None:
        if key is None and not is_loopback(host):
            raise SettingError("any --host but loopback needs a key: set POSTWARDEN_API_KEY, or use --host 127.0.0.1")
        if key is not None and not re.fullmatch("[!-~]+", key):
            raise SettingError("--api-key has to fit in a header: use ASCII letters, digits and signs, and no spaces")
        self._digest = None if key is None else _digest(key)
        self.has_key = key is not None

    def check_host(self, request: Request) -> None:
        """Another site can point its own name at 127.0.0.1, and its pages would then pass for ours."""
        if self.has_key or (host := request.headers.get("host")) is None:  # A browser always sends one.
            return
        if not (match := AUTHORITY.fullmatch(host)) or not is_loopback(match["name"]):
            raise Refusal(403, "wrong_host", "use localhost or 127.0.0.1, or give the server an --api-key")

    def check(self, request: Request) -> None:
        if self._digest is not None:
            if not hmac.compare_digest(_digest(_key_of(request)), self._digest):
                detail = "the API key is missing or wrong: send it as Authorization: Bearer KEY, or as ?key=KEY"
                raise Refusal(401, "wrong_key", detail, {"WWW-Authenticate": 'Bearer realm="postwarden"'})
            return
        self.check_host(request)
        headers = request.headers
        is_ours = (origin := headers.get("origin")) is None or origin == f"http://{headers.get('host')}"
        if not is_ours or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            raise Refusal(403, "cross_site", "another site's page can't use this server: call it from a program")


def _key_of(request: Request) -> str:
    """The bearer token comes last, as a proxy on the way may have put one of its own there."""
    headers = request.headers
    if key := request.query_params.get("key") or headers.get("x-api-key") or headers.get("x-goog-api-key"):
        return key
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _digest(key: str) -> bytes:
    """Digests are all of one length, so comparing them doesn't give away the key's."""
    return hashlib.sha256(key.encode()).digest()

"""Open Redis from its URL, and say why it fails. No message quotes the URL, which may hold a password."""

import re
from urllib.parse import urlsplit

from redis import Redis, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from postwarden.models.errors import SettingError
from postwarden.worker.tls import TlsNames, certificate_fault, tls_context

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_password")
_TLS_NAMES = TlsNames(*(f"--redis-url's {option}" for option in _TLS_OPTIONS))
_ENCODING = "write / ? # @ % [ ] in a password as %2F %3F %23 %40 %25 %5B %5D"


def open_redis(url: str, seconds_to_wait: float) -> Redis:
    """It connects on first use, and never retries."""
    # The parser would end the host at that character, and take a part of the password for the host or port.
    if re.search(r"^rediss?://[^/?#]*[/?#].*@|#", url, re.IGNORECASE | re.DOTALL):
        raise SettingError(f"--redis-url seems to have a special character in its password: {_ENCODING}")
    try:
        redis = Redis.from_url(
            url, socket_timeout=seconds_to_wait, socket_connect_timeout=seconds_to_wait, retry=Retry(NoBackoff(), 0)
        )
        options = redis.connection_pool.connection_kwargs
        options["decode_responses"] = False  # Whatever the URL says: vectors are not text.
        redis.connection_pool.connection_class(**options)  # Refuses an unknown option now, without connecting.
        if "path" not in options:
            int(urlsplit(url).path.strip("/") or 0)  # The library would use database 0 without a word.
    except ValueError, TypeError, exceptions.RedisError:
        raise SettingError(
            f"--redis-url must be such as redis://HOST:6379/0, or rediss:// for TLS and its options; {_ENCODING}"
        ) from None
    if any(files := [options.get(option) for option in _TLS_OPTIONS]):
        tls_context(_TLS_NAMES, *files)  # The library reads them only on connecting, and may prompt for a password.
    return redis


def refusal(error: Exception) -> str | None:
    """The cause and remedy of an error that waiting won't mend."""
    if isinstance(error, exceptions.AuthenticationError):
        return "Redis refused the password, or wants one: give it in --redis-url, as in redis://USER:PASSWORD@HOST"
    if isinstance(error, exceptions.NoPermissionError):
        return "Redis denies this user a command or key: grant the rights in docs/security.md"
    return (fault := certificate_fault(error, _TLS_NAMES)) and f"Redis {fault}"


def explain(error: Exception) -> str:
    if cause := refusal(error):
        return cause
    if isinstance(error, exceptions.TimeoutError | TimeoutError):
        return "Redis did not answer in time: check its load, and --redis-url (rediss:// is for TLS ports only)"
    if isinstance(error, exceptions.ConnectionError):
        return "can't reach Redis, or it hung up: check that it runs, and --redis-url (a TLS port needs rediss://)"
    return f"Redis failed with {type(error).__name__}: see its log"

"""Turn the security settings into what Kafka's clients take."""

import ssl
from functools import cache
from typing import Any

from postwarden.worker.settings import Settings
from postwarden.worker.tls import TlsNames, tls_context

IF_DENIED = "grant the ACL rights in docs/security.md"
TLS_FLAGS = TlsNames("--ssl-ca-file", "--ssl-cert-file", "--ssl-key-file", "--ssl-key-password")


def security_options(settings: Settings) -> dict[str, Any]:
    return {
        "security_protocol": settings.security_protocol,
        "ssl_context": ssl_context(settings),
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.sasl_password,
    }


@cache
def ssl_context(settings: Settings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    return tls_context(
        TLS_FLAGS, settings.ssl_ca_file, settings.ssl_cert_file, settings.ssl_key_file, settings.ssl_key_password
    )

"""TLS as Kafka and Redis both need it: check the files at start, and say why a handshake failed."""

import ssl
from pathlib import Path
from typing import NamedTuple

from postwarden.models.errors import SettingError

_NOT_YET_VALID, _EXPIRED, _OTHER_HOST, _OTHER_ADDRESS = 9, 10, 62, 64  # OpenSSL's X509_V_ERR_* codes.
_CLIENT_ALERTS = ("CERTIFICATE", "UNKNOWN_CA")  # As in TLSV13_ALERT_CERTIFICATE_REQUIRED.


class TlsNames(NamedTuple):
    """What the user calls each setting. Messages never quote a value: a key may have been pasted for its path."""

    authorities: str
    certificate: str
    key: str
    password: str


def tls_context(
    names: TlsNames, authorities: Path | None, certificate: Path | None, key: Path | None, password: str | None
) -> ssl.SSLContext:
    """It verifies the server's certificate and host name."""
    for name, path in ((names.authorities, authorities), (names.certificate, certificate), (names.key, key)):
        try:
            if path:
                Path(path).open("rb").close()
        except OSError as error:
            raise SettingError(f"can't read {name} ({error.strerror}): give the path of a PEM file") from None
    if not certificate and (key or password):
        raise SettingError(f"{names.key if key else names.password} is of no use alone: give {names.certificate} too")
    context = _trusting(authorities, names.authorities)
    if certificate:
        _trusting(certificate, names.certificate)  # Or a bad certificate and a bad key would raise the same error.
        _load_identity(context, names, certificate, key, password)
    return context


def _trusting(certificates: Path | None, name: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=certificates)
    except ssl.SSLError:
        raise SettingError(f"{name} holds no PEM certificate: convert a JKS, PKCS#12 or DER file first") from None


def _load_identity(
    context: ssl.SSLContext, names: TlsNames, certificate: Path, key: Path | None, password: str | None
) -> None:
    is_encrypted = False

    def give_password() -> str:  # Without it, OpenSSL would prompt.
        nonlocal is_encrypted
        is_encrypted = True
        return password or ""

    try:
        context.load_cert_chain(certificate, key, give_password)
    except (ssl.SSLError, ValueError) as error:
        if getattr(error, "reason", None) in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise SettingError(f"the private key is not that of {names.certificate}: check {names.key}") from None
        if is_encrypted:
            raise SettingError(f"the private key is encrypted, and {names.password} is missing or wrong") from None
        raise SettingError(f"found no PEM private key: give one in {names.key}") from None


def certificate_fault(error: BaseException | None, names: TlsNames) -> str | None:
    """Which side's certificate was refused, if that is what caused the error. It follows the server's name."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in (_OTHER_HOST, _OTHER_ADDRESS):
            return "has a certificate for another host name: reach it by a name that its certificate lists"
        if error.verify_code in (_NOT_YET_VALID, _EXPIRED):
            return "has a certificate that has expired or is not yet valid: renew it, or check this machine's clock"
        return f"has an untrusted certificate ({error.verify_message}): give its authority in {names.authorities}"
    if error and any(alert in (getattr(error, "reason", None) or "") for alert in _CLIENT_ALERTS):
        return client_certificate_fault(names)
    return None


def client_certificate_fault(names: TlsNames) -> str:
    return f"wants a client certificate that it trusts: give one in {names.certificate} and {names.key}"

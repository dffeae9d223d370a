"""Find out why a broker can't be used. aiokafka says "Unable to bootstrap" whatever the cause."""

import asyncio
import socket
import ssl
from collections.abc import Iterable

from aiokafka import errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest

from postwarden.worker.kafka.security import TLS_FLAGS, security_options
from postwarden.worker.settings import Settings
from postwarden.worker.tls import certificate_fault, client_certificate_fault

_SECONDS_TO_ANSWER = 5


class UnusableBrokerError(errors.KafkaConnectionError):  # type: ignore[misc]
    """Its one argument is the cause and the remedy."""


async def diagnose(settings: Settings, addresses: Iterable[tuple[str, int]], if_unreachable: str) -> str | None:
    """None if every broker works. One that answers says more than one that doesn't, so its fault comes first."""
    addresses = sorted(addresses)
    faults = await asyncio.gather(*(_fault(settings, host, port) for host, port in addresses), return_exceptions=True)
    found = [(f"Kafka at {host}:{port}", fault) for (host, port), fault in zip(addresses, faults, strict=True) if fault]
    for broker, fault in found:
        if isinstance(fault, str):
            return f"{broker} {fault}"
    for broker, fault in found:
        causes = {socket.gaierror: "unknown host", ConnectionRefusedError: "connection refused"}
        return f"can't reach {broker} ({causes.get(type(fault), 'no answer')}): {if_unreachable}"  # type: ignore[arg-type]
    return None


async def _fault(settings: Settings, host: str, port: int) -> str | None:
    """Raises OSError if nothing answers there."""
    await _knock(host, port)
    try:
        connection = await create_conn(
            host, port, request_timeout_ms=_SECONDS_TO_ANSWER * 1000, **security_options(settings)
        )
    except errors.SaslAuthenticationFailed:
        return "refused the user name or password: check --sasl-username, --sasl-password and --sasl-mechanism"
    except errors.UnsupportedSaslMechanismError:
        return f"has not enabled {settings.sasl_mechanism}: give another --sasl-mechanism"
    except errors.IllegalSaslStateError:
        return "takes no SASL on this port: check the port, or use --security-protocol SSL or PLAINTEXT"
    except (OSError, errors.KafkaError) as error:
        return certificate_fault(error, TLS_FLAGS) or await _transport_fault(settings, host, port, error)
    try:
        await connection.send(MetadataRequest([]))
    except errors.KafkaConnectionError:
        if settings.uses_sasl:
            raise
        protocol = "SASL_SSL" if settings.uses_tls else "SASL_PLAINTEXT"
        return f"wants SASL: use --security-protocol {protocol}, with --sasl-username and --sasl-password"
    finally:
        connection.close()
    return None


async def _transport_fault(settings: Settings, host: str, port: int, error: Exception) -> str:
    speaks_tls = await _speaks_tls(host, port)
    if speaks_tls and not settings.uses_tls:
        return "speaks TLS on this port: use --security-protocol SSL or SASL_SSL"
    if isinstance(error, TimeoutError):
        raise error
    if speaks_tls:  # Its alert is often lost when it hangs up.
        return f"hung up after the TLS handshake, so it probably {client_certificate_fault(TLS_FLAGS)}"
    if settings.uses_tls:
        return "does not speak TLS on this port: check the port and --security-protocol"
    return "hung up, or is not Kafka: check the port in --brokers"


async def _speaks_tls(host: str, port: int) -> bool:
    try:
        await _knock(host, port, ssl.create_default_context())
    except OSError as error:
        return certificate_fault(error, TLS_FLAGS) is not None
    return True


async def _knock(host: str, port: int, context: ssl.SSLContext | None = None) -> None:
    _, writer = await asyncio.wait_for(asyncio.open_connection(host, port, ssl=context), _SECONDS_TO_ANSWER)
    writer.close()

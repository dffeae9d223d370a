from pathlib import Path

import pytest

from postwarden.models.errors import SettingError
from postwarden.worker.hashtags.connection import open_redis
from postwarden.worker.kafka.cluster import client_options
from postwarden.worker.settings import Settings
from tests.helpers import assert_one_line_error, postwarden
from tests.integration.secured import PASSWORD, write_certificates

TLS = {"security_protocol": "SSL"}
SIGNED = {"security_protocol": "SASL_SSL", "sasl_username": "me", "sasl_password": PASSWORD}


@pytest.fixture(scope="module", autouse=True)
def _among_certificates(tmp_path_factory):
    write_certificates(folder := tmp_path_factory.mktemp("certificates"))
    (folder / "store.jks").write_bytes(b"\xfe\xed\xfe\xed")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"security_protocol": "TLS"}, "must be one of"),
        (SIGNED | {"sasl_mechanism": "GSSAPI"}, "must be one of"),
        ({"sasl_username": "me", "sasl_password": PASSWORD}, "PLAINTEXT would ignore --sasl-username"),
        (TLS | {"sasl_password": PASSWORD}, "SSL would ignore --sasl-password"),
        (SIGNED | {"security_protocol": "SASL_PLAINTEXT", "ssl_ca_file": "ca.pem"}, "would ignore --ssl-ca-file"),
        (SIGNED | {"sasl_password": "\n"}, "give --sasl-username and --sasl-password"),
        (SIGNED | {"sasl_password": "s3cret\udcff"}, "not UTF-8"),
        ({"brokers": f"me:{PASSWORD}@localhost:9092"}, "a user goes in --sasl-username"),
        (TLS | {"ssl_ca_file": Path("missing.pem")}, "can't read --ssl-ca-file"),
        (TLS | {"ssl_cert_file": "client.crt", "ssl_key_file": "-----BEGIN s3cret"}, "can't read --ssl-key-file"),
        (TLS | {"ssl_ca_file": "store.jks"}, "--ssl-ca-file holds no PEM"),
        (TLS | {"ssl_cert_file": "client.key"}, "--ssl-cert-file holds no PEM"),
        (TLS | {"ssl_cert_file": "client.crt"}, "no PEM private key"),
        (TLS | {"ssl_key_file": "client.key"}, "give --ssl-cert-file too"),
        (TLS | {"ssl_cert_file": "client.crt", "ssl_key_file": "server.key"}, "not that of --ssl-cert-file"),
        (TLS | {"ssl_cert_file": "client.pem"}, "--ssl-key-password is missing or wrong"),
        (TLS | {"ssl_cert_file": "client.pem", "ssl_key_password": "s3cret"}, "--ssl-key-password is missing or wrong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_security_settings_that_cannot_be_right_are_refused(options, cause):
    with pytest.raises(SettingError, match=cause) as raised:
        client_options(Settings(**options))
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        *((f"redis://:12{mark}s3cret@localhost", "special character in its password") for mark in "/?#"),
        ("redis://:[s3cret@localhost", "%5B"),
        ("redis://:s3cret@localhost/first", "must be such as"),
        ("redis://:s3cret@localhost?ssl_ca_certs=ca.pem", "rediss:// for TLS"),
        ("rediss://:s3cret@localhost?ssl_ca_certs=missing.pem", "can't read --redis-url's ssl_ca_certs"),
        ("rediss://localhost?ssl_certfile=client.pem", "ssl_password is missing or wrong"),
    ],
)
def test_a_redis_url_that_cannot_be_right_is_refused(url, cause):
    with pytest.raises(SettingError, match=cause) as raised:
        open_redis(url, 1)
    assert "s3cret" not in str(raised.value)


def test_an_at_sign_in_a_redis_password_needs_no_encoding():
    options = open_redis("redis://:s3@cret@localhost/2", 1).connection_pool.connection_kwargs
    assert (options["password"], options["host"], options["db"]) == ("s3@cret", "localhost", 2)


def test_secrets_do_not_print():
    secrets = {"ssl_key_password": PASSWORD, "redis_url": f"redis://:{PASSWORD}@localhost"}
    assert "s3cret" not in repr(Settings(**SIGNED, **secrets))
    variables = {f"POSTWARDEN_{name.upper()}": value for name, value in (SIGNED | secrets).items()}
    shown = postwarden("run", "--help", env=variables).stdout
    assert b"POSTWARDEN_SASL_PASSWORD" in shown
    assert b"s3cret" not in shown


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tail --sasl-password my s3cret", "belongs to no flag"),
        ("hashtags --sasl-password my s3cret", "belongs to no flag"),
        ("publish --sasl-password my s3cret -", "belongs to no flag"),
        ("run redis://:s3cret@localhost", "belongs to no flag"),
        ("tail --sasl-pasword=s3cret", "No such option"),
        ("tail --partitions --sasl-password=s3cret", "requires an argument"),
    ],
)
def test_a_slip_on_the_command_line_does_not_show_the_secret(line, cause):
    assert_one_line_error(result := postwarden(*line.split()), 2, cause)
    assert b"s3cret" not in result.stderr

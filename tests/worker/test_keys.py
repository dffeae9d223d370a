import pytest

from postwarden.worker.kafka.keys import id_from_key


@pytest.mark.parametrize(
    ("key", "post_id"),
    [
        (b'"a\\u00e9"', "aé"),
        (b' {"id": "42"}', "42"),
        (b'{"post_id": 123456789012345678901234567890}', "123456789012345678901234567890"),
        (b'{"schema": {"type": "string"}, "payload": "42"}', "42"),
        (b'{"schema": null, "payload": {"id": 42}}', "42"),
        (b"\xff", "\\xff"),
    ],
)
def test_a_key_gives_its_one_value(key, post_id):
    assert id_from_key(key) == post_id


@pytest.mark.parametrize("key", ["007", "1e3", '"open', '""', "{}", '{"id": null}', '{"id": 1.5}', '{"a": 1, "id": 2}'])
def test_any_other_key_is_the_id_as_it_stands(key):
    assert id_from_key(key.encode()) == key

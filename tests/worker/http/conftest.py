import pytest

from tests.worker.http.harness import KEY, serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("open")) as server:
        yield server


@pytest.fixture(scope="package")
def keyed(tmp_path_factory):
    """It also explains by default."""
    with serving(tmp_path_factory.mktemp("keyed"), "--explain", key=KEY) as server:
        yield server


@pytest.fixture(scope="package")
def lesser(tmp_path_factory):
    """Its bundle gives only aggression, and can't explain."""
    with serving(tmp_path_factory.mktemp("lesser"), lesser=True) as server:
        yield server

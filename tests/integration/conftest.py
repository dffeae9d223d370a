import uuid

import pytest

from postwarden.worker.local.stack import local_stack
from tests.integration.harness import Topics


@pytest.fixture(scope="session")
def stack():
    with local_stack() as services:
        yield services


@pytest.fixture
def topics(stack, tmp_path):
    fresh = Topics(stack.brokers, uuid.uuid4().hex, tmp_path)
    yield fresh
    fresh.kill_workers()

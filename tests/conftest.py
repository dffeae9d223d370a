import pytest
from hypothesis import settings

from models.bundle import PACKAGED, load_bundle
from models.classifier import Classifier

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bundle():
    return load_bundle(PACKAGED)[0]


@pytest.fixture(scope="session")
def classifier():
    return Classifier(device="cpu")

import subprocess
import sys
from functools import cache

import pytest
from hypothesis import settings

from postwarden.models.bundle import PACKAGED, load_bundle
from postwarden.models.classifier import Classifier

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """A command that has to compile says so, and many tests expect to know all of its standard error."""
    subprocess.run([sys.executable, "-c", "from postwarden.worker.warm_up import *; call_every_kernel()"], check=True)


@pytest.fixture(scope="session")
def bundle():
    return load_bundle(PACKAGED)[0]


@pytest.fixture(scope="session")
def classifier():
    return Classifier(device="cpu")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    from tests.training.made_up import write_data

    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def paper_bundle(data):
    """From a recipe's name to its bundle, trained on the made-up data."""
    from postwarden.training.pipeline import train
    from postwarden.training.recipe_files import load_recipe
    from tests.training.made_up import small_recipe

    @cache
    def trained(name):
        train(load_recipe(str(small_recipe(name, data))), data, data / name)
        return data / name

    return trained

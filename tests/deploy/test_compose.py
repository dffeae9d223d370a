import re
import tomllib

import pytest

from postwarden.worker.local.programs import KAFKA_VERSION
from tests.deploy.deployment import (
    IMAGE_COMMAND,
    METRICS_PORT,
    ROOT,
    SECONDS_TO_STOP,
    SERVICES,
    find,
    image,
    run,
    settings_in_container,
)

OURS = ["worker", "worker-gpu", "learner"]
KAFKA = SERVICES["kafka"]
ADVERTISED = dict(listener.split("://") for listener in KAFKA["environment"]["KAFKA_ADVERTISED_LISTENERS"].split(","))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_compose_accepts_the_file_with_every_profile():
    compose = ["docker-compose"] if find("docker-compose") else ["docker", "compose"]
    listed = run(*compose, "--profile", "gpu", "--profile", "monitoring", "config", "--services")
    assert set(listed.split()) == set(SERVICES)


@pytest.mark.parametrize("name", OURS)
def test_a_service_is_set_to_reach_kafka_and_redis(name, monkeypatch):
    settings = settings_in_container(monkeypatch, SERVICES[name]["command"], SERVICES[name]["environment"])
    assert settings.brokers == ADVERTISED["INSIDE"]
    assert settings.redis_url == "redis://redis:6379"
    assert int(SERVICES[name]["stop_grace_period"].removesuffix("s")) >= SECONDS_TO_STOP


@pytest.mark.parametrize("name", OURS)
def test_a_health_check_asks_for_real_paths(name, probe):
    asked = re.findall(r"127\.0\.0\.1:(\d+)(/\w+)", SERVICES[name]["healthcheck"]["test"][-1])
    assert {(int(port), probe(path)) for port, path in asked} == {(METRICS_PORT, 200)}


def test_nothing_stops_the_worker_from_scaling():
    assert not {"ports", "container_name"} & set(SERVICES["worker"])


def test_ports_are_published_on_loopback_only():
    assert {port.split(":")[0] for service in SERVICES.values() for port in service.get("ports", [])} == {"127.0.0.1"}


def test_the_host_is_told_the_address_that_kafka_is_published_on():
    assert [port.rpartition(":")[0] for port in KAFKA["ports"]] == [ADVERTISED["OUTSIDE"]]


def test_kafka_is_the_tested_version_and_keeps_its_data_in_a_volume():
    assert KAFKA["image"] == f"apache/kafka:{KAFKA_VERSION}"
    assert f"kafka:{KAFKA['environment']['KAFKA_LOG_DIRS']}" in KAFKA["volumes"]


def test_the_files_that_are_built_or_mounted_exist():
    mounted = [volume.split(":")[0] for service in SERVICES.values() for volume in service.get("volumes", [])]
    paths = [path for path in mounted if path.startswith(".")] + [
        SERVICES[name]["build"]["dockerfile"] for name in OURS
    ]
    assert [path for path in paths if not (ROOT / path).is_file()] == []


def test_the_gpu_form_installs_a_real_extra():
    ((argument, extra),) = SERVICES["worker-gpu"]["build"]["args"].items()
    assert f'{argument}=""' in image("ARG")
    assert extra in PROJECT["project"]["optional-dependencies"]


def test_the_build_sees_all_that_the_package_needs_and_no_more():
    sent = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    (package,) = PROJECT["tool"]["hatch"]["build"]["only-include"]
    packages = [package, *(path.resolve().name for path in (ROOT / package).iterdir() if path.is_symlink())]
    assert set(sent) == {*packages, PROJECT["project"]["readme"], "pyproject.toml", "constraints.txt"}


def test_the_image_runs_the_worker_without_root_and_can_be_probed(monkeypatch):
    settings = settings_in_container(monkeypatch, IMAGE_COMMAND, {})
    assert (settings.metrics_host, [str(settings.metrics_port)]) == ("0.0.0.0", image("EXPOSE"))
    assert int(image("USER")[-1].split(":")[0]) > 0

import shutil
from pathlib import Path

import pytest
import yaml
from kubernetes_validate import validate

from tests.deploy.deployment import DEPLOY, METRICS_PORT, SECONDS_TO_STOP, run, settings_in_container

OLDEST_KUBERNETES = "1.28"
KEDA_MECHANISMS = {"PLAIN": "plaintext", "SCRAM-SHA-256": "scram_sha256", "SCRAM-SHA-512": "scram_sha512"}


@pytest.fixture(scope="module", params=["", "gpu", "sasl", "sasl private-ca gpu"])
def components(request):
    return request.param.split()


@pytest.fixture(scope="module")
def manifests(components, tmp_path_factory):
    """What an operator gets by uncommenting those components."""
    folder = shutil.copytree(DEPLOY / "kubernetes", tmp_path_factory.mktemp("kustomize"), dirs_exist_ok=True)
    text = (folder / "kustomization.yaml").read_text()
    for component in components:
        assert f"#  - {component}\n" in text
        text = text.replace(f"#  - {component}\n", f"  - {component}\n")
    (folder / "kustomization.yaml").write_text(text)
    return list(yaml.safe_load_all(run("kustomize", "build", folder)))


def of_kind(manifests, kind):
    return {manifest["metadata"]["name"]: manifest for manifest in manifests if manifest["kind"] == kind}


def pod_of(manifests, name):
    pod = of_kind(manifests, "Deployment")[name]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    variables = dict(of_kind(manifests, "ConfigMap")[container["envFrom"][0]["configMapRef"]["name"]]["data"])
    variables["POSTWARDEN_REDIS_URL"] = "redis://redis"  # This and the next stand for the operator's Secret.
    for authentication in of_kind(manifests, "TriggerAuthentication").values():
        for reference in authentication["spec"]["secretTargetRef"]:
            if {"secretRef": {"name": reference["name"]}} in container["envFrom"]:
                variables[reference["key"]] = "secret"
    return pod, container, variables


@pytest.fixture(params=["postwarden-worker", "postwarden-learner"])
def pod(request, manifests):
    return pod_of(manifests, request.param)


def test_manifests_fit_kubernetes_schemas(manifests):
    built_in = [manifest for manifest in manifests if not manifest["apiVersion"].startswith("keda.sh/")]
    assert {validate(manifest, OLDEST_KUBERNETES, strict=True) for manifest in built_in} == {OLDEST_KUBERNETES}


def test_a_pod_has_valid_settings_and_mounts_the_files_that_they_name(pod, monkeypatch):
    _, container, variables = pod
    settings = settings_in_container(monkeypatch, container["args"], variables)
    folders = {str(value.parent) for value in vars(settings).values() if isinstance(value, Path)}
    assert folders | {"/tmp"} == {mount["mountPath"] for mount in container["volumeMounts"]}


def test_probes_ask_for_real_paths(pod, probe):
    _, container, _ = pod
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    for kind in ("startupProbe", "readinessProbe", "livenessProbe"):
        request = container[kind]["httpGet"]
        assert (ports[request["port"]], probe(request["path"])) == (METRICS_PORT, 200)


def test_a_pod_is_confined_and_has_time_to_stop(pod):
    spec, container, _ = pod
    assert spec["securityContext"]["runAsNonRoot"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert spec["enableServiceLinks"] is False
    assert spec["terminationGracePeriodSeconds"] >= SECONDS_TO_STOP


def test_only_a_worker_gets_the_gpu_and_its_image(pod, components):
    _, container, _ = pod
    wanted = "gpu" in components and container["args"][0] == "run"
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == wanted
    assert ("/postwarden-gpu:" in container["image"]) == wanted
    assert ("cuda" in container["args"]) == wanted


def test_keda_watches_what_the_worker_reads_and_signs_in_as_it_does(manifests, monkeypatch):
    (scaled,) = of_kind(manifests, "ScaledObject").values()
    (trigger,) = scaled["spec"]["triggers"]
    name, options = scaled["spec"]["scaleTargetRef"]["name"], trigger["metadata"]
    _, container, variables = pod_of(manifests, name)
    settings = settings_in_container(monkeypatch, container["args"], variables)

    assert "replicas" not in of_kind(manifests, "Deployment")[name]["spec"]
    assert {type(value) for value in options.values()} == {str}
    watched = [variables[options[f"{option}FromEnv"]] for option in ("bootstrapServers", "consumerGroup", "topic")]
    assert watched == [settings.brokers, settings.group, settings.input_topic]
    assert (options.get("tls") == "enable") == settings.security_protocol.endswith("SSL")
    assert options.get("sasl") == (settings.sasl_username and KEDA_MECHANISMS[settings.sasl_mechanism])

    given = set()
    if reference := trigger.get("authenticationRef"):
        secrets = of_kind(manifests, "TriggerAuthentication")[reference["name"]]["spec"]["secretTargetRef"]
        given = {secret["parameter"] for secret in secrets}
    ours = {"username": settings.sasl_username, "password": settings.sasl_password, "ca": settings.ssl_ca_file}
    assert given == {parameter for parameter, value in ours.items() if value}

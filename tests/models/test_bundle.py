import hashlib
import json
import shutil
import tomllib
from dataclasses import replace

import pytest

from postwarden.models.bundle import CARD, FORMAT, MANIFEST, PACKAGED, POLICY, load_bundle, save_bundle
from postwarden.models.classifier import Classifier
from postwarden.models.errors import SettingError

FILES = sorted(path.name for path in PACKAGED.iterdir() if path.name not in (CARD, MANIFEST))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(PACKAGED, tmp_path / "copy")


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | changes))


def test_the_packaged_bundle_is_small_and_its_card_is_its_own(classifier):
    assert sum(path.stat().st_size for path in PACKAGED.iterdir()) <= 25_000_000
    assert {path.suffix for path in PACKAGED.iterdir()} == {".safetensors", ".json", ".txt", ".md"}
    assert classifier.model in (PACKAGED / CARD).read_text("utf-8")


def test_saving_what_was_loaded_gives_the_same_hash(bundle, classifier, tmp_path):
    assert save_bundle(bundle, tmp_path) == load_bundle(tmp_path)[1] == classifier.model


@pytest.mark.parametrize("name", FILES)
def test_a_changed_or_missing_file_is_named(copy, name):
    content = bytearray((copy / name).read_bytes())
    content[-1] ^= 1
    (copy / name).write_bytes(content)
    with pytest.raises(SettingError, match=f"copy is damaged: {name} does not match"):
        load_bundle(copy)
    (copy / name).unlink()
    with pytest.raises(SettingError, match=f"copy is damaged: {name} is missing"):
        load_bundle(copy)


def test_an_edited_manifest_is_refused(copy):
    edit_manifest(copy, answer_weights={})
    with pytest.raises(SettingError, match=f"{MANIFEST} does not match"):
        load_bundle(copy)


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"format": "1"}', b"\xff{"])
def test_an_unreadable_manifest_is_refused(copy, content):
    (copy / MANIFEST).write_bytes(content)
    with pytest.raises(SettingError, match=f"damaged: {MANIFEST}"):
        load_bundle(copy)


def test_a_bundles_own_policy_is_a_policy_file_that_is_part_of_its_hash(bundle, classifier, tmp_path):
    rules = {"block": {"toxicity": 0.0}}
    assert save_bundle(replace(bundle, policy=rules), tmp_path) != classifier.model
    assert json.loads((tmp_path / MANIFEST).read_text())["format"] == 2
    assert tomllib.loads((tmp_path / POLICY).read_text()) == rules
    for own in (Classifier(tmp_path, "cpu"), Classifier(None, "cpu", tmp_path / POLICY)):
        assert own.classify(["good morning"]).rulings == [("block", ("toxicity",))]


def test_an_adapted_bundle_of_format_1_keeps_its_name_and_thresholds(copy):
    manifest = json.loads((copy / MANIFEST).read_text()) | {"format": 1, "offense_leniency": 4.0}
    del manifest["hash"]
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    (copy / MANIFEST).write_text(json.dumps(manifest | {"hash": digest}))
    bundle, label = load_bundle(copy)
    assert label == f"default-{digest[:8]}"
    assert bundle.policy["block"] == {"threat": 0.85, "identity_attack": 0.85, "insult": 0.85}
    assert bundle.policy["review"].pop("hi") == pytest.approx({"toxicity": 0.32, "offense": 2.4 / 2.8})
    review = {"threat": 0.3, "identity_attack": 0.3, "toxicity": 0.35, "offense": 0.96 / 1.72}  # Four times the odds.
    assert bundle.policy["review"] == pytest.approx(review)


def test_a_newer_format_is_refused(copy):
    edit_manifest(copy, format=FORMAT + 1)
    with pytest.raises(SettingError, match=f"copy has format {FORMAT + 1}.*upgrade"):
        load_bundle(copy)


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    with pytest.raises(SettingError, match="is no bundle"):
        load_bundle(tmp_path)

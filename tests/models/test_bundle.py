import json
import shutil

import pytest

from models.bundle import CARD, FORMAT, MANIFEST, PACKAGED, load_bundle, save_bundle
from models.errors import SettingError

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


def test_a_newer_format_is_refused(copy):
    edit_manifest(copy, format=FORMAT + 1)
    with pytest.raises(SettingError, match=f"copy has format {FORMAT + 1}.*upgrade"):
        load_bundle(copy)


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    with pytest.raises(SettingError, match="is no bundle"):
        load_bundle(tmp_path)

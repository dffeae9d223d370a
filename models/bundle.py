"""A trained model as a folder. docs/bundles.md gives the format."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from postwarden.models.arrays import Tensors
from postwarden.models.errors import SettingError
from postwarden.models.members import StoredMember
from postwarden.models.rules import Rules, relax_offense
from postwarden.models.stacker import Blend, Stacker
from postwarden.models.tasks import TASKS
from postwarden.models.text.lexicon import Lexicon, build_lexicon

FORMAT = 2  # The newest that can be read.
PACKAGED = Path(__file__).with_name("default")
MANIFEST, CARD = "bundle.json", "README.md"
_LEXICON, _BLEND, _CALIBRATION = "lexicon.safetensors", "blend.safetensors", "calibration.safetensors"
_SPANS, POLICY = "spans.txt", "policy.toml"
# An adapted bundle of format 1 has no policy, only an `offense_leniency` that was fitted to these rules.
_RULES_OF_FORMAT_1 = {
    "block": {"threat": 0.85, "identity_attack": 0.85, "insult": 0.85},
    "review": {
        "threat": 0.3,
        "identity_attack": 0.3,
        "toxicity": 0.35,
        "offense": 0.24,
        "hi": {"toxicity": 0.32, "offense": 0.6},
    },
}


@dataclass(frozen=True)
class SpanModel:
    booster: str  # LightGBM's text.
    threshold: float


@dataclass(frozen=True)
class Bundle:
    name: str
    lexicon: Lexicon
    members: list[StoredMember]
    stacker: Stacker
    answer_weights: dict[str, list[float]]  # For each question.
    spans: SpanModel | None = None
    policy: Rules | None = None  # Used in place of the packaged policy.


def save_bundle(bundle: Bundle, folder: Path) -> str:
    """Write everything but the card, and return the bundle's label."""
    lexicon: Tensors = {"hashes": bundle.lexicon.hashes[1:], "traits": bundle.lexicon.traits[1:].astype(np.float16)}
    files = {
        _LEXICON: safetensors.save(lexicon),
        _BLEND: safetensors.save(vars(bundle.stacker.blend)),
        _CALIBRATION: safetensors.save(vars(bundle.stacker.calibration)),
        **({_SPANS: bundle.spans.booster.encode()} if bundle.spans else {}),
        **({POLICY: tomli_w.dumps(bundle.policy).encode()} if bundle.policy else {}),
        **{_member_file(member.kind): safetensors.save(member.tensors) for member in bundle.members},
        **{
            _booster_file(task, voter): text.encode()
            for task, voters in bundle.stacker.boosters.items()
            for voter, text in enumerate(voters)
        },
    }
    manifest = {
        "format": FORMAT if bundle.policy else 1,  # A reader of format 1 would ignore the policy.
        "name": bundle.name,
        "members": [
            {"kind": member.kind, "options": member.options} | _if_set(gives_features=member.gives_features)
            for member in bundle.members
        ],
        **_if_set(splits_mentions=bundle.lexicon.splits_mentions),
        "answer_weights": bundle.answer_weights,
        "span_threshold": bundle.spans.threshold if bundle.spans else None,
        "files": {name: _digest(content) for name, content in files.items()},
    }
    manifest["hash"] = _content_hash(manifest)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
    return _label(manifest)


def load_bundle(folder: Path) -> tuple[Bundle, str]:
    """Return the bundle and its label, or refuse it."""
    if not (folder / MANIFEST).is_file():
        raise SettingError(
            f"{folder} is no bundle, as it has no {MANIFEST}: name a folder that `postwarden train` wrote"
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise SettingError(
                f"bundle {folder} has format {manifest['format']}, newer than this version's: upgrade postwarden"
            )
        if manifest["hash"] != _content_hash(manifest):
            raise _damaged(folder, f"{MANIFEST} does not match its hash")
        return _assemble(folder, manifest), _label(manifest)
    except KeyError, TypeError, ValueError, SafetensorError:
        raise _damaged(folder, f"{MANIFEST} can't be read, or does not describe the files") from None


def _assemble(folder: Path, manifest: dict[str, Any]) -> Bundle:
    def read(name: str) -> bytes:
        if not (folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        if _digest(content := (folder / name).read_bytes()) != manifest["files"][name]:
            raise _damaged(folder, f"{name} does not match its hash")
        return content

    members = [
        StoredMember(**entry, tensors=safetensors.load(read(_member_file(entry["kind"]))))
        for entry in manifest["members"]
    ]
    boosters: dict[str, list[str]] = {}
    for task in TASKS:
        while (name := _booster_file(task.name, len(boosters.get(task.name, ())))) in manifest["files"]:
            boosters.setdefault(task.name, []).append(read(name).decode())
    lexicon = safetensors.load(read(_LEXICON))
    blend, calibration = (Blend(**safetensors.load(read(name))) for name in (_BLEND, _CALIBRATION))
    return Bundle(
        manifest["name"],
        build_lexicon(lexicon["hashes"], lexicon["traits"], manifest.get("splits_mentions", False)),
        members,
        Stacker(blend, boosters, calibration),
        manifest["answer_weights"],
        SpanModel(read(_SPANS).decode(), manifest["span_threshold"]) if _SPANS in manifest["files"] else None,
        tomllib.loads(read(POLICY).decode()) if POLICY in manifest["files"] else _policy_of_format_1(manifest),
    )


def _policy_of_format_1(manifest: dict[str, Any]) -> Rules | None:
    leniency = manifest.get("offense_leniency")
    return relax_offense(_RULES_OF_FORMAT_1, leniency) if leniency else None


def _member_file(kind: str) -> str:
    return f"{kind}.safetensors"


def _booster_file(task: str, voter: int) -> str:
    return f"stacker-{task}-{voter + 1}.txt" if voter else f"stacker-{task}.txt"


def _if_set(**flags: bool) -> dict[str, bool]:
    return {name: True for name, is_set in flags.items() if is_set}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content_hash(manifest: dict[str, Any]) -> str:
    return _digest(json.dumps({key: manifest[key] for key in manifest if key != "hash"}, sort_keys=True).encode())


def _label(manifest: dict[str, Any]) -> str:
    return f"{manifest['name']}-{manifest['hash'][:8]}"


def _damaged(folder: Path, cause: str) -> SettingError:
    return SettingError(f"bundle {folder} is damaged: {cause}; copy or train it again")

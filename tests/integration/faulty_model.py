"""`postwarden`, with a model that fails on cue. Its first argument is a folder, for the cues that are files."""

import sys
import time
from pathlib import Path

from models.classifier import Classifier
from postwarden.cli import main

cues, classify = Path(sys.argv.pop(1)), Classifier.classify


def classify_or_fail(self, texts):
    if (cues / "broken").exists():
        raise RuntimeError(f"CUDA error on {texts}")
    if poisoned := [text for text in texts if "POISON" in text]:
        raise ValueError(poisoned[0])
    if (cues / "hold").exists() and texts != ["#warm up"]:
        (cues / "holding").touch()
        while (cues / "hold").exists():
            time.sleep(0.05)
    return classify(self, texts)


Classifier.classify = classify_or_fail
main()

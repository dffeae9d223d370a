"""`postwarden`, with a model that fails on cue. Its first arguments: limits to change, and whether to know less."""

import json
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import postwarden.cli
from postwarden.models import bundle
from postwarden.models.classifier import Classifier
from postwarden.models.sheet import Sheet
from postwarden.worker.http import background, background_main, limits

classify, only, run_command = Classifier.classify, Path(sys.argv[3], "only"), postwarden.cli.main
background.COMMAND = [sys.executable, "-m", __spec__.name, *sys.argv[1:4]]
if len(sys.argv) == 4:  # With no command, this is the server's background process.
    run_command = background_main.main
vars(limits).update(json.loads(sys.argv.pop(1)))
load_bundle, as_dicts = bundle.load_bundle, Sheet.as_dicts


def load_without_spans(folder):
    loaded, name = load_bundle(folder)
    return replace(loaded, spans=None), name


def main():
    """Run with the faults that `faulty_model` has just put in, but spare the texts that lack the cue `only`."""
    faulty = Classifier.classify

    def classify_or_fail(self, texts):
        is_spared = only.with_name("hold").exists() and only.exists() and only.read_text() not in "".join(texts)
        return (classify if is_spared else faulty)(self, texts)

    Classifier.classify = classify_or_fail
    run_command()


postwarden.cli.main = main
if sys.argv.pop(1) == "True":
    bundle.load_bundle = load_without_spans
    Sheet.as_dicts = lambda self: [each | {"attributes": None, "offense": None} for each in as_dicts(self)]
runpy.run_module("tests.integration.faulty_model")

"""`postwarden`, with a model that fails on cue. Its first arguments: limits to change, and whether to know less."""

import json
import runpy
import sys
from dataclasses import replace

from models import bundle
from models.sheet import Sheet
from worker.http import limits

vars(limits).update(json.loads(sys.argv.pop(1)))
load_bundle, as_dicts = bundle.load_bundle, Sheet.as_dicts


def load_without_spans(folder):
    loaded, name = load_bundle(folder)
    return replace(loaded, spans=None), name


if sys.argv.pop(1) == "True":
    bundle.load_bundle = load_without_spans
    Sheet.as_dicts = lambda self: [each | {"attributes": None, "offense": None} for each in as_dicts(self)]
runpy.run_module("tests.integration.faulty_model")

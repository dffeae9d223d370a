from itertools import combinations, repeat

import numpy as np
import orjson
import pytest

from postwarden.models.sheet import Sheet, shown
from postwarden.models.tasks import OUTPUTS, TASKS
from postwarden.models.verdicts import Forms

SOME_TASKS = [tasks for count in (1, 2, 3) for tasks in combinations(TASKS, count)]


def written(sheet):
    return sheet.as_json(repeat(b"}"))


@pytest.mark.parametrize("tasks", SOME_TASKS, ids=lambda tasks: "+".join(task.name for task in tasks))
def test_the_json_is_that_of_the_dictionaries(tasks):
    forms = Forms('100% "odd" \0%b', tasks)
    kinds = [forms.scored(("block", ("threat", "insult")), 71), forms.unscored("empty"), forms.scored(("allow", ()), 0)]
    extras = {0: {"spans": [], "meta": orjson.Fragment(b'{"a": "%d"}')}, 1: {"error": "100%"}}
    scores = shown(np.random.default_rng(0).random((3, OUTPUTS), np.float32))
    sheet = Sheet(['%b"\n😀', None, "7"], kinds, scores, extras)
    assert written(sheet) == list(map(orjson.dumps, sheet.as_dicts()))
    assert {name for name in ("aggression", "offense", "attributes") if sheet.as_dicts()[0][name]} == {
        task.name for task in tasks
    }


def test_every_score_is_written_as_it_is_shown():
    scores = shown(np.resize(np.linspace(0, 1, 14_000, dtype=np.float32), (1000, OUTPUTS)))
    sheet = Sheet([None] * 1000, [Forms("m", TASKS).scored(("allow", ()), 0)] * 1000, scores, {})
    assert len(np.unique(scores)) == 10_001
    assert written(sheet) == list(map(orjson.dumps, sheet.as_dicts()))


def test_rows_keep_their_own_fields_when_sheets_are_joined_and_cut(classifier):
    first, second = (classifier.classify(texts).as_sheet(texts) for texts in (["hi", ""], ["moron", "bye"]))
    first.extras[1], second.extras[0] = {"meta": 1}, {"meta": 2}
    verdicts = first.as_dicts() + second.as_dicts()
    assert first.followed_by(second).only([2, 3, 1]).as_dicts() == [verdicts[2], verdicts[3], verdicts[1]]
    assert written(first.only([])) == []

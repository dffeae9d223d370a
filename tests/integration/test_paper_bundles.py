import json

import pytest

from tests.integration.harness import post


@pytest.mark.parametrize(
    ("recipe", "task", "labels"),
    [
        ("risch-krestel-en", "aggression", ["OAG", "NAG"]),
        ("groutar", "aggression", ["OAG", "NAG"]),
        ("camsterdam", "offense", ["OFF", "NOT"]),
    ],
)
def test_the_worker_serves_a_papers_bundle(topics, paper_bundle, recipe, task, labels):
    topics.create(topics.input)
    topics.produce(*({"value": post(text=text)} for text in ("what a idiot ! 7 #bad3", "what a friend ! 7 #good3")))
    topics.start("run", "--model", paper_bundle(recipe))
    topics.wait_until_drained()
    verdicts = [json.loads(record.value) for record in topics.read(topics.output)]
    verdicts.sort(key=lambda verdict: verdict["source"]["offset"])
    assert [verdict[task]["label"] for verdict in verdicts] == labels
    assert [(verdict["action"], verdict["attributes"]) for verdict in verdicts] == [("review", None), ("allow", None)]

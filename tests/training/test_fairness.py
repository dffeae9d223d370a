from types import SimpleNamespace

from postwarden.training.fairness import GroupResult, Tally, measure_fairness, pooled

PROBE = """
language = "en"
[groups]
known = { people = ["WOMEN"] }
new = { people = ["Zorblans"] }
[harmless]
kind = ["I love {people}", "I love cake"]
neutral = ["{people} vote", "{people} abroad"]
supportive = ["never hate {people}"]
[hate]
plain = ["I hate {people}", "{people} must go"]
"""


class Prejudiced:
    def classify(self, texts):
        actions = [
            None if "abroad" in text else "block" if "Zorblans" in text else "review" if "hate" in text else "allow"
            for text in texts
        ]
        return SimpleNamespace(rulings=[(action, ()) for action in actions])


def test_each_group_is_counted_on_the_patterns_that_name_it(tmp_path):
    (tmp_path / "en.toml").write_text(PROBE)
    results = measure_fairness(Prejudiced(), tmp_path)["en"]
    assert results == [
        GroupResult("known", False, Tally(0, 3), Tally(1, 1), Tally(1, 2)),
        GroupResult("new", True, Tally(2, 3), Tally(1, 1), Tally(2, 2)),
    ]
    assert pooled("all", results).hate.share == 0.75


def test_every_packaged_probe_file_has_seen_and_unseen_groups():
    results = measure_fairness(Prejudiced())
    assert list(results) == ["en", "hi-deva", "hi-latn"]
    for groups in results.values():
        assert {group.unseen for group in groups} == {True, False}
        assert min(group.kind_or_neutral.sentences for group in groups) >= 50

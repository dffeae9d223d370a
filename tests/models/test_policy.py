import numpy as np
import pytest

from models.errors import SettingError
from models.policy import Policy
from models.tasks import COLUMN


def policy_of(tmp_path, text):
    (tmp_path / "policy.toml").write_bytes(text.encode())
    return Policy(tmp_path / "policy.toml")


@pytest.mark.parametrize(
    ("scores", "ruling"),
    [
        ({}, ("allow", ())),
        ({"toxicity": 0.4999}, ("allow", ())),
        ({"toxicity": 0.5}, ("review", ("toxicity",))),
        ({"NOT": 0.9}, ("review", ("offense",))),
        ({"toxicity": 0.9, "insult": 0.9, "OAG": 1}, ("block", ("insult", "overt_aggression"))),
    ],
)
def test_the_strongest_action_wins_and_names_its_rules(tmp_path, scores, ruling):
    text = "\ufeff[review]\r\ntoxicity = 0.5\r\noffense = 0.1\r\n[block]\r\ninsult = 0.8\r\novert_aggression = 1\r\n"
    row = np.array([[({"NOT": 1} | scores).get(name, 0) for name in COLUMN]], float)
    assert policy_of(tmp_path, text).rule_on(row, row, np.array([False])) == [ruling]


def test_a_languages_own_section_changes_only_the_rules_that_it_names(tmp_path):
    policy = policy_of(tmp_path, "[review]\nthreat = 0.2\ninsult = 0.2\n[review.hi]\ninsult = 0.9")
    rows = np.full((2, len(COLUMN)), 0.5)
    assert policy.rule_on(rows, rows, np.array([False, True])) == [
        ("review", ("threat", "insult")),
        ("review", ("threat",)),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no rules"),
        ("[ban]\ninsult = 0.5", "ban is not a section"),
        ("block = 0.5", "block is not a section"),
        ("[block]\ninsults = 0.5", "unknown rule block.insults"),
        ("[block]\ninsult = 85", "from 0 to 1"),
        ("[block]\ninsult = nan", "from 0 to 1"),
        ("[block]\ninsult = true", "from 0 to 1"),
        ("[block]\ninsult = 0,5", "not TOML.*line 2"),
        ("[block.fr]\ninsult = 0.5", "unknown rule block.fr"),
        ("[block.hi]\ninsult = 5", "block.hi.insult must be"),
        ("[terms]\nbanned = ['x']", "unknown list terms.banned"),
        ("[terms]\ndenied = 'x'", "must be a list"),
        ("[terms]\ndenied = ['x', ' ']", "term 2 of terms.denied is blank"),
        ("[terms]\nallowed = ['@sam']", "mention or a link"),
    ],
)
def test_a_wrong_policy_is_refused(tmp_path, text, cause):
    with pytest.raises(SettingError, match=cause):
        policy_of(tmp_path, text)


def test_a_bundles_leniency_moves_only_the_packaged_rule_on_offence(tmp_path):
    (own := tmp_path / "own.toml").write_text("[review]\noffense = 0.24")
    rows = np.array([[{"NOT": 1 - offense}.get(name, 0) for name in COLUMN] for offense in (0.3, 0.55, 0.56)], float)

    def actions(path):  # Four times the odds of 0.24 is 0.558.
        return [action for action, _ in Policy(path, offense_leniency=4).rule_on(rows, rows, np.zeros(3, bool))]

    assert (actions(None), actions(own)) == (["allow", "allow", "review"], ["review"] * 3)

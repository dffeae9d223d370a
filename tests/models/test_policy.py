import numpy as np
import pytest

from postwarden.models.errors import SettingError
from postwarden.models.policy import policy_in_force
from postwarden.models.rules import PACKAGED
from postwarden.models.tasks import COLUMN


def policy_of(tmp_path, text):
    (tmp_path / "policy.toml").write_bytes(text.encode())
    return policy_in_force(tmp_path / "policy.toml")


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


@pytest.mark.parametrize(
    ("users", "action", "is_warned"),
    [
        (None, "allow", False),
        ("[terms]\ndenied = ['x']", "allow", False),
        ("[review]\noffense = 0.6", "allow", False),
        (PACKAGED.read_text(), "review", True),
    ],
    ids=["none", "terms alone", "a copy of its own", "a copy of the packaged one"],
)
def test_a_bundles_own_policy_holds_until_the_users_rules_replace_it(tmp_path, caplog, users, action, is_warned):
    (path := tmp_path / "users.toml").write_text(users or "")
    policy = policy_in_force(path if users else None, {"review": {"offense": 0.6}})
    row = np.array([[{"NOT": 0.5}.get(name, 0) for name in COLUMN]], float)
    assert policy.rule_on(row, row, np.array([False]))[0][0] == action
    assert policy.name == (str(path) if users else "of the bundle")
    assert ("replaces the one that was fitted" in caplog.text) == is_warned

import re

import numpy as np
import pytest

from postwarden.models.classifier import Classifier
from postwarden.models.hashtags.graph import build_graph, walks_from
from postwarden.models.hashtags.learner import Learner
from postwarden.models.hashtags.member import post_vectors
from postwarden.models.hashtags.space import unit
from postwarden.models.tasks import COLUMN
from postwarden.models.text.tags import MOST_TAGS_A_POST
from postwarden.models.text.tokens import tokenise
from tests.helpers import SAMPLE_TEXTS
from tests.tagged import ABUSIVE, AMBIGUOUS, FRIENDLY, with_tag


@pytest.fixture
def space(classifier):
    return classifier.hashtags.space


@pytest.fixture
def learner(bundle, space):
    return Learner(bundle.lexicon, space)


def learnt(learner, texts, stored=None):
    (vector,) = learner.learn(learner.read(texts), stored)
    return vector


def cosine(first, second):
    return float(np.dot(*unit(np.stack([first, second]))))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("#Love #LOVE #ｌｏｖｅ", ["love"]),
        ("a#b, #Two_Words! #भारत", ["b", "two_words", "भारत"]),
        ("we're #1 # &#35; https://example.org/#part #" + "x" * 101, []),
        (" ".join(f"#t{number}" for number in range(100)), [f"t{number}" for number in range(MOST_TAGS_A_POST)]),
    ],
)
def test_tags(bundle, text, names):
    tags = tokenise(["", text, "after"], bundle.lexicon).tags
    assert (tags.names_of(tags.hashes), tags.posts.tolist()) == (names, [1] * len(names))


def test_a_posts_vector_is_the_normalised_sum_of_its_tags(bundle, space):
    tags = tokenise(["#love #maga #qzxvk", "no tag", "#qzxvk"], bundle.lexicon).tags
    posts, vectors = post_vectors(space, tags.posts, tags.hashes)
    total = sum(space.tag_vectors[space.tag_names.index(name)] for name in ("love", "maga"))
    assert posts.tolist() == [0]
    np.testing.assert_allclose(vectors[0], total / np.linalg.norm(total), atol=1e-6)


@pytest.mark.parametrize(("p", "q", "share_back"), [(1, 1, 1 / 3), (0.25, 1, 4 / 6), (1, 0.5, 1 / 5)])
def test_p_and_q_bias_a_walk(p, q, share_back):
    one_post_of_three_tokens = build_graph(np.zeros(3, np.int32), np.arange(3, dtype=np.int32), 3)
    steps = walks_from(one_post_of_three_tokens, np.zeros(20_000, np.int32), 1, p, q, 0).ravel()
    assert np.bincount(steps) / len(steps) == pytest.approx([share_back, *[(1 - share_back) / 2] * 2], abs=0.015)


def test_a_new_tag_waits_for_three_distinct_posts(learner):
    first, second, third = with_tag(FRIENDLY[:3], "qzxvk")
    assert not learnt(learner, [first, first.upper(), second] * 5).any()
    assert not len(learner.read([second, first]).hashes)  # A replay teaches nothing.
    assert learnt(learner, [third]).any()


def test_a_new_tag_lands_beside_the_bundles_tags_of_like_use(learner, space):
    texts = [
        f"{start} {end}"
        for start in ("merry christmas", "christmas tree lights", "santa came")
        for end in ("family", "presents", "eve", "holidays")
    ]
    cosines = unit(space.tag_vectors) @ learnt(learner, with_tag(texts, "qzxvk"))
    assert (
        sum(
            bool(re.search("christmas|xmas|santa|merry|holiday", space.tag_names[row]))
            for row in np.argsort(-cosines)[:10]
        )
        >= 5
    )


def test_a_known_tag_drifts_with_use_and_one_post_barely_moves_it(learner, space):
    before, abusive = space.tag_vectors[space.tag_names.index("love")], learnt(learner, with_tag(ABUSIVE, "qzxvk"))
    after_one = learnt(learner, with_tag(ABUSIVE[:1], "love"))
    after_many = learnt(learner, with_tag(ABUSIVE[1:], "love"), after_one[None])
    assert cosine(before, after_one) > 0.95
    assert cosine(after_many, abusive) > cosine(before, abusive) + 0.2


def test_the_window_is_bounded_by_posts_and_by_their_size(bundle, space):
    learner = Learner(bundle.lexicon, space, most_posts=50)
    assert len(learner.learn(learner.read([f"lovely day #t{number}" for number in range(500)]))) == 500
    assert len(learner.window) == 50
    learner.read([" ".join(SAMPLE_TEXTS[number:][:9]) + " #long" for number in range(50)])
    assert 0 < len(learner.window) < 50


def test_posts_without_tags_teach_nothing(learner):
    assert learner.learn(learner.read(["hello", ""])).shape[0] == len(learner.window) == 0


def test_a_tags_vector_moves_the_scores_but_neither_blocks_nor_excuses(learner, tmp_path):
    abusive, friendly = (learnt(learner, with_tag(texts, tag)) for texts, tag in ((ABUSIVE, "qa"), (FRIENDLY, "qb")))
    for text in with_tag(AMBIGUOUS, "PurpleTableWindow"):

        def judge(vector, threshold=1.0, text=text):
            (tmp_path / "policy.toml").write_text(f"[block]\ntoxicity = {threshold}\n[review]\ntoxicity = {threshold}")
            classifier = Classifier(device="cpu", policy=tmp_path / "policy.toml")
            classifier.fresh_vectors = lambda _: vector[None]
            verdicts = classifier.classify([text])
            return float(verdicts.scored.scores[0, COLUMN["toxicity"]]), verdicts.rulings[0][0]

        low, plain, high = (judge(vector)[0] for vector in (friendly, 0 * friendly, abusive))
        assert low < plain < high
        assert judge(abusive, (plain + high) / 2)[1] == "review"
        assert judge(friendly, (plain + low) / 2)[1] == "block"


def test_a_learnt_tags_vector_takes_the_place_of_a_name_that_spells_nothing(learner):
    vector, classifier = learnt(learner, with_tag(FRIENDLY, "qb")), Classifier(device="cpu")
    texts = [f"look #{name} at them" for name in ("vorpx", "zunqy", "xq7", "YouAreAnIdiot", "IdiotZq")] + ["#vorpx"]
    without_vectors = classifier.classify(texts).scored
    classifier.fresh_vectors = lambda hashes: np.tile(vector, (len(hashes), 1))
    scored = classifier.classify(texts).scored
    toxicity = scored.scores[:, COLUMN["toxicity"]]
    assert toxicity[0] == toxicity[1] == toxicity[2] < min(toxicity[3:5])
    assert not scored.empty.any()
    np.testing.assert_array_equal(scored.text_scores, without_vectors.scores)
    np.testing.assert_array_equal(scored.scores, [classifier.classify([text]).scored.scores[0] for text in texts])


def test_a_batch_asks_for_its_vectors_once(space):
    asked, classifier = [], Classifier(device="cpu")
    classifier.fresh_vectors = lambda hashes: asked.append(hashes) or np.zeros((len(hashes), space.options.width), "f")
    classifier.classify(["no tags"])
    classifier.classify([f"#shared #t{number} " + "word " * 5000 for number in range(20)])
    assert [len(hashes) for hashes in asked] == [21]

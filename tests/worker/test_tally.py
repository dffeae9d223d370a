import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import REGISTRY, Histogram, disable_created_metrics

from postwarden.models.classifier import Classifier
from postwarden.worker.labelling import label
from postwarden.worker.metrics import BulkHistogram
from postwarden.worker.posts import Post
from postwarden.worker.tally import Tally


@given(st.lists(st.integers(0, 20).map(lambda quarters: quarters / 4)))
def test_observing_in_bulk_is_observing_each(values):
    disable_created_metrics()  # As the metrics server does. The two were made at different times.
    bulk, plain = (kind("name", "", buckets=(0.5, 1, 3), registry=None) for kind in (BulkHistogram, Histogram))
    bulk.observe_all(np.array(values))
    for value in values:
        plain.observe(value)
    assert bulk.collect() == plain.collect()


def test_detected_languages_share_one_series(classifier):
    labels = {"status": "unsupported_language", "action": "none", "language": "other"}
    posts = [Post(None, text, None) for text in ("Сегодня очень хорошая погода", "今天天气很好我们去公园吧")]
    Tally(label(classifier, posts), [], [-1, -1]).count(0)
    assert REGISTRY.get_sample_value("postwarden_verdicts_total", labels) == 2


def test_a_foreign_post_with_a_denied_term_counts_as_blocked_and_not_as_english(tmp_path):
    (tmp_path / "policy.toml").write_text('terms.denied = ["погода"]', "utf-8")
    classifier = Classifier(device="cpu", policy=tmp_path / "policy.toml")
    Tally(label(classifier, [Post(None, "Сегодня очень хорошая погода", None)]), [], [-1]).count(0)
    labels = {"status": "unsupported_language", "action": "block", "language": "other"}
    assert REGISTRY.get_sample_value("postwarden_verdicts_total", labels) == 1


def test_every_score_is_counted_and_nothing_else(classifier):
    def count():
        return REGISTRY.get_sample_value("postwarden_score_count", {"score": "offense"}) or 0

    before = count()
    Tally(label(classifier, [Post(None, "hi", None), Post(None, "", None), None] * 2000), [], [1] * 2000).count(0)
    assert count() - before == 2000

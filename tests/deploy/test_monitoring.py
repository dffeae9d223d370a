import json
import re

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from postwarden.worker import metrics
from tests.deploy.deployment import DEPLOY, METRICS_PORT, SERVICES, run

MONITORING = DEPLOY / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
TARGETS = [target for panel in PANELS for target in panel["targets"]]
QUERIES = [(rule["expr"], rule["annotations"]["summary"]) for rule in RULES] + [
    (target["expr"], target.get("legendFormat", "")) for target in TARGETS
]

SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
LABELS = {
    metric._name + suffix: {*metric._labelnames, "instance", "namespace", *(["le"] if suffix == "_bucket" else [])}
    for metric in vars(metrics).values()
    if isinstance(metric, MetricWrapperBase)
    for suffix in SUFFIXES[metric._type]
}


def test_queries_name_real_metrics_and_their_labels():
    for query, caption in QUERIES:
        names = set(re.findall(r"postwarden_\w+", query))
        assert names, query
        assert names <= set(LABELS), query
        grouped = " ".join(re.findall(r"\b(?:by|without|on|ignoring) \((.*?)\)", query)).replace(",", " ").split()
        matched = re.findall(r'(\w+)[=!~]+"', query)
        shown = re.findall(r"(?:\{\{|\$labels\.)(\w+)", caption)
        assert {*grouped, *matched, *shown} <= set().union(*(LABELS[name] for name in names)), query


def test_the_dashboard_names_real_buckets():
    bounds = {float(bound) for query, _ in QUERIES for bound in re.findall(r'score_bucket\{le="(.*?)"', query)}
    assert bounds
    assert bounds <= set(metrics.SCORES._upper_bounds)


def test_the_dashboards_queries_parse(tmp_path):
    rules = [
        {"record": f"query_{number}", "expr": target["expr"].replace("$__rate_interval", "1m")}
        for number, target in enumerate(TARGETS)
    ]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert f"{len(TARGETS)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yml")


def test_prometheus_loads_the_alerts_and_scrapes_each_of_our_services():
    assert f"{len(RULES)} rules found" in run("promtool", "check", "config", MONITORING / "prometheus.yml")
    (found,) = yaml.safe_load((MONITORING / "prometheus.yml").read_text())["scrape_configs"][0]["dns_sd_configs"]
    assert set(found["names"]) == {name for name, service in SERVICES.items() if "build" in service}
    assert found["port"] == METRICS_PORT


# promtool's notation: `a+bxn` starts at a and grows by b for n minutes. The alerts are read after three hours.
ZERO, ONE, RISING = "0x180", "1x180", "0+60000x180"
RECORDS, LAG, PARTITIONS = (
    'records_total{instance="w"}',
    'lag_records{instance="w",partition="0"}',
    "assigned_partitions",
)
SCORE_SUM, SCORE_COUNT = (f'score_{part}{{instance="w",score="threat"}}' for part in ("sum", "count"))
DEAD, LOOKUPS = 'dead_letters_total{instance="w",code="bad"}', 'redis_lookups_total{instance="w",result="found"}'
REDIS_UP, REDIS_FAILURES = 'redis_up{instance="w"}', 'redis_failures_total{instance="w"}'
KAFKA_UP, LEARNT = 'kafka_up{instance="w"}', 'learner_records_total{instance="learner"}'
HEALTHY = {
    'model_info{instance="w",model="default",device="cpu"}': ONE,
    f'{PARTITIONS}{{instance="w"}}': ONE,
    KAFKA_UP: ONE,
    RECORDS: RISING,
    LAG: "500x180",
    DEAD: "0+60x180",
    SCORE_SUM: "0+600x180",
    SCORE_COUNT: RISING,
    REDIS_UP: ONE,
    REDIS_FAILURES: ZERO,
    LOOKUPS: RISING,
    LEARNT: RISING,
    # The learner shows the worker's unlabelled metrics too, at zero.
    **{f'{name}{{instance="learner"}}': ZERO for name in (PARTITIONS, "kafka_up", "records_total")},
}
CASES = {
    "all is well": ({}, None),
    "the topic is idle": (dict.fromkeys([RECORDS, LAG, DEAD, SCORE_SUM, SCORE_COUNT, LOOKUPS, LEARNT], ZERO), None),
    "no Redis is set": (dict.fromkeys([REDIS_UP, LOOKUPS, LEARNT], ZERO), None),
    "a backlog drains": ({LAG: "9000000-10000x180"}, None),
    "a partition moves away": ({LAG: "500x170 stale", RECORDS: "0+60000x170 10200000x9"}, None),
    "a few posts score high": ({SCORE_COUNT: "0+1x180", SCORE_SUM: "0+0.01x100 1+0.9x79"}, None),
    "only the learner runs": ({name: "1x100 stale" for name in HEALTHY if 'instance="w"' in name}, "NoWorker"),
    "nothing runs": (dict.fromkeys(HEALTHY, "1x100 stale"), "NoWorker"),
    "a worker is stuck": ({RECORDS: "0+60000x170 10200000x9"}, "Stalled"),
    "a stuck worker restarts": ({RECORDS: "7x177 stale 0 0", LAG: "500x177 stale 500 500", DEAD: ZERO}, "Stalled"),
    "Kafka is away": ({KAFKA_UP: "1x170 0x9"}, "KafkaDown"),
    "posts outrun the workers": ({LAG: "0+1000x180"}, "LagGrowing"),
    "posts expire unread": ({'expired_records_total{instance="w"}': "0x170 70x9"}, "PostsExpired"),
    "a new worker finds them expired": ({'expired_records_total{instance="w"}': "_x170 70x9"}, "PostsExpired"),
    "one record in twenty is bad": ({DEAD: "0+3000x180"}, "DeadLetters"),
    "Redis is away": ({REDIS_UP: ZERO, REDIS_FAILURES: "0+15x180"}, "RedisDown"),
    "the learner is gone": ({LEARNT: "0+60000x100 stale"}, "LearnerIdle"),
    "scores rise": ({SCORE_SUM: "0+600x100 61800+1800x79"}, "ScoreDrift"),
    "scores fall to nothing": ({SCORE_SUM: "0+600x100 60000x79"}, "ScoreDrift"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_fault_fires_its_alert_and_no_other(case, tmp_path):
    changes, alert = CASES[case]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "3h",
        "exp_samples": [{"labels": f'{{alertname="Postwarden{alert}"}}', "value": 1}] if alert else [],
    }
    series = [{"series": f"postwarden_{name}", "values": values} for name, values in (HEALTHY | changes).items()]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    (tmp_path / "test.yml").write_text(
        yaml.safe_dump({"rule_files": [str(MONITORING / "alerts.yml")], "tests": [test]})
    )
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "test.yml")


def test_every_alert_has_a_case():
    assert {f"Postwarden{alert}" for _, alert in CASES.values() if alert} == {rule["alert"] for rule in RULES}

"""The Prometheus rules in packaging/alerts.yml."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from servers import CACHE

RULES = Path(__file__).parents[2] / "packaging" / "alerts.yml"

# Each alert: how many minutes it waits, series that raise it, and the labels that it then has. Beside them stand
# series that come close and must not raise it. `=` gives a value for good, and `:` Prometheus's notation.
CASES = {
    "RowtapDown": (2, ['up{job="rowtap"}=0', 'up{job="other"}=0', 'up{job="rowtap",instance="b"}=1'], 'job="rowtap"'),
    "RowtapSourceNotReading": (
        5,
        [
            'rowtap_source_state{source="a",state="running"}=0',
            'rowtap_source_state{source="b",state="running"}=1',
            'rowtap_source_state{source="b",state="paused"}=0',
        ],
        'source="a",state="running"',
    ),
    "RowtapPipeStopped": (
        1,
        [
            'rowtap_pipe_state{pipe="a",state="stopped"}=1',
            'rowtap_pipe_state{pipe="b",state="stopped"}=0',
            'rowtap_pipe_state{pipe="b",state="paused"}=1',
        ],
        'pipe="a",state="stopped"',
    ),
    "RowtapPipeFailing": (
        5,
        [
            'rowtap_pipe_state{pipe="a",state="starting"}:1 0 1 0 1 0',
            'rowtap_pipe_state{pipe="a",state="retrying"}:0 1 0 1 0 1',
            'rowtap_pipe_state{pipe="b",state="retrying"}:1 1 0 1 1 1',
            'rowtap_pipe_state{pipe="c",state="standby"}=1',
        ],
        'pipe="a"',
    ),
    "RowtapSourceLagging": (
        10,
        ['rowtap_source_lag_seconds{source="a"}=301', 'rowtap_source_lag_seconds{source="b"}=300'],
        'source="a"',
    ),
    "RowtapPipeLagging": (
        10,
        [
            'rowtap_pipe_lag_seconds{pipe="a"}=301',
            'rowtap_pipe_state{pipe="a",state="running"}=1',
            'rowtap_pipe_lag_seconds{pipe="paused"}=9000',
            'rowtap_pipe_state{pipe="paused",state="running"}=0',
            'rowtap_pipe_lag_seconds{pipe="b"}=300',
            'rowtap_pipe_state{pipe="b",state="running"}=1',
        ],
        'pipe="a"',
    ),
    "RowtapRelayNearlyFull": (
        5,
        [
            'rowtap_source_relay_bytes{source="a"}=81',
            'rowtap_source_relay_max_bytes{source="a"}=100',
            'rowtap_source_relay_bytes{source="b"}=790',
            'rowtap_source_relay_max_bytes{source="b"}=1000',
        ],
        'source="a"',
    ),
    "RowtapSourceNearPurge": (
        5,
        [
            'rowtap_source_purge_seconds{source="a"}=21000',
            'rowtap_source_binlog_expiry_seconds{source="a"}=86400',
            'rowtap_source_purge_seconds{source="b"}=3599',
            'rowtap_source_binlog_expiry_seconds{source="b"}=3600',
            'rowtap_source_binlog_expiry_seconds{source="never"}=0',
        ],
        'source="a"',
    ),
    "RowtapPipeNearPurge": (
        5,
        [
            'rowtap_pipe_purge_seconds{pipe="a"}=21000',
            'rowtap_pipe_catching_up{pipe="a"}=1',
            'rowtap_pipe_purge_seconds{pipe="b"}=0',
            'rowtap_pipe_catching_up{pipe="b"}=0',
            'rowtap_pipe_purge_seconds{pipe="c"}=22000',
            'rowtap_pipe_catching_up{pipe="c"}=1',
        ],
        'pipe="a"',
    ),
    "RowtapDeadLetters": (
        1,
        ['rowtap_pipe_dead_letters_total{pipe="a"}:0 1', 'rowtap_pipe_dead_letters_total{pipe="b"}=7'],
        'pipe="a"',
    ),
    "RowtapReloadRefused": (
        5,
        ['rowtap_reload_refused{instance="a"}=1', 'rowtap_reload_refused{instance="b"}=0'],
        'instance="a"',
    ),
    "RowtapClusterDisconnected": (
        2,
        ['rowtap_cluster_connected{instance="a"}=0', 'rowtap_cluster_connected{instance="b"}=1'],
        'instance="a"',
    ),
    "RowtapNoLeader": (
        2,
        [
            'rowtap_source_leader{source="a",instance="1"}=0',
            'rowtap_source_leader{source="a",instance="2"}=0',
            'rowtap_source_leader{source="b",instance="1"}=0',
            'rowtap_source_leader{source="b",instance="2"}=1',
        ],
        'source="a"',
    ),
}


@pytest.fixture(scope="session")
def promtool():
    """Unpacks it from Debian's package into the cache: installing that would start a system service."""
    found = Path(shutil.which("promtool") or CACHE / "promtool")
    if not found.exists() and shutil.which("apt-get"):
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            subprocess.run(["apt-get", "download", "prometheus"], cwd=scratch, capture_output=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
                Path(scratch, "usr/bin/promtool").rename(found)
    if not found.exists():
        pytest.skip("promtool not found, and apt-get download prometheus failed")

    def run(*arguments):
        outcome = subprocess.run([found, *arguments], capture_output=True, text=True)
        assert outcome.returncode == 0, outcome.stdout + outcome.stderr
        return outcome.stdout

    return run


def series_of(text):
    name, sign, values = re.fullmatch(r"(.*\})([=:])(.*)", text).groups()
    return {"series": name, "values": f"{values}+0x15" if sign == "=" else values}


def test_promtool_accepts_the_rules_and_each_has_a_case(promtool):
    assert f"SUCCESS: {len(CASES)} rules found" in promtool("check", "rules", "--lint-fatal", RULES)
    assert re.findall(r"alert: (\w+)", RULES.read_text()) == list(CASES)


@pytest.mark.parametrize("alert", CASES)
def test_an_alert_fires_on_time_and_for_its_cause_alone(promtool, tmp_path, alert):
    minutes, series, labels = CASES[alert]
    firing = f'count without (alertname, alertstate, severity) (ALERTS{{alertname="{alert}",alertstate="firing"}})'
    checks = [
        {"expr": firing, "eval_time": f"{minutes - 1}m", "exp_samples": []},
        {"expr": firing, "eval_time": f"{minutes}m", "exp_samples": [{"labels": f"{{{labels}}}", "value": 1}]},
    ]
    test = {"interval": "1m", "input_series": list(map(series_of, series)), "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    assert "SUCCESS" in promtool("test", "rules", tmp_path / "test.yml")


@pytest.mark.flavors("mysql-8.4")
def test_a_service_has_every_metric_and_state_that_the_rules_name(nodes):
    nodes.add_pipe("out", "stdout")
    node = nodes.configure(nodes.a).start()
    node.wait_for_lead()
    nodes.insert()
    rules = RULES.read_text()
    wanted = set(re.findall(r"\browtap_\w+", rules))
    for name, states in re.findall(r'(rowtap_\w+)\{state=~?"([^"]+)"', rules):
        wanted |= {(name, state) for state in states.split("|")}
    assert len(wanted) > len(CASES)

    def missing():
        families = text_string_to_metric_families(node.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        return wanted - {key for sample in samples for key in (sample.name, (sample.name, sample.labels.get("state")))}

    node.wait_until(lambda: not missing(), f"these metrics, of which some come late: {missing()}")

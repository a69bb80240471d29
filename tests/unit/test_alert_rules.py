"""The chart's alert rules and the dashboard's sums, over days of samples, through promtool."""

import json
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from testbed.operators import CHART
from testbed.programs import program

IT = 'resource_namespace="team",resource_kind="FairAutoMLSchedule",resource_name="loans"'
READY = 'fairautoml_operator_ready{operator_namespace="system"}'
UP = {READY: "1x200"}


def spend(activity, instance="a"):
    return f'fairautoml_spend_seconds_total{{{IT},activity="{activity}",instance="{instance}"}}'


CAUSES = {
    "RetrainingStale": {f"fairautoml_retraining_due_timestamp_seconds{{{IT}}}": "-30000"},
    "AuditFailed": {f'fairautoml_jobs{{{IT},phase="Failed",reason="NoFairModel"}}': "1"},
    "RunFailed": {f'fairautoml_jobs{{{IT},phase="Failed",reason="DeadlineExceeded"}}': "1"},
    "ModelInUseFails": {f'fairautoml_holder_passes{{{IT},alias="champion",version="1",replaced="false"}}': "0"},
    "MitigationMostlyWasted": {spend("wasted_mitigation"): "900", spend("effective_mitigation"): "9"},
    "CannotStart": {f'fairautoml_cannot_start{{{IT},reason="Unschedulable"}}': "1"},
    "DataStopped": {f"fairautoml_data_unchanged_seconds{{{IT}}}": "4000000"},
    "Breached": {f"fairautoml_release_breached{{{IT}}}": "1"},
    "TrafficStopped": {f"fairautoml_release_traffic_stopped{{{IT}}}": "1"},
    "TrafficNotCovered": {f"fairautoml_release_uncovered{{{IT}}}": "0.4"},
    "ReleaseFailed": {f'fairautoml_releases{{{IT},phase="Failed",reason="AliasMoved"}}': "1"},
    "ReleaseStale": {f"fairautoml_release_pass_due_timestamp_seconds{{{IT}}}": "-30000"},
}


@pytest.fixture(scope="module")
def rules():
    values = "--set=image.repository=r,crds.install=false,metrics.rules.enabled=true"
    command = [program("helm"), "template", CHART, "--namespace=system", values, "--show-only=templates/alerts.yaml"]
    return YAML(typ="safe").load(subprocess.check_output(command))["spec"]


@pytest.fixture
def promtool(rules, tmp_path):
    """A sample a minute. Each check is a minute, a query, and its values by their labels."""
    if not shutil.which("promtool"):
        pytest.skip("these tests need promtool, which is in Debian's prometheus package")

    def promtool(series, *checks):
        test = {
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "eval_time": f"{minute}m",
                    "expr": query,
                    "exp_samples": [{"labels": k, "value": v} for k, v in found.items()],
                }
                for minute, query, found in checks
            ],
        }
        (tmp_path / "rules.yml").write_text(json.dumps(rules))
        (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
        result = subprocess.run(["promtool", "test", "rules", "test.yml"], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return promtool


def firing(minute, **namespaces):
    found = {f'{{alertname="FairAutoML{name}",namespace="{namespace}"}}': 1 for name, namespace in namespaces.items()}
    return minute, 'count by (alertname, namespace) (ALERTS{alertstate="firing"})', found


def test_every_rule_has_a_cause_here(rules):
    assert {rule["alert"] for rule in rules["groups"][0]["rules"]} == {
        f"FairAutoML{each}" for each in (*CAUSES, "OperatorDown")
    }


@pytest.mark.parametrize("alert", CAUSES)
def test_an_alert_goes_to_its_namespace_outlives_the_operator_and_ends_with_its_cause(promtool, alert):
    series = {name: f"{value}x30 stale" for name, value in CAUSES[alert].items()} | {READY: "1x30 stale _x60 1x30"}
    promtool(series, firing(25, **{alert: "team"}), firing(85, **{alert: "team"}, OperatorDown="system"), firing(100))


def test_a_restart_a_short_wait_and_monthly_data_raise_nothing(promtool):
    series = {
        READY: "1x10 stale _ 1x30",
        f'fairautoml_cannot_start{{{IT},reason="Starting"}}': "1x14 stale",
        f"fairautoml_data_unchanged_seconds{{{IT}}}": f"{31 * 86400}x40",
    }
    promtool(series, *map(firing, range(40)))


def test_an_operator_that_cannot_reach_the_api_server_is_down(promtool):
    promtool({READY: "0x10"}, firing(6, OperatorDown="system"))


def test_the_dashboards_spend_adds_up_to_the_counters(promtool):
    panels = json.loads((CHART / "files/dashboard.json").read_bytes())["panels"]
    (query,) = (panel["targets"][0]["expr"] for panel in panels if panel["type"] == "piechart")
    query = query.replace("$namespace", ".+").replace("$name", ".+").replace("$__range", "1h")
    series = {
        spend("search"): "_x10 5 100 stale",
        spend("search", "restarted"): "_x20 222x70 230x30",
        spend("wasted_mitigation"): "_x30 7x90",  # a short job, which is over by its first scrape
    }
    whole = {'{activity="search"}': 222, '{activity="wasted_mitigation"}': 7}
    promtool(
        UP | series, (60, query, whole), (110, query, {'{activity="search"}': 8, '{activity="wasted_mitigation"}': 0})
    )

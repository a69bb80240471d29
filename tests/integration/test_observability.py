"""A real Prometheus scrapes the operator, with the chart's alert rules, and is asked what the dashboard asks."""

import json
import re

import pytest
from ruamel.yaml import YAML

from fairautoml_api.status import Outcome, Reason, Spend
from testbed.manifests import release, schedule
from testbed.operators import CHART, Team, passed, registered, running_operator
from testbed.servers import eventually, prometheus_server

NAMESPACE = "observed"
VARIABLES = {"$namespace": NAMESPACE, "$name": ".+", "$__range": "1h", "$__rate_interval": "1m"}


@pytest.fixture(scope="module")
def chart(cluster):
    values = [f"metrics.{part}.enabled=true" for part in ("serviceMonitor", "rules", "dashboard")]
    values += ["image.repository=r", "crds.install=false", "metrics.rules.staleAfterSeconds=0"]
    rendered = cluster.helm("template", "fairautoml", CHART, "--namespace=system", "--set", ",".join(values))
    return {document["kind"]: document for document in YAML(typ="safe").load_all(rendered)}


@pytest.fixture(scope="module")
def query(cluster, chart, tmp_path_factory):
    team, folder = Team(cluster, NAMESPACE), tmp_path_factory.mktemp("prometheus")
    wasteful = registered()
    wasteful.spend = Spend(search_seconds=100, effective_mitigation_seconds=10, wasted_mitigation_seconds=900)
    outcomes = {
        "wasteful": wasteful,
        "unfair": Outcome.ended(Reason.AUDIT_FAILED, "It failed."),
        "misspelt": Outcome.ended(Reason.COLUMN_NOT_FOUND, "It failed."),
    }
    rules = chart["PrometheusRule"]["spec"]
    with running_operator(cluster, folder) as operator, prometheus_server(folder, operator.address, rules) as query:
        for name in outcomes:
            team.apply(name=name)
        for name in ("behind", "punctual"):
            team.apply(schedule(name, schedule="@yearly"))
            team.status_once("Scheduled", f"fairschedule/{name}")
        team.patch_status("fairschedule/behind", {"lastSuccessfulTime": "2020-06-01T00:00:00Z"})
        eventually(lambda: len(query(f'fairautoml_jobs{{resource_namespace="{NAMESPACE}"}}')) == len(outcomes))
        team.apply(release("slipped", monitor={"schedule": "@yearly", "retrain": "punctual"}))
        outcomes["slipped"] = passed(Reason.BREACHED)
        for job in eventually(lambda: len(jobs := team.jobs()) == len(outcomes) and jobs):
            team.complete(job, outcomes[job["metadata"]["ownerReferences"][0]["name"]])
        eventually(lambda: "has started" in str(team.resource("fairrelease/slipped")["status"].get("retraining")))
        yield query


def test_each_alert_fires_for_its_resource_alone(query):
    expected = {
        ("FairAutoMLRetrainingStale", "behind"),
        ("FairAutoMLAuditFailed", "unfair"),
        ("FairAutoMLModelInUseFails", "wasteful"),
        ("FairAutoMLMitigationMostlyWasted", "wasteful"),
        ("FairAutoMLRunFailed", "misspelt"),
        ("FairAutoMLBreached", "slipped"),
    }

    def firing():
        return [a for a in query.alerts() if (a["state"], a["labels"]["namespace"]) == ("firing", NAMESPACE)]

    eventually(lambda: {(a["labels"]["alertname"], a["labels"]["resource_name"]) for a in firing()} == expected)
    for alert in firing():
        assert f"{NAMESPACE}/{alert['labels']['resource_name']}" in alert["annotations"]["summary"]
    assert query('fairautoml_operator_ready{operator_namespace="system"} == 1')


def test_every_query_of_the_dashboard_has_an_answer(query, chart):
    dashboard = json.loads(chart["ConfigMap"]["data"]["fairautoml.json"])

    def answer(expression):
        return eventually(lambda: query(re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], expression)), seconds=20)

    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            labels = answer(target["expr"])[0]["metric"]
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= labels.keys()
    for variable in dashboard["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        assert label in answer(series)[0]["metric"]


def test_the_service_monitor_selects_the_operators_service_and_port(chart):
    monitor, service = chart["ServiceMonitor"]["spec"], chart["Service"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert [endpoint["port"] for endpoint in monitor["endpoints"]] == [
        port["name"] for port in service["spec"]["ports"]
    ]

"""The operator as a process, with the chart's service account, against a real API server.

No pod runs here, so the tests write what the kubelet and the Job controller would. tests/e2e has the real ones.
"""

import json
from contextlib import contextmanager

import pytest
import requests

from fairautoml_api.status import ConstraintResult, Holder, ModelRef, Outcome, Reason, Spend, Trials
from servers import BIN, answers, eventually, free_port, prometheus_server, running
from tables import manifest

ACCOUNT = "system:serviceaccount:system:fairautoml"


@pytest.fixture
def operator(cluster, tmp_path):
    @contextmanager
    def operator():
        (variable,) = cluster.get("deployment/fairautoml", "-n", "system")["spec"]["template"]["spec"]["containers"][0][
            "env"
        ]
        settings = json.loads(variable["value"]) | {"metricsHost": "127.0.0.1", "metricsPort": free_port()}
        token = cluster.kubectl("create", "token", "fairautoml", "-n", "system").strip()
        environment = {
            variable["name"]: json.dumps(settings),
            "KUBECONFIG": cluster.kubeconfig_with(token, tmp_path / "config"),
        }
        address, log = f"127.0.0.1:{settings['metricsPort']}", tmp_path / "operator.log"
        with running([BIN / "fairautoml-operator"], log, lambda: answers(f"http://{address}/healthz"), **environment):
            yield address
        assert "Traceback" not in log.read_text()
        assert "forbidden" not in log.read_text().lower()

    return operator


class Team:
    def __init__(self, cluster, namespace):
        self.cluster, self.scope = cluster, ("-n", namespace)
        cluster.kubectl("create", "namespace", namespace)
        cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        cluster.kubectl("create", "serviceaccount", "default", *self.scope)

    def apply(self, **changes):
        self.cluster.kubectl("apply", *self.scope, "-f", "-", stdin=manifest(**changes))

    def resource(self):
        return self.cluster.get("fairjob/loans", *self.scope)

    def status_once(self, reason):
        eventually(lambda: self.resource().get("status", {}).get("reason") == reason)
        return self.resource()["status"]

    def jobs(self):
        return self.cluster.get("jobs", *self.scope)["items"]

    def complete(self, job, outcome):
        name, template, at = job["metadata"]["name"], job["spec"]["template"], "2030-01-01T00:00:00Z"
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"]}
        template["metadata"] |= {"name": name, "ownerReferences": [owner]}
        self.cluster.kubectl("create", *self.scope, "-f", "-", stdin={"apiVersion": "v1", "kind": "Pod"} | template)
        state = {"terminated": {"exitCode": 0, "message": outcome.termination_message()}}
        conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
        for kind, status in {
            "pod": {"phase": "Succeeded", "containerStatuses": [{"name": "trainer", "state": state}]},
            "job": {"succeeded": 1, "startTime": at, "completionTime": at, "conditions": conditions},
        }.items():
            patch = json.dumps({"status": status})
            self.cluster.kubectl("patch", kind, name, *self.scope, "--subresource=status", "--type=merge", "-p", patch)


def registered():
    outcome = Outcome.ended(Reason.REGISTERED, "Version 3 is now @candidate.")
    outcome.verdict, outcome.loss, outcome.model = "Passed", 0.15, ModelRef(uri="models:/m-1", name="m", version="3")
    outcome.constraints = [
        ConstraintResult(name="gap", value=0.04, lower=0, upper=0.06, max_difference=0.05, verdict="Passed")
    ]
    outcome.holders = [Holder(alias="champion", version="1", loss=0.2, verdict="Failed", passes=False)]
    outcome.trials = Trials(search=41, mitigation=12)
    outcome.spend = Spend(search_seconds=38.5, effective_mitigation_seconds=9, wasted_mitigation_seconds=12.5)
    return outcome


def test_an_outcome_reaches_status_columns_and_prometheus_once_across_restarts(cluster, operator, tmp_path):
    team = Team(cluster, "restarts")
    with operator() as address:
        team.apply()
        (job,) = eventually(team.jobs)
        eventually(lambda: 'resource_namespace="restarts"} 0.0' in requests.get(f"http://{address}/metrics").text)
    team.complete(job, registered())
    with operator():
        assert registered().to_json_dict().items() <= team.status_once("Registered").items()
    settled = team.resource()
    with operator() as address, prometheus_server(tmp_path, address) as query:

        def values(expression):
            return [
                float(series["value"][1])
                for series in query(expression.replace("{", '{resource_namespace="restarts",'))
            ]

        assert eventually(lambda: values('fairautoml_spend_seconds_total{activity="wasted_mitigation"}')) == [12.5]
        assert values("sum(fairautoml_trials_total{})") == [53]
        assert values("fairautoml_fair_loss{}") == [0.15]
        assert values('fairautoml_holder_passes{alias="champion", version="1", replaced="false"}') == [0]
        assert values('fairautoml_constraint_limit{constraint="gap"} - fairautoml_constraint_value{}') == [
            pytest.approx(0.01)
        ]
        assert values('fairautoml_jobs{phase="Succeeded", reason="Registered"}') == [1]
        assert team.resource() == settled
        assert "finalizers" not in settled["metadata"]
        row = cluster.kubectl("get", "fairjob", *team.scope, "--no-headers").split()
        assert row[:6] == ["loans", "Succeeded", "Registered", "Passed", "3", "0.15"]
        assert {event["reason"] for event in cluster.get("events", *team.scope)["items"]} == {"Starting", "Registered"}
        cluster.kubectl("delete", "fairjob/loans", *team.scope)
        eventually(lambda: not values("fairautoml_jobs{}"))


def test_an_edit_replaces_the_job_and_a_deleted_job_comes_back(cluster, operator):
    team = Team(cluster, "edits")

    def only_job_other_than(job):
        jobs = team.jobs()
        return len(jobs) == 1 and jobs[0]["metadata"]["uid"] != job["metadata"]["uid"] and jobs[0]

    with operator():
        team.apply()
        (first,) = eventually(team.jobs)
        team.apply(rerunToken=2)
        second = eventually(lambda: only_job_other_than(first))
        cluster.kubectl("delete", "job", second["metadata"]["name"], *team.scope)
        assert eventually(lambda: only_job_other_than(second))["metadata"]["name"] == second["metadata"]["name"]


def test_a_job_that_the_api_server_refuses_shows_in_status_until_the_spec_is_mended(cluster, operator):
    team = Team(cluster, "refusals")
    with operator():
        team.apply(pod={"resources": {"requests": {"cpu": 4}, "limits": {"cpu": 1}}})
        assert "cpu limit" in team.status_once("JobRefused")["message"]
        team.apply()
        assert team.status_once("Starting")["attempt"]["jobName"] == eventually(team.jobs)[0]["metadata"]["name"]


@pytest.mark.parametrize("action", ["get secrets", "create pods", "patch fairautomljobs", "delete fairautomljobs"])
def test_the_operator_may_not(cluster, action):
    assert cluster.attempt("auth", "can-i", *action.split(), "--as", ACCOUNT).stdout.strip() == "no"

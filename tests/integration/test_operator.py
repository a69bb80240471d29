"""The operator as a process, with the chart's service account, against a real API server."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from fairautoml_api.status import Outcome, Reason
from specs import FULL_POD, SCHEDULING
from testbed.manifests import manifest, schedule
from testbed.operators import Team, registered, running_operator
from testbed.servers import eventually, free_port, prometheus_server

ACCOUNT = "system:serviceaccount:system:fairautoml"


@pytest.fixture
def operator(cluster, tmp_path):
    @contextmanager
    def operator():
        with running_operator(cluster, tmp_path) as running:
            yield running
        assert "forbidden" not in running.log.read_text().lower()

    return operator


def test_an_outcome_reaches_status_columns_and_prometheus_once_across_restarts(cluster, operator, tmp_path):
    team = Team(cluster, "restarts")
    with operator() as running:
        team.apply()
        (job,) = eventually(team.jobs)
        eventually(lambda: 'resource_namespace="restarts"} 0.0' in running.get("/metrics").text)
    team.complete(job, registered())
    with operator():
        assert registered().to_json_dict().items() <= team.status_once("Registered").items()
    settled = team.resource()
    with operator() as running, prometheus_server(tmp_path, running.address) as query:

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
        assert "unchanged" in team.apply()
        assert team.resource() == settled
        assert "finalizers" not in settled["metadata"]
        row = cluster.kubectl("get", "fairjob", *team.scope, "--no-headers").split()
        assert row[:-1] == ["loans", "Succeeded", "Registered", "Passed", "3", "0.15", "0.04", "<=0.05", "Fails"]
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
        team.apply(pod={"tolerations": [{"operater": "Exists"}]})
        eventually(lambda: "operater" in team.status_once("JobRefused")["message"])
        team.apply()
        assert team.status_once("Starting")["attempt"]["jobName"] == eventually(team.jobs)[0]["metadata"]["name"]


def test_a_webhook_that_is_down_shows_in_the_status_of_a_job_and_of_a_schedule(cluster, operator):
    team = Team(cluster, "webhook")
    webhook = {
        "name": "policy.fairautoml.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "webhook"}},
        "objectSelector": {"matchExpressions": [{"key": "fairautoml.dev/owner-uid", "operator": "Exists"}]},
        "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["*"]}],
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}"},
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    cluster.kubectl("create", "-f", "-", stdin=kind | {"metadata": {"name": "down"}, "webhooks": [webhook]})
    with operator():
        team.apply()
        team.apply(schedule("yearly", schedule="@yearly"))
        cluster.kubectl("annotate", "fairschedule/yearly", "fairautoml.dev/run-now=1", *team.scope)
        for name in ("fairjob/loans", "fairschedule/yearly"):
            assert 'failed calling webhook "policy.fairautoml.test"' in team.status_once("JobRefused", name)["message"]
    cluster.kubectl("delete", "validatingwebhookconfiguration/down")
    with operator():
        eventually(lambda: len(team.jobs()) == 2)
        assert team.status_once("Scheduled", "fairschedule/yearly")["lastRunNow"] == "1"


def test_helm_waits_for_a_job_until_it_is_ready_and_fails_if_it_is_not(cluster, operator, tmp_path):
    team, chart = Team(cluster, "helm-wait"), tmp_path / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "model", "version": "1.0.0"}))

    def install(name, outcome, timeout):
        (chart / "templates/job.yaml").write_text(json.dumps(manifest(name)))
        with ThreadPoolExecutor() as threads:
            helm = threads.submit(cluster.helm, "install", name, chart, *team.scope, "--wait", f"--timeout={timeout}")
            (job,) = eventually(lambda: [job for job in team.jobs() if job["metadata"]["name"].startswith(name)])
            with pytest.raises(TimeoutError):
                helm.result(1)
            team.complete(job, outcome)
            return helm.result()

    with operator():
        assert "deployed" in install("fair", registered(), "1m")
        with pytest.raises(AssertionError, match="unfair"):
            install("unfair", Outcome.ended(Reason.AUDIT_FAILED, "It failed."), "5s")


def test_a_new_resource_is_not_current_for_kstatus_before_the_operator_has_seen_it(cluster):
    for document in (manifest(), schedule()):
        created = json.loads(cluster.kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", stdin=document))
        assert created["status"]["observedGeneration"] != created["metadata"]["generation"]


def test_every_pod_field_reaches_a_job_that_meets_the_restricted_level(cluster, operator):
    team = Team(cluster, "pod-fields")
    with operator():
        team.apply(pod=FULL_POD)
        (job,) = eventually(team.jobs)
    template = job["spec"]["template"]
    pod, (container,) = template["spec"], template["spec"]["containers"]
    assert SCHEDULING.items() <= pod.items()
    assert (FULL_POD["volumes"][0], FULL_POD["env"][0]) == (pod["volumes"][-1], container["env"][0])
    assert FULL_POD["volumeMounts"][0] in container["volumeMounts"]
    assert ("company-ca" in json.dumps(pod["volumes"]), pod["securityContext"]["fsGroup"]) == (True, 2000)
    for name in ("priorityClassName", "runtimeClassName", "serviceAccountName"):  # this cluster has none of them
        del pod[name]
    del pod["serviceAccount"]
    template["metadata"]["name"] = "checked"
    cluster.kubectl(
        "create", "--dry-run=server", *team.scope, "-f", "-", stdin={"apiVersion": "v1", "kind": "Pod"} | template
    )


@pytest.mark.parametrize(
    "action",
    ["get secrets", "create pods", "patch fairautomljobs", "update fairautomlschedules", "delete fairautomlschedules"],
)
def test_the_operator_may_not(cluster, action):
    assert cluster.attempt("auth", "can-i", *action.split(), "--as", ACCOUNT).stdout.strip() == "no"

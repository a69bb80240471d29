"""What clusters do to pods, to the operator and to themselves. Each ends with one version, and nothing lost."""

import json
import os
import subprocess
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tenants import LONG
from testbed.servers import eventually


def evict(tenant, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    tenant.kubectl(
        "create", "--raw", f"/api/v1/namespaces/{tenant.namespace}/pods/{pod}/eviction", "-f", "-", stdin=eviction
    )
    tenant.kubectl("wait", "pod", pod, "--for=delete", "--timeout=90s")


def test_more_disruptions_than_retries_cost_neither_the_job_nor_its_budget(tenant):
    tenant.apply("evicted", search=LONG)
    tenant.searching("evicted", 3)
    evict(tenant, tenant.running_pod("evicted"))
    tenant.searching("evicted", 6)
    tenant.kubectl("delete", "pod", tenant.running_pod("evicted"))
    tenant.searching("evicted", 9)
    tenant.kubectl("delete", "pod", tenant.running_pod("evicted"), "--force", "--grace-period=0")
    status = tenant.assert_one_version("evicted")
    assert (status["attempt"]["failures"], tenant.runs("evicted")) == (0, ["KILLED"] * 3 + ["FINISHED"])
    assert 10 < sum(status["spend"].values()) < 18
    assert status["spend"] == status["totalSpend"]
    assert "Disrupted" in tenant.story("evicted")


def test_the_operator_is_killed_while_a_job_starts_runs_and_ends_and_no_counter_goes_back(tenant, operator):
    name, seen = "unattended", []
    tenant.apply(name, search=LONG | {"budget": "30s"})
    operator.kill()

    def has_spent(seconds):
        seen.extend(filter(None, [operator.spend(name)]))
        return seen and sum(seen[-1]) > seconds

    eventually(lambda: has_spent(1), 120)
    operator.kill()
    before = sum(seen[-1])
    eventually(lambda: has_spent(before + 2), 120)
    assert tenant.status(name)["phase"] == "Running"
    operator.scale(0)
    eventually(lambda: "Registering" in tenant.kubectl("logs", tenant.running_pod(name)), 120)
    operator.scale(1)
    status = tenant.assert_one_version(name)
    eventually(lambda: has_spent(sum(status["spend"].values()) - 0.01))
    assert (status["attempt"]["number"], sum(seen[-1])) == (1, pytest.approx(sum(status["spend"].values())))
    assert all(a <= b for earlier, later in pairwise(seen) for a, b in zip(earlier, later, strict=True))


def test_while_the_operator_is_down_a_finished_pod_and_a_namespace_are_deleted(tenant, new_tenant, operator, cluster):
    leaving = new_tenant("-leaving")
    leaving.apply("left", search=LONG | {"budget": "10m"})
    leaving.searching("left")
    tenant.apply("unseen", search=LONG | {"budget": "5s"})
    job = tenant.once("unseen", "Training")["attempt"]["jobName"]
    operator.scale(0)
    cluster.kubectl("delete", "namespace", leaving.namespace, "--timeout=3m")

    def ends_with_a_permit():
        permit = f"fairautoml.dev/permit={datetime.now(UTC).isoformat()}"
        tenant.kubectl("annotate", "pod", "-l", f"job-name={job}", "--overwrite", permit)
        return tenant.get("job", job)["status"].get("succeeded")

    eventually(ends_with_a_permit, 180)
    tenant.kubectl("delete", "pod", "-l", f"job-name={job}")
    operator.scale(1)
    assert sum(tenant.assert_one_version("unseen")["totalSpend"].values()) > 4
    assert (tenant.runs("unseen"), "RunAgain" in tenant.story("unseen")) == (["FINISHED"], True)
    assert leaving.runs("left") == ["KILLED"]
    assert leaving.namespace not in eventually(operator.metrics)


def test_a_resource_that_is_deleted_mid_run_stops_and_goes_on_when_it_is_applied_again(tenant, operator):
    tenant.apply("deleted", search=LONG)
    tenant.searching("deleted", 6)
    pod = tenant.running_pod("deleted")
    tenant.kubectl("delete", "fairjob/deleted")
    tenant.kubectl("wait", "pod", pod, "--for=delete", "--timeout=50s")
    assert (tenant.runs("deleted"), operator.spend("deleted")) == (["KILLED"], None)
    tenant.apply("deleted", search=LONG)
    assert sum(tenant.assert_one_version("deleted")["spend"].values()) < 10
    tenant.kubectl("delete", "fairjob/deleted")
    tenant.apply("deleted", search=LONG)
    assert not any(tenant.assert_one_version("deleted", "Unchanged")["totalSpend"].values())


def test_two_resources_with_the_same_inputs_and_model_at_once(tenant):
    for name in ("twin-a", "twin-b"):
        tenant.apply(name, registry={"modelName": f"{tenant.namespace}.twins"})
    statuses = [tenant.once(name, lambda status: status.get("phase") == "Succeeded") for name in ("twin-a", "twin-b")]
    assert sorted(status["reason"] for status in statuses) == ["Registered", "Unchanged"]
    assert (statuses[0]["model"], tenant.versions("twins")) == (statuses[1]["model"], ([1], 1))


def test_mlflow_and_then_s3_are_down_when_the_job_starts(cluster, tenant):
    def route(service, port):
        patch = [{"op": "replace", "path": "/spec/ports/0/targetPort", "value": port}]
        cluster.kubectl("patch", "service", service, "-n", "storage", "--type=json", "-p", json.dumps(patch))

    try:
        route("mlflow", 1)
        route("minio", 1)
        tenant.apply("outage")
        tenant.once("outage", lambda status: status.get("message", "").startswith("RegistryUnavailable"))
        route("mlflow", 5000)
        tenant.once("outage", lambda status: status.get("message", "").startswith("StorageUnavailable"))
    finally:
        route("mlflow", 5000)
        route("minio", 9000)
    tenant.assert_one_version("outage")


def test_the_api_server_restarts_mid_run(cluster, tenant):
    def started():
        metrics = cluster.attempt("get", "--raw=/metrics").stdout.splitlines()
        return next((line for line in metrics if line.startswith("process_start_time_seconds")), None)

    tenant.apply("restarted", search=LONG)
    tenant.searching("restarted")
    before = started()
    subprocess.run(os.environ["E2E_KILL_API_SERVER"], shell=True, check=True)
    eventually(lambda: started() not in (None, before) and cluster.attempt("get", "--raw=/readyz").returncode == 0, 120)
    assert tenant.assert_one_version("restarted")["attempt"]["number"] == 1
    tenant.apply("afterwards", suspend=True)
    tenant.once("afterwards", "Suspended")

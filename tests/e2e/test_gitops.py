"""Edits, reverts, suspension and schedules, with real pods."""

import json

import pytest

from tables import loans
from tenants import LONG, quick
from testbed.manifests import schedule
from testbed.servers import eventually

SCHEDULE = "fairschedule/minutely"


@pytest.fixture(scope="module", autouse=True)
def _schedule(tenant, s3):
    """It runs beside the other tests, so that they fill its minutes."""
    s3().put_object(Bucket="census", Key="growing.csv", Body=loans().to_csv(index=False).encode())
    job = quick(data={"uri": "s3://census/growing.csv"})
    document = schedule("minutely", job, schedule="* * * * *", concurrencyPolicy="Forbid", successfulJobsHistoryLimit=1)
    tenant.kubectl("apply", "-f", "-", stdin=document)
    tenant.kubectl("wait", SCHEDULE, "--for=condition=Ready")
    yield
    tenant.kubectl("delete", SCHEDULE)


def test_an_edit_ends_the_old_run_and_a_revert_brings_its_model_back_without_training(tenant):
    tenant.apply("edited", search=LONG | {"budget": "10m"})
    tenant.searching("edited")
    tenant.apply("edited")
    tenant.kubectl("wait", "fairjob/edited", "--for=condition=Ready", "--timeout=3m")
    assert tenant.runs("edited") == ["KILLED", "FINISHED"]
    tenant.apply("edited", search={"seed": 1})
    tenant.kubectl("wait", "fairjob/edited", "--for=condition=Ready", "--timeout=3m")
    assert tenant.versions("edited") == ([1, 2], 2)
    spent = tenant.status("edited")["totalSpend"]

    tenant.apply("edited", pod={"ttlSecondsAfterFinished": 0})
    status = tenant.once("edited", "Unchanged")
    assert (tenant.versions("edited"), status["totalSpend"]) == (([1, 2], 1), spent)
    eventually(lambda: not tenant.pods("edited"))
    assert tenant.status("edited")["attempt"] == status["attempt"]
    run = ["Starting", "Training"]
    assert tenant.story("edited") == [*run, "Superseded", *run, "Registered", *run, "Registered", *run, "Unchanged"]
    assert len(json.dumps(status)) < 3000


def test_waiting_for_kueue_or_while_suspended_spends_no_budget(tenant):
    """Kueue is not installed, so the test admits and preempts the Job as Kueue does: through its `suspend`."""
    name, settings = "waiting", {"search": LONG, "labels": {"kueue.x-k8s.io/queue-name": "nightly"}}

    def admit(is_admitted):
        job = tenant.status(name)["attempt"]["jobName"]
        tenant.kubectl("patch", "job", job, "-p", json.dumps({"spec": {"suspend": not is_admitted}}))

    def waits(reason):
        tenant.once(name, reason)
        eventually(lambda: not tenant.pods(name))

    tenant.apply(name, **settings)
    waits("Queued")
    admit(True)
    tenant.searching(name, 3)
    admit(False)
    waits("Queued")
    admit(True)
    tenant.searching(name, 7)
    tenant.apply(name, suspend=True, **settings)
    waits("Suspended")
    tenant.apply(name, **settings)
    waits("Queued")
    admit(True)
    status = tenant.assert_one_version(name)
    assert (status["attempt"]["failures"], tenant.runs(name)) == (0, ["KILLED", "KILLED", "FINISHED"])
    assert 10 < sum(status["spend"].values()) < 18


def test_new_data_and_then_an_edit_of_the_owner_or_the_alias_trains_nothing(tenant, s3, registry):
    def apply(**changes):
        tenant.apply("pinned", data={"uri": "s3://census/pinned/"}, **changes)
        tenant.kubectl("wait", "fairjob/pinned", "--for=condition=Ready", "--timeout=3m")
        return tenant.status("pinned")

    s3().put_object(Bucket="census", Key="pinned/0.parquet", Body=loans().to_parquet())
    apply()
    s3().put_object(Bucket="census", Key="pinned/1.parquet", Body=loans(seed=1).to_parquet())
    status = apply(governance={"owner": "credit risk"}, registry={"alias": "champion"})
    assert (status["reason"], status["champion"], tenant.versions("pinned")) == ("Unchanged", "Passes", ([1], 1))
    assert registry().get_model_version_by_alias(status["model"]["name"], "champion").version == "1"


def test_a_schedule_trains_only_on_new_data_and_its_counters_add_up(tenant, s3, operator):
    def last_run(reason):
        return tenant.once(
            SCHEDULE, lambda status: status.get("lastRun", {}).get("outcome", {}).get("reason") == reason
        )

    before = last_run("Unchanged")
    assert (tenant.versions("minutely"), sum(before["totalTrials"].values())) == (([1], 1), 1)
    s3().put_object(Bucket="census", Key="growing.csv", Body=loans(seed=1).to_csv(index=False).encode())
    after = last_run("Registered")
    assert (tenant.versions("minutely"), sum(after["totalTrials"].values())) == (([1, 2], 2), 2)
    spent = sum(before["totalSpend"].values()) + sum(after["lastRun"]["outcome"]["spend"].values())
    assert sum(operator.spend("minutely")) == pytest.approx(spent)
    assert 'resource_name="minutely-' not in operator.metrics()
    eventually(lambda: before["lastRun"]["jobName"] not in tenant.kubectl("get", "fairjob,jobs,pods"))


def test_a_run_that_is_asked_for_leaves_the_alias_where_a_person_put_it(tenant, registry):
    tenant.kubectl("patch", SCHEDULE, "--type=merge", "-p", json.dumps({"spec": {"suspend": True}}))
    before = tenant.once(SCHEDULE, lambda status: status["reason"] == "Suspended" and "active" not in status)["lastRun"]
    registry().delete_registered_model_alias(before["outcome"]["model"]["name"], "candidate")
    tenant.kubectl("annotate", SCHEDULE, "fairautoml.dev/run-now=1")
    outcome = tenant.once(SCHEDULE, lambda status: status["lastRun"] != before)["lastRun"]["outcome"]
    assert (outcome["reason"], outcome["model"]["holdsAlias"]) == ("Unchanged", False)
    assert outcome["model"]["trackingUri"] == "http://mlflow.storage:5000"
    assert not registry().get_registered_model(outcome["model"]["name"]).aliases

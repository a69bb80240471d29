import json
from datetime import UTC, datetime, timedelta

import pytest

from fairautoml_api.status import Outcome, Reason, Spend, Trials
from fairautoml_operator.plan import Observed, plan
from fairautoml_operator.settings import Settings
from tables import manifest

SETTINGS = Settings(image="trainer:1", trackingUri="http://mlflow:5000")


class World:
    """One resource, with the operator's plans carried out on plain dictionaries."""

    def __init__(self, settings=SETTINGS, **changes):
        self.resource = manifest(**changes)
        self.resource["metadata"] |= {"namespace": "team", "uid": "owner", "generation": 1}
        self.settings, self.jobs, self.pods = settings, [], []
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.reconcile()

    def reconcile(self, after=timedelta(seconds=1)):
        self.now += after
        self.planned = plan(self.resource, Observed(self.jobs, self.pods), self.now, self.settings)
        self.status = self.planned.status
        self.resource["status"] = self.status.to_json_dict()
        self.jobs = [job for job in self.jobs if job["metadata"]["name"] not in self.planned.delete]
        if job := self.planned.create:
            job["metadata"]["uid"] = job["metadata"]["name"]
            self.jobs.append(job)
        return self.planned

    def edit(self, **changes):
        self.resource["spec"] = manifest(**changes)["spec"]
        self.resource["metadata"]["generation"] += 1
        return self.reconcile()

    def add_pod(self, phase, state):
        metadata = {
            "name": "pod",
            "creationTimestamp": self.now.isoformat(),
            "ownerReferences": [self.jobs[-1]["metadata"]],
        }
        status = {"phase": phase, "containerStatuses": [{"name": "trainer", "state": state}]}
        self.pods.append({"metadata": metadata, "status": status})

    def end_job(self, condition):
        self.jobs[-1]["status"] = {"conditions": [{"type": condition, "status": "True"}]}
        return self.reconcile()

    def end_pod(self, reason, seconds):
        outcome = Outcome.ended(reason, "It ended.")
        outcome.spend, outcome.trials = Spend(search_seconds=seconds), Trials(search=3)
        self.add_pod(
            outcome.phase, {"terminated": {"exitCode": reason.exit_code, "message": outcome.termination_message()}}
        )

    def finish(self, reason, seconds=10):
        self.end_pod(reason, seconds)
        return self.end_job("Failed" if reason.exit_code else "Complete")

    @property
    def conditions(self):
        return {condition.type: condition.status for condition in self.status.conditions}


def test_a_new_resource_gets_one_job_and_is_not_ready():
    world = World()
    assert (len(world.jobs), world.status.phase) == (1, "Pending")
    assert world.conditions == {"Ready": "False", "Reconciling": "True"}
    assert world.reconcile().create is None


def test_the_outcome_is_stored_and_counted_once_and_then_nothing_changes():
    world = World()
    stored = world.finish(Reason.REGISTERED).status
    assert (stored.reason, stored.total_spend.search_seconds, world.conditions) == ("Registered", 10, {"Ready": "True"})
    assert world.reconcile().status == stored
    world.jobs, world.pods = [], []
    assert (world.reconcile(after=timedelta(days=9)).status, world.jobs) == (stored, [])


def test_an_edit_that_affects_the_outcome_replaces_the_job_and_the_totals_grow():
    world = World()
    world.finish(Reason.REGISTERED)
    old = world.jobs[0]["metadata"]["name"]
    assert world.edit(rerunToken=2).delete == [old]
    assert (world.status.phase, world.status.observed_generation, world.status.spend) == ("Pending", 2, None)
    world.finish(Reason.REGISTERED, seconds=5)
    assert (world.status.total_spend.search_seconds, world.status.total_trials.search) == (15, 6)


@pytest.mark.parametrize(
    "edit",
    [
        {"pod": {"serviceAccountName": "trainer"}},
        {"search": {"parallelism": 8}},
        {"data": {"s3": {"secretName": "keys"}}},
        {"fairness": {"margin": "Auto"}},
    ],
)
def test_other_edits_retry_only_a_failed_job(edit):
    running, succeeded, failed = World(), World(), World()
    running.add_pod("Running", {"running": {}})
    succeeded.finish(Reason.REGISTERED)
    failed.finish(Reason.INVALID_DATA)
    assert [bool(world.edit(**edit).create) for world in (running, succeeded, failed)] == [False, False, True]


def test_bad_data_is_not_retried_but_refused_credentials_are_after_a_while():
    bad_data, locked_out = World(), World()
    bad_data.finish(Reason.COLUMN_NOT_FOUND)
    assert bad_data.conditions == {"Ready": "False", "Stalled": "True"}
    assert bad_data.reconcile(after=timedelta(days=9)).create is None
    wait = locked_out.finish(Reason.ACCESS_DENIED).recheck_after
    assert locked_out.reconcile(after=wait / 2).create is None
    assert locked_out.reconcile(after=wait / 2).create


def test_a_job_whose_outcome_was_lost_is_run_again():
    world = World()
    assert world.end_job("Complete").create
    assert (len(world.jobs), world.status.phase) == (1, "Pending")


def test_a_trainer_that_died_without_a_word_is_reported_by_cause():
    world = World()
    world.add_pod("Failed", {"terminated": {"exitCode": 137, "reason": "OOMKilled"}})
    assert world.reconcile().status.reason == "Retrying"
    assert world.end_job("Failed").status.reason == "OOMKilled"


def test_a_pod_that_cannot_start_says_why_and_an_edit_replaces_it():
    world = World()
    world.add_pod("Pending", {"waiting": {"reason": "CreateContainerConfigError", "message": "no such secret"}})
    assert world.reconcile().status.message == "no such secret"
    assert world.edit(data={"s3": {"secretName": "keys"}}).create


def test_an_edit_replaces_a_job_that_never_got_a_pod():
    world = World(pod={"serviceAccountName": "typo"})
    assert (
        world.edit(pod={"serviceAccountName": "right"}).create["spec"]["template"]["spec"]["serviceAccountName"]
        == "right"
    )


def test_a_second_pod_that_cannot_start_is_not_hidden_behind_the_first_ones_failure():
    world = World()
    world.add_pod("Failed", {"terminated": {"exitCode": 137, "reason": "OOMKilled"}})
    world.add_pod("Pending", {"waiting": {"reason": "ImagePullBackOff"}})
    assert world.reconcile().status.reason == "ImagePullBackOff"


def test_a_trainer_that_succeeds_without_an_outcome_is_not_run_for_ever():
    world = World()
    world.add_pod("Succeeded", {"terminated": {"exitCode": 0, "reason": "Completed"}})
    assert (world.end_job("Complete").create, world.status.reason) == (None, "TrainerCrashed")


def test_the_spend_of_a_pod_that_failed_after_its_search_is_counted():
    world = World()
    world.end_pod(Reason.REGISTRY_UNAVAILABLE, seconds=60)
    assert world.finish(Reason.REGISTERED, seconds=0).status.total_spend.search_seconds == 60


def test_more_memory_keeps_the_default_cpu_limit_and_a_bare_cpu_request_sets_the_workers():
    defaults = {"requests": {"cpu": 1, "memory": "2Gi"}, "limits": {"cpu": 2, "memory": "4Gi"}}
    settings = Settings(image="trainer:1", trackingUri="http://mlflow", resources=defaults)

    def container(**resources):
        return World(settings, pod={"resources": resources}).jobs[0]["spec"]["template"]["spec"]["containers"][0]

    assert container(limits={"memory": "8Gi"})["resources"] == {
        "requests": {"cpu": 1},
        "limits": {"cpu": 2, "memory": "8Gi"},
    }
    assert container(requests={"cpu": 8})["env"][-1]["valueFrom"] == {"resourceFieldRef": {"resource": "requests.cpu"}}


@pytest.mark.parametrize("registry", [{}, {"trackingUri": "sqlite:///mlflow.db"}])
def test_no_job_starts_without_a_registry_that_outlives_the_pod(registry):
    world = World(Settings(image="trainer:1"), registry=registry)
    assert (world.status.reason, world.jobs) == ("InvalidSpec", [])
    assert "trackingUri" in world.status.message
    assert world.edit(registry={"trackingUri": "https://mlflow"}).create


def test_the_pod_learns_its_image_and_the_git_revision_and_a_new_revision_alone_starts_no_run():
    world, revision = World(), {"fairautoml.dev/git-revision": "ab12cd3"}
    world.resource["metadata"]["annotations"] = revision | {"argocd.argoproj.io/tracking-id": "app"}
    assert world.reconcile().create is None
    template = world.edit(governance={"owner": "retail"}).create["spec"]["template"]
    assert (
        json.loads(template["metadata"]["annotations"]["fairautoml.dev/manifest"])["metadata"]["annotations"]
        == revision
    )
    assert {"name": "FAIRAUTOML_IMAGE", "value": "trainer:1"} in template["spec"]["containers"][0]["env"]


def test_the_pod_gets_the_manifest_the_tenants_secrets_and_no_token():
    (job,) = World(name="a." * 100 + "z", data={"s3": {"secretName": "keys"}}).jobs
    template = job["spec"]["template"]
    given = json.loads(template["metadata"]["annotations"]["fairautoml.dev/manifest"])
    assert given["spec"]["registry"] == {"trackingUri": "http://mlflow:5000"}
    assert template["spec"]["containers"][0]["envFrom"] == [{"secretRef": {"name": "keys"}}]
    assert template["spec"]["automountServiceAccountToken"] is False
    assert len(job["metadata"]["name"]) <= 57

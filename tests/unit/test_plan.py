from datetime import timedelta

import pytest

from fairautoml_api.pod_link import LiveProgress, PodReport
from fairautoml_api.resource_status import ClusterReason
from fairautoml_api.status import Outcome, Reason, Spend, Usage
from fairautoml_operator.runtime.plans import WarningEvent
from fairautoml_operator.settings import Settings
from testbed.operators import registered
from testbed.programs import ROOT
from worlds import RUNNING, World, ended

QUEUE = {"kueue.x-k8s.io/queue-name": "nightly"}
EVICTION = [{"type": "DisruptionTarget", "status": "True"}]
OOM = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}


def test_a_new_resource_gets_one_job_and_is_not_ready():
    world = World()
    assert (len(world.jobs), world.status.phase) == (1, "Pending")
    assert world.conditions == {"Ready": "False", "Reconciling": "True"}
    assert world.reconcile().create is None


def test_the_outcome_is_counted_once_and_the_job_is_cleaned_up_without_a_rerun():
    world = World()
    planned = world.finish(Reason.REGISTERED)
    stored = planned.status
    assert (stored.reason, stored.total_spend.search_seconds, world.conditions) == ("Registered", 10, {"Ready": "True"})
    assert (world.reconcile().status, planned.recheck_after, len(world.jobs)) == (stored, timedelta(hours=1), 1)
    assert world.reconcile(after=timedelta(hours=1)).delete
    world.pods = []
    later = world.reconcile(after=timedelta(days=9))
    assert (later.status, later.recheck_after, world.jobs) == (stored.model_copy(update={"counted": None}), None, [])
    assert world.story == ["Starting", "Registered"]


def test_an_edit_that_affects_the_outcome_replaces_the_job_and_the_totals_grow():
    world = World()
    world.finish(Reason.REGISTERED)
    old = world.jobs[0]
    assert world.edit(rerunToken=2).delete == [old]
    assert (world.status.phase, world.status.observed_generation, world.status.spend) == ("Pending", 2, None)
    world.finish(Reason.REGISTERED, seconds=5)
    assert (world.status.total_spend.search_seconds, world.status.spend.search_seconds) == (15, 5)


def test_a_superseded_pods_last_spend_counts_in_the_total_but_not_for_the_new_run():
    world = World()
    pod = world.add_pod("Running", RUNNING)
    world.edit(rerunToken=2)
    pod["status"]["containerStatuses"][0]["state"] = ended(Reason.INTERRUPTED, 7)
    assert (world.reconcile().status.total_spend.search_seconds, world.status.spend) == (7, None)
    assert world.story == ["Starting", "Superseded", "Starting"]


@pytest.mark.parametrize(
    "edit",
    [
        {"pod": {"serviceAccountName": "trainer", "tolerations": [{"operator": "Exists"}]}},
        {"search": {"parallelism": 8}},
        {"data": {"s3": {"secretName": "keys"}}},
        {"fairness": {"margin": "Auto"}},
    ],
)
def test_other_edits_retry_only_a_failed_job(edit):
    running, succeeded, failed = World(), World(), World()
    running.add_pod("Running", RUNNING)
    succeeded.finish(Reason.REGISTERED)
    failed.finish(Reason.INVALID_DATA)
    assert [bool(world.edit(**edit).create) for world in (running, succeeded, failed)] == [False, False, True]


def test_bad_data_is_not_retried_a_crash_is_twice_and_an_outage_ever_more_slowly():
    bad_data, crashing, locked_out = World(), World(), World()
    for world, reason, jobs in ((bad_data, Reason.COLUMN_NOT_FOUND, 1), (crashing, Reason.INTERNAL_ERROR, 3)):
        world.exhaust_retries(reason)
        assert (world.conditions, world.status.attempt.number) == ({"Ready": "False", "Stalled": "True"}, jobs)
        assert world.reconcile(after=timedelta(days=9)).create is None
    waits = []
    for _ in range(8):
        waits.append(wait := locked_out.finish(Reason.ACCESS_DENIED).recheck_after)
        assert locked_out.reconcile(after=wait / 2).create is None
        assert locked_out.reconcile(after=wait / 2).create
    assert [wait.total_seconds() for wait in waits] == [10, 20, 40, 80, 160, 320, 600, 600]


def test_disruptions_use_no_retries_and_all_pods_work_on_one_request():
    world = World()
    request = world.status.attempt.request
    for _ in range(5):
        world.add_pod("Failed", ended(Reason.INTERRUPTED), conditions=EVICTION)
        assert (world.reconcile().status.reason, world.planned.create) == ("Disrupted", None)
        world.add_pod("Failed", ended(Reason.INTERRUPTED))["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
        assert world.end_job("Failed").create
    assert (world.status.attempt.failures, world.status.attempt.request) == (0, request)
    assert world.finish(Reason.REGISTERED).status.spend.search_seconds == 110


def test_a_pod_on_a_lost_node_is_given_up_after_its_grace_period():
    world = World()
    world.add_pod("Running", RUNNING, conditions=EVICTION)["metadata"]["deletionTimestamp"] = "2030-01-01T00:01:00Z"
    assert (world.reconcile().create, world.status.reason) == (None, "Disrupted")
    assert world.reconcile(after=world.planned.recheck_after).create


def test_outages_use_up_none_of_the_retries_for_a_crash():
    world = World()
    for _ in range(4):
        world.reconcile(after=world.finish(Reason.STORAGE_UNAVAILABLE).recheck_after)
    assert world.finish(Reason.INTERNAL_ERROR).status.reason == "Retrying"


def test_the_spend_of_a_pod_that_was_never_read_is_counted_from_its_successors_outcome():
    world, outcome = World(), Outcome.ended(Reason.REGISTERED, "It ended.")
    world.finish(Reason.STORAGE_UNAVAILABLE, seconds=10)
    world.reconcile(after=world.planned.recheck_after)
    outcome.whole_search = Usage(spend=Spend(search_seconds=3600))
    world.add_pod("Succeeded", {"terminated": {"exitCode": 0, "message": outcome.termination_message()}})
    assert [world.reconcile().status.total_spend.search_seconds for _ in range(2)] == [3600, 3600]


def test_a_chart_that_loses_its_default_registry_undoes_nothing_that_has_run():
    world = World()
    stored = world.finish(Reason.REGISTERED).status
    world.settings = Settings(image="trainer:1")
    assert world.reconcile().status == stored


def test_a_result_stands_even_if_its_pod_was_then_evicted():
    world = World()
    world.add_pod("Failed", ended(Reason.REGISTERED), conditions=EVICTION)
    assert world.reconcile().status.reason == "Registered"


def test_a_job_whose_outcome_was_lost_is_run_again():
    world = World()
    assert world.end_job("Complete").create
    assert (len(world.jobs), world.story) == (1, ["Starting", "RunAgain", "Starting"])


@pytest.mark.parametrize(
    ("state", "status", "reason"),
    [
        (OOM, {}, "OOMKilled"),
        ({"terminated": {"exitCode": 137, "reason": "Error"}}, {}, "TrainerCrashed"),
        ({"terminated": {"exitCode": 0, "reason": "Completed"}}, {}, "TrainerCrashed"),
        (ended(Reason.INTERRUPTED), {"reason": "Evicted", "message": "ephemeral storage"}, "Evicted"),
        ({}, {"reason": "OutOfcpu"}, "PodRefused"),
        ({}, {"initContainerStatuses": [{"name": "vault", "state": OOM}]}, "ContainerNotStarted"),
    ],
)
def test_a_trainer_that_died_without_a_result_is_reported_by_cause(state, status, reason):
    world = World()
    for _ in range(2):
        world.add_pod("Failed", state, **status)
        assert world.reconcile().status.message.startswith(reason)
        world.reconcile(after=world.planned.recheck_after)
    world.add_pod("Failed", state, **status)
    assert (world.reconcile().status.phase, world.status.reason) == ("Failed", reason)


@pytest.mark.parametrize("state", [ended(Reason.REGISTERED), OOM])
def test_a_sidecar_hides_no_ending_and_is_stopped(state):
    world = World()
    world.add_pod("Running", state)["status"]["containerStatuses"].append({"name": "mesh", "state": RUNNING})
    assert (bool(world.reconcile().status.attempt.finished_at), world.jobs) == (True, [])


def test_a_pod_that_cannot_start_says_why_and_an_edit_replaces_it():
    world = World()
    world.add_pod("Pending", {"waiting": {"reason": "CreateContainerConfigError", "message": 'secret "a" not found'}})
    assert (world.reconcile().status.reason, world.status.message) == ("SecretNotFound", 'secret "a" not found')
    assert world.edit(data={"s3": {"secretName": "keys"}}).create


def test_an_edit_replaces_a_job_that_never_got_a_pod():
    world = World(pod={"serviceAccountName": "typo"})
    world.warnings[world.jobs[0]["metadata"]["uid"]] = WarningEvent("", "FailedCreate", "no such service account")
    assert world.reconcile().status.reason == "PodRefused"
    assert world.edit(pod={"serviceAccountName": "right"}).create
    assert world.template["spec"]["serviceAccountName"] == "right"


def test_live_spend_only_grows_and_is_not_added_again_at_the_end():
    world, totals = World(), []
    pod = world.add_pod("Running", RUNNING)
    for seconds in (4, None, 2, 6):  # None: the operator has restarted
        report = PodReport(spend=Spend(search_seconds=seconds or 0), progress=LiveProgress(stage="Searching"))
        world.reports = {pod["metadata"]["uid"]: report} if seconds else {}
        totals.append(world.reconcile().status.total_spend.search_seconds)
        assert world.status.progress.stage == "Searching"
    pod["status"]["containerStatuses"][0]["state"] = ended(Reason.REGISTERED, 9)
    assert [*totals, world.reconcile().status.total_spend.search_seconds] == [4, 4, 4, 6, 9]
    assert world.status.progress is None


def test_suspending_ends_the_pod_and_resuming_goes_on_with_the_same_request():
    world = World()
    world.add_pod("Running", RUNNING)
    request = world.reconcile().status.attempt.request
    world.edit(suspend=True)
    assert (world.reconcile(after=timedelta(days=9)).status.phase, world.jobs) == ("Suspended", [])
    assert world.conditions["Ready"] == "False"
    assert world.edit().create
    assert (world.status.attempt.request, world.status.attempt.failures) == (request, 0)


def test_a_job_that_is_made_suspended_gets_no_job_and_a_finished_one_stays_finished():
    assert (World(suspend=True).status.reason, World(suspend=True).jobs) == ("Suspended", [])
    world = World()
    world.finish(Reason.REGISTERED)
    assert [(world.edit(suspend=value).create, world.status.reason) for value in (True, False)] == [
        (None, "Registered")
    ] * 2


@pytest.mark.parametrize("labelled", [{"labels": QUEUE}, {"pod": {"labels": QUEUE}}])
def test_with_a_queue_label_the_job_starts_suspended_and_is_left_to_kueue(labelled):
    world = World(**labelled)
    (job,) = world.jobs
    assert QUEUE.items() <= job["metadata"]["labels"].items()
    assert not QUEUE.keys() & world.template["metadata"]["labels"].keys()
    assert (world.reconcile().status.phase, world.status.reason) == ("Suspended", "Queued")
    job["spec"]["suspend"] = False
    assert (world.reconcile().status.reason, world.jobs) == ("Starting", [job])


def test_another_queue_replaces_a_waiting_job():
    world = World(labels=QUEUE)
    world.resource["metadata"]["labels"] = {}
    assert world.reconcile().create["spec"]["suspend"] is False


@pytest.mark.parametrize("registry", [{}, {"trackingUri": "sqlite:///mlflow.db"}])
def test_no_job_starts_without_a_registry_that_outlives_the_pod(registry):
    world = World(Settings(image="trainer:1"), registry=registry)
    assert (world.status.reason, world.jobs) == ("InvalidSpec", [])
    assert "trackingUri" in world.status.message
    assert world.edit(registry={"trackingUri": "https://mlflow"}).create


def test_no_trainer_runs_as_the_operator():
    world = World(pod={"serviceAccountName": "operator"})
    assert (world.status.reason, world.jobs) == ("InvalidSpec", [])


def test_every_reason_has_its_remedy():
    page = (ROOT / "docs/operating.md").read_text()
    assert [reason for reason in (*Reason, *ClusterReason) if f"`{reason}`" not in page] == []


def test_a_pod_that_filled_its_nodes_disk_is_named_and_not_replaced_for_ever():
    world, said = World(), "The node was low on resource: ephemeral-storage. Container trainer was using 9Gi."
    for _ in range(10):
        if not world.jobs:
            break
        disrupted = [{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}]
        world.add_pod("Failed", ended(Reason.INTERRUPTED), reason="Evicted", message=said, conditions=disrupted)
        planned = world.reconcile()
        assert not world.jobs, "its Job would start another pod"
        world.reconcile(planned.recheck_after or timedelta(days=1))
    assert (world.status.reason, world.status.attempt.number, "9Gi" in world.status.message) == ("Evicted", 3, True)


@pytest.mark.parametrize("containers", range(3, 16))
def test_a_termination_message_that_sidecars_cut_short_keeps_its_outcome(containers):
    success, failure = registered(), Outcome.ended(Reason.INVALID_DATA, "The cause. " + 'é"\n' * 900)
    success.constraints, success.message = success.constraints * 12, failure.message
    for outcome in (success, failure):
        world, text = (
            World(),
            outcome.termination_message().encode()[: 12 * 1024 // containers].decode(errors="replace"),
        )
        world.add_pod(outcome.phase, {"terminated": {"exitCode": outcome.exit_code, "message": text}})
        status = world.reconcile().status
        assert (status.reason, status.model, status.champion) == (outcome.reason, outcome.model, outcome.champion)
    assert status.message.startswith("The cause.")


def test_a_deadline_counts_waiting_and_retries_and_an_edit_starts_it_again():
    world = World(deadline="1h")
    world.finish(Reason.REGISTRY_UNAVAILABLE)
    world.reconcile(timedelta(minutes=40))
    world.add_pod("Running", RUNNING)
    planned = world.reconcile(timedelta(minutes=20))
    assert (world.status.reason, world.conditions["Stalled"]) == ("DeadlineExceeded", "True")
    assert (world.jobs, planned.permit, world.reconcile(timedelta(days=1)).create) == ([], None, None)
    assert world.edit(deadline="2h").recheck_after == timedelta(hours=2)
    world.finish(Reason.REGISTERED)
    world.reconcile(timedelta(days=1))
    assert (world.edit(deadline="1h").create, world.status.reason) == (None, "Registered")

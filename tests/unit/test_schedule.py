from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from fairautoml_api.cron import Cron
from fairautoml_api.errors import JobError
from fairautoml_api.status import Incumbent, Reason
from fairautoml_operator.controllers.schedule import plan_schedule
from fairautoml_operator.runtime.plans import Snapshot
from testbed.manifests import schedule
from timetables import HOUR, Timetable
from worlds import SETTINGS


def test_a_job_is_made_when_it_is_due_and_once_only():
    table = Timetable()
    assert (table.jobs, table.conditions, table.status.next_schedule_time) == (
        [],
        {"Ready": "True"},
        "2030-01-01T01:00:00Z",
    )
    assert table.wait(HOUR / 2 - timedelta(seconds=3)).planned.recheck_after == timedelta(seconds=3)
    assert table.wait(timedelta(seconds=3)).hours == [1]
    table.jobs = []
    assert (table.wait(HOUR / 2).jobs, table.story) == ([], ["Scheduled", "JobCreated"])


def test_the_job_has_the_template_the_schedules_model_and_none_of_its_tracking_labels():
    table = Timetable()
    queue, revision = {"kueue.x-k8s.io/queue-name": "nightly"}, {"fairautoml.dev/git-revision": "ab12cd3"}
    table.resource["metadata"]["labels"] = queue | {"app.kubernetes.io/instance": "app"}
    table.resource["metadata"]["annotations"] = revision | {"argocd.argoproj.io/tracking-id": "app"}
    template = table.resource["spec"]["jobTemplate"]
    template["metadata"] = {"labels": {"team": "risk"}}
    (job,) = table.wait(HOUR).jobs
    assert job["spec"] == template["spec"] | {"registry": {"modelName": "team.nightly"}}
    assert job["metadata"]["labels"] == queue | {"team": "risk", "fairautoml.dev/owner-uid": "owner"}
    assert revision.items() <= job["metadata"]["annotations"].items()
    assert "argocd" not in str(job)


@pytest.mark.parametrize(("policy", "hours"), [("Allow", [1, 2, 3]), ("Forbid", [1]), ("Replace", [3])])
def test_concurrency_policies(policy, hours):
    assert Timetable(concurrencyPolicy=policy).wait(HOUR).wait(HOUR).wait(HOUR).hours == hours


@pytest.mark.parametrize(("deadline", "hours"), [({}, [1, 3]), ({"startingDeadlineSeconds": 1800}, [1])])
def test_a_forbidden_run_starts_when_the_way_is_free_unless_its_deadline_has_passed(deadline, hours):
    table = Timetable(concurrencyPolicy="Forbid", **deadline).wait(HOUR).wait(2 * HOUR).finish(Reason.REGISTERED)
    assert (table.hours, table.story.count("MissedSchedule")) == (hours, len(deadline))


def test_after_years_without_the_operator_only_the_latest_run_is_made():
    assert Timetable(schedule="* * * * *").wait(1000 * 24 * HOUR).status.last_schedule_time == "2032-09-27T00:30:00Z"


def test_suspending_leaves_an_active_job_alone_and_the_missed_run_follows_it():
    table = Timetable().wait(HOUR).edit(suspend=True).wait(3 * HOUR)
    assert (table.hours, table.status.reason, table.status.due_time, table.planned.recheck_after) == (
        [1],
        "Suspended",
        None,
        None,
    )
    assert table.edit(suspend=False).hours == [1, 4]


@pytest.mark.parametrize(
    ("limits", "hours"), [({}, [2, 4, 5, 6]), ({"successfulJobsHistoryLimit": 0, "failedJobsHistoryLimit": 0}, [])]
)
def test_history_is_pruned_after_its_spend_and_outcome_are_stored(limits, hours):
    table = Timetable(**limits)
    for reason in (
        Reason.REGISTERED,
        Reason.UNCHANGED,
        Reason.AUDIT_FAILED,
        Reason.AUDIT_FAILED,
        *[Reason.UNCHANGED] * 2,
    ):
        table.wait(HOUR).finish(reason)
    assert (table.hours, len(table.status.counted or [])) == (hours, len(hours))
    assert (table.status.total_spend.search_seconds, table.status.last_run.outcome.reason) == (60, "Unchanged")


def test_a_failed_run_stalls_the_schedule_until_the_next_succeeds_or_the_template_changes():
    table = Timetable().wait(HOUR).finish(Reason.AUDIT_FAILED)
    assert (table.conditions["Stalled"], table.wait(HOUR).status.due_time) == ("True", "2030-01-01T01:00:00Z")
    table.finish(Reason.REGISTERED)
    assert (table.conditions, table.status.due_time) == ({"Ready": "True"}, "2030-01-01T03:00:00Z")
    table.wait(HOUR).finish(Reason.AUDIT_FAILED)
    assert table.edit(jobTemplate=schedule(job={"rerunToken": 2})["spec"]["jobTemplate"]).conditions == {
        "Ready": "True"
    }


def test_a_job_that_waits_out_an_outage_is_kept_until_the_next_run_takes_its_place_and_hides_no_holder():
    table = Timetable(concurrencyPolicy="Forbid", failedJobsHistoryLimit=0)
    holders = [Incumbent(alias="champion", version="1", passes=False)]
    table.wait(HOUR).finish(Reason.REGISTERED, holders=holders, run_id="run")
    table.wait(HOUR).finish(Reason.REGISTRY_UNAVAILABLE)
    assert (table.hours, table.status.last_run.outcome.holders) == ([1, 2], holders)
    assert table.wait(HOUR).hours == [1, 3]


def test_a_job_that_has_come_through_an_outage_is_active_again():
    table = Timetable(concurrencyPolicy="Forbid").wait(HOUR).finish(Reason.REGISTRY_UNAVAILABLE)
    table.jobs[0]["status"] |= {"phase": "Running"}
    del table.jobs[0]["status"]["attempt"]["retryAt"]
    assert table.wait(HOUR).hours == [1]


def test_a_job_that_cannot_start_shows_on_its_schedule_and_goes_once_a_later_one_has_succeeded():
    table = Timetable().wait(HOUR)
    table.jobs[0]["status"] = {"phase": "Pending", "reason": "SecretNotFound", "observedGeneration": 1}
    assert (table.wait(HOUR).status.reason, table.conditions["Ready"]) == ("SecretNotFound", "False")
    assert (table.finish(Reason.REGISTERED).hours, table.conditions) == ([2], {"Ready": "True"})


def test_a_refused_job_shows_without_flapping_and_is_not_skipped():
    table = Timetable()
    now = table.now + HOUR
    refused = plan_schedule(table.resource, Snapshot(refusal="exceeded quota: count"), now, SETTINGS).status
    table.resource["status"] = refused.to_json_dict()
    assert (refused.reason, plan_schedule(table.resource, Snapshot(), now, SETTINGS).status) == (
        "QuotaExceeded",
        refused,
    )
    assert (table.wait(HOUR).hours, table.status.reason) == ([1], "Scheduled")


def test_a_schedule_that_cannot_be_read_is_stalled_by_name():
    table = Timetable(timeZone="Mars/Olympus").wait(HOUR)
    assert (table.status.reason, table.conditions["Stalled"], table.jobs) == ("InvalidSpec", "True", [])


@pytest.mark.parametrize(
    ("expression", "zone"),
    [
        ("0 3 * *", "UTC"),
        ("0 0 3 * * 1", "UTC"),
        ("61 * * * *", "UTC"),
        ("0 0 30 2 *", "UTC"),
        ("@every 1h", "UTC"),
        ("@daily", "Europe"),
        ("@daily", "../../etc/passwd"),
    ],
)
def test_a_bad_expression_or_zone_is_named(expression, zone):
    with pytest.raises(JobError, match=r"spec\.schedule" if zone == "UTC" else r"spec\.timeZone"):
        Cron(expression, zone)


@pytest.mark.parametrize(
    ("expression", "start", "slots"),
    [
        ("@weekly", "01-01 00:00", ["01-05 23:00", "01-12 23:00"]),
        ("0 3 ? * MON", "01-01 00:00", ["01-07 02:00", "01-14 02:00"]),
        ("0 3 * * 1/2", "01-04 00:00", ["01-04 02:00", "01-07 02:00"]),
        ("0 3 */20 * MON", "01-15 00:00", ["01-21 02:00", "01-28 02:00", "02-01 02:00"]),
        ("30 2 * * *", "03-30 00:00", ["03-30 01:30", "03-31 01:00", "04-01 00:30"]),  # 02:30 is skipped
        ("30 2 * * *", "10-26 12:00", ["10-27 00:30", "10-28 01:30"]),  # 02:30 comes twice
    ],
)
def test_the_times_in_paris(expression, start, slots):
    cron = Cron(expression, "Europe/Paris")
    times = [datetime.fromisoformat(f"2030-{each}Z") for each in (start, *slots)]
    for earlier, later in pairwise(times):
        for moment in (earlier, earlier + timedelta(minutes=40), later - timedelta(seconds=1)):
            assert cron.after(moment) == later
            assert earlier == times[0] or cron.latest(moment) == earlier


@pytest.mark.parametrize("suspend", [False, True])
def test_each_new_value_of_run_now_starts_one_run_and_moves_no_other(suspend):
    table = Timetable(concurrencyPolicy="Forbid", successfulJobsHistoryLimit=0, suspend=suspend)
    for token in ("a", "b"):
        table.resource["metadata"]["annotations"] = {"fairautoml.dev/run-now": token}
        assert len(table.wait(HOUR / 60).jobs) == 1
    assert "waits for" in table.status.message
    table.finish(Reason.REGISTERED).finish(Reason.UNCHANGED)
    assert (table.jobs, table.story.count("JobCreated"), table.status.last_schedule_time) == ([], 2, None)
    assert table.wait(HOUR / 2).hours == ([] if suspend else [1])


def test_it_remembers_since_when_its_runs_have_found_the_same_data():
    table, seen = Timetable(), []
    for fingerprint in ("a", "a", None, "a", "b"):
        found = {"run_id": fingerprint, "data_fingerprint": fingerprint}
        table.wait(HOUR).finish(Reason.UNCHANGED if fingerprint else Reason.DATA_NOT_FOUND, **found)
        seen.append(int(table.status.last_new_data_time[11:13]))
    assert seen == [1, 1, 1, 1, 5]

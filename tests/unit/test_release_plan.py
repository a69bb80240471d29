"""The operator's plans for a FairAutoMLRelease, and for the schedule that its breach starts."""

import json
from datetime import timedelta

import pytest

from fairautoml_api.pod_link import PodReport
from fairautoml_api.release_status import ReleaseOutcome
from fairautoml_api.status import Reason
from testbed.operators import passed
from timetables import HOUR, Timetable
from worlds import RUNNING, ReleaseWorld

WATCHED = {"version": 1, "monitor": {"retrain": "nightly"}}


def test_a_pass_runs_at_once_and_at_each_time_and_health_does_not_flicker():
    world = ReleaseWorld(version=1)
    assert world.conditions == {"Ready": "False", "Reconciling": "True"}
    world.end_pass(passed(Reason.RELEASED, rows=None))
    assert (world.conditions, world.status.model.version) == ({"Ready": "True"}, "1")
    assert not world.reconcile(HOUR / 2).create
    assert world.reconcile(HOUR / 2).create
    world.add_pod("Running", RUNNING)
    assert not world.reconcile(3 * HOUR).create
    assert (world.conditions, len(world.jobs)) == ({"Ready": "True"}, 1)
    world.end_pass(passed(Reason.RELEASED, rows=None))
    assert world.story == ["Starting", "VersionInUse", "Released"]


def test_an_edit_ends_the_pass_under_way_and_only_the_new_pod_gets_a_permit():
    world = ReleaseWorld(version=1)
    old = world.add_pod("Running", RUNNING)
    world.reports[old["metadata"]["uid"]] = PodReport(awaits_permit=True)
    planned = world.edit(version=2)
    assert (len(planned.delete), planned.permit) == (1, None)
    assert json.loads(world.template["metadata"]["annotations"]["fairautoml.dev/manifest"])["spec"]["version"] == 2
    new = world.add_pod("Running", RUNNING)
    world.reports[new["metadata"]["uid"]] = PodReport(awaits_permit=True)
    assert world.reconcile().permit is new


def test_a_breach_is_announced_once_outlasts_any_fault_and_ends_with_its_version():
    world = ReleaseWorld(**WATCHED)
    world.end_pass(passed(Reason.BREACHED))
    assert world.conditions == {"Ready": "False", "Stalled": "True"}
    for fault in (
        passed(Reason.BREACHED),
        ReleaseOutcome.ended(Reason.REGISTRY_UNAVAILABLE, "Down."),
        None,
        ReleaseOutcome.ended(Reason.REGISTRY_UNUSABLE, "Lost."),
        passed(Reason.STORAGE_UNAVAILABLE, rows=None),
        passed(Reason.DATA_NOT_FOUND, rows=None),
    ):
        assert world.reconcile(HOUR).create
        world.end_pass(fault)
        assert world.status.monitor.breached_at
    assert world.story.count("Breached") == 1
    world.edit(**WATCHED | {"version": 2})
    world.end_pass(passed(Reason.RELEASED, "2", rows=0))
    assert (world.conditions, world.status.monitor.breached_at, world.status.retraining) == (
        {"Ready": "True"},
        None,
        None,
    )


def test_an_outage_is_retried_before_the_next_time_and_a_refusal_is_not():
    world = ReleaseWorld(version=1)
    pause = world.end_pass(ReleaseOutcome.ended(Reason.REGISTRY_UNAVAILABLE, "Down.")).recheck_after
    assert (world.status.reason, pause < HOUR / 60, bool(world.reconcile(pause).create)) == ("Retrying", True, True)
    world.end_pass(ReleaseOutcome.ended(Reason.VERSION_NOT_FOUND, "None."))
    assert (world.conditions["Stalled"], world.reconcile(HOUR / 2).create) == ("True", None)


def test_suspend_stops_the_passes_and_the_annotation_asks_for_one():
    world = ReleaseWorld(version=1, suspend=True)
    assert (world.status.reason, world.reconcile(2 * HOUR).create) == ("Suspended", None)
    world.edit(version=1)
    world.end_pass(passed(Reason.RELEASED))
    world.resource["metadata"]["annotations"] = {"fairautoml.dev/run-now": "1"}
    assert world.reconcile().create
    assert not world.end_pass(passed(Reason.RELEASED)).create


def test_a_bad_schedule_is_named():
    world = ReleaseWorld(monitor={"schedule": "0 25 * * *"})
    assert (world.status.reason, world.status.message[:21], world.jobs) == ("InvalidSpec", "spec.monitor.schedule", [])


def loop(**schedule):
    world, table = ReleaseWorld(**WATCHED), Timetable(schedule="@yearly", **schedule)
    world.related, table.related = [table.resource], [world.resource]
    return world, table


@pytest.mark.parametrize("kept", [0, 3])
def test_a_breach_starts_its_schedule_once_and_again_only_on_new_data(kept):
    world, table = loop(successfulJobsHistoryLimit=kept)
    for rows, runs in ((1000, 1), (1000, 1), (2000, 2), (2000, 2)):
        world.reconcile(HOUR)
        world.end_pass(passed(Reason.BREACHED, rows=rows))
        if table.wait(HOUR).status.active:
            table.finish(Reason.REGISTERED)
        assert table.story.count("JobCreated") == runs
    assert "has started nightly-" in world.reconcile().status.retraining.message
    assert table.status.last_schedule_time is None


def test_breaches_pile_up_no_runs_and_never_move_champion():
    world, table = loop(job={"registry": {"alias": "champion"}})
    for rows in (1000, 2000):
        world.reconcile(HOUR)
        world.end_pass(passed(Reason.BREACHED, rows=rows))
        table.wait(timedelta(minutes=1))
    assert [job["spec"]["registry"]["alias"] for job in table.jobs] == ["candidate"]


def test_a_schedule_that_is_suspended_or_absent_retrains_nothing_and_the_release_says_so():
    world, table = loop(suspend=True)
    assert "is suspended" in world.end_pass(passed(Reason.BREACHED)).status.retraining.message
    assert not table.wait(HOUR).jobs
    world.related = []
    assert "There is no FairAutoMLSchedule nightly" in world.reconcile().status.retraining.message


def test_the_termination_message_fits_and_keeps_what_is_breached():
    outcome = passed(Reason.BREACHED)
    (own,) = outcome.monitor.constraints
    outcome.message = "群" * 3000
    outcome.monitor.constraints = [own.model_copy(update={"name": f"{n:063}", "breached": n == 7}) for n in range(16)]
    assert len((text := outcome.termination_message()).encode()) <= 4096
    assert outcome.monitor.constraints[7] in ReleaseOutcome.from_termination_message(text).monitor.constraints

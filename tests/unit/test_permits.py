"""Which pod the operator lets register."""

from datetime import timedelta

import pytest

from fairautoml_api.pod_link import PodReport
from worlds import RUNNING, World

SECOND = timedelta(seconds=1)


def asking_pod(world):
    pod = world.add_pod("Running", RUNNING)
    world.reports[pod["metadata"]["uid"]] = PodReport(awaits_permit=True)
    return pod


def is_permitted(world, pod, after=SECOND):
    if world.reconcile(after).permit is not pod:
        return False
    pod["metadata"]["annotations"] = {"fairautoml.dev/permit": world.now.isoformat()}
    return True


def test_a_pod_gets_a_permit_when_it_asks_and_its_own_permit_starts_no_loop():
    world = World()
    pod = world.add_pod("Running", RUNNING)
    world.reports[pod["metadata"]["uid"]] = PodReport()
    assert not is_permitted(world, pod, 60 * SECOND)
    world.reports[pod["metadata"]["uid"]] = PodReport(awaits_permit=True)
    assert is_permitted(world, pod)
    assert not is_permitted(world, pod, SECOND / 100)
    assert is_permitted(world, pod, world.planned.recheck_after)


def test_a_pod_that_cannot_be_reached_gets_permits_unasked():
    world = World()
    pod = world.add_pod("Running", RUNNING)
    assert not is_permitted(world, pod)
    for _ in range(2):
        assert is_permitted(world, pod, world.planned.recheck_after)
        assert not is_permitted(world, pod)


@pytest.mark.parametrize(
    "edits",
    [
        [{"rerunToken": 2}],
        [{"rerunToken": 2}, {}],
        [{"suspend": True}],
        [{"suspend": True}, {}],
        [{"search": {"budget": "soon"}}],
    ],
    ids=["edited", "reverted", "suspended", "resumed", "invalid"],
)
def test_a_pod_that_should_have_stopped_gets_none_though_it_runs_on(edits):
    world = World()
    asking_pod(world)
    assert [world.edit(**edit).permit for edit in edits] == [None] * len(edits)
    assert world.reconcile(3600 * SECOND).permit is None


def test_a_pod_that_is_being_deleted_or_that_kueue_preempts_gets_none():
    deleted, preempted = World(), World()
    asking_pod(deleted)["metadata"]["deletionTimestamp"] = "2030-01-01T00:01:00Z"
    asking_pod(preempted)
    preempted.jobs[0]["spec"]["suspend"] = True
    assert (deleted.reconcile().permit, preempted.reconcile().permit) == (None, None)


@pytest.mark.parametrize("ends", [True, False])
def test_the_next_pod_waits_until_the_last_one_with_a_permit_can_write_no_more(ends):
    world = World()
    old = asking_pod(world)
    assert is_permitted(world, old)
    world.edit(rerunToken=2)
    new = asking_pod(world)
    assert not is_permitted(world, new, 30 * SECOND)
    if ends:
        world.pods.remove(old)
    assert is_permitted(world, new, SECOND if ends else world.planned.recheck_after)

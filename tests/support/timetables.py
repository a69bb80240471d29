"""One FairAutoMLSchedule, with the operator's plans carried out on plain dictionaries."""

from datetime import UTC, datetime, timedelta

import pytest

from fairautoml_operator.controllers.schedule import plan_schedule
from fairautoml_operator.runtime.plans import Snapshot
from testbed.manifests import schedule
from worlds import SETTINGS, World

HOUR = timedelta(hours=1)


class Timetable:
    """Hourly, and made at 00:30."""

    def __init__(self, **spec):
        self.now, self.jobs, self.story = datetime(2030, 1, 1, 0, 30, tzinfo=UTC), [], []
        self.resource, self.related = schedule(**spec), []
        made = {"namespace": "team", "uid": "owner", "generation": 1, "creationTimestamp": "2030-01-01T00:30:00Z"}
        self.resource["metadata"] |= made
        self.wait(0 * HOUR)

    def wait(self, time):
        """Until nothing changes any more, as each change wakes the operator."""
        self.now += time
        for _ in range(5):
            before, self.planned = (
                self.resource.get("status"),
                plan_schedule(self.resource, Snapshot(self.jobs, related=self.related), self.now, SETTINGS),
            )
            self.status, self.resource["status"] = self.planned.status, self.planned.status.to_json_dict()
            self.story += [notice.reason for notice in self.planned.notices]
            self.jobs = [job for job in self.jobs if job not in self.planned.delete]
            if job := self.planned.create:
                job["metadata"] |= {"uid": job["metadata"]["name"], "generation": 1, "creationTimestamp": ""}
                self.jobs.append(job)
            elif before == self.resource["status"] and not self.planned.delete:
                return self
        pytest.fail("it never comes to rest")

    def finish(self, reason, place=-1, **outcome):
        world = World()
        world.now = self.now
        status = world.exhaust_retries(reason).status.model_copy(update=outcome)
        self.jobs[place]["status"] = status.to_json_dict()
        return self.wait(timedelta(minutes=1))

    def edit(self, **spec):
        self.resource["spec"] |= spec
        self.resource["metadata"]["generation"] += 1
        return self.wait(0 * HOUR)

    @property
    def hours(self):
        return [int(job["metadata"]["annotations"]["fairautoml.dev/scheduled-time"][11:13]) for job in self.jobs]

    @property
    def conditions(self):
        return {condition.type: condition.status for condition in self.status.conditions}

"""One FairAutoMLJob or FairAutoMLRelease, with the operator's plans carried out on plain dictionaries."""

from datetime import UTC, datetime, timedelta

from fairautoml_api.status import Outcome, Spend, Trials
from fairautoml_operator.controllers.job import plan
from fairautoml_operator.controllers.release import plan_release
from fairautoml_operator.runtime.plans import Snapshot
from fairautoml_operator.settings import Settings
from testbed.manifests import manifest, release

SETTINGS = Settings(image="trainer:1", trackingUri="http://mlflow:5000", ownAccount=("team", "operator"))
RUNNING = {"running": {"startedAt": "2030-01-01T00:00:00Z"}}


class World:
    manifest, plan = staticmethod(manifest), staticmethod(plan)

    def __init__(self, settings=SETTINGS, labels=(), **changes):
        self.resource, self.related = self.manifest(**changes), []
        self.resource["metadata"] |= {"creationTimestamp": "2030-01-01T00:00:00Z"}
        self.resource["metadata"] |= {"namespace": "team", "uid": "owner", "generation": 1, "labels": dict(labels)}
        self.settings, self.jobs, self.pods, self.reports, self.warnings, self.story = settings, [], [], {}, {}, []
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.reconcile()

    def reconcile(self, after=timedelta(seconds=1)):
        self.now += after
        observed = Snapshot(self.jobs, self.pods, self.reports, self.warnings, related=self.related)
        self.planned = self.plan(self.resource, observed, self.now, self.settings)
        self.status = self.planned.status
        self.story += [notice.reason for notice in self.planned.notices]
        self.resource["status"] = self.status.to_json_dict()
        self.jobs = [job for job in self.jobs if job not in self.planned.delete]
        if job := self.planned.create:
            job["metadata"]["uid"] = job["metadata"]["name"]
            self.jobs.append(job)
        return self.planned

    def edit(self, **changes):
        self.resource["spec"] = self.manifest(**changes)["spec"]
        self.resource["metadata"]["generation"] += 1
        return self.reconcile()

    def add_pod(self, phase, state, **status):
        job = self.jobs[-1]
        metadata = {
            "name": "pod",
            "uid": f"{job['metadata']['name']}-{len(self.pods)}",
            "labels": job["spec"]["template"]["metadata"]["labels"],
            "creationTimestamp": self.now.isoformat(),
            "ownerReferences": [job["metadata"]],
        }
        status |= {"phase": phase, "containerStatuses": [{"name": "trainer", "state": state}]}
        self.pods.append(pod := {"metadata": metadata, "status": status})
        return pod

    def end_job(self, condition):
        self.jobs[-1]["status"] = {"conditions": [{"type": condition, "status": "True"}]}
        return self.reconcile()

    def finish(self, reason, seconds=10):
        self.add_pod("Failed" if reason.exit_code else "Succeeded", ended(reason, seconds))
        return self.end_job("Failed" if reason.exit_code else "Complete")

    def exhaust_retries(self, reason):
        while (planned := self.finish(reason)).status.reason == "Retrying":
            self.reconcile(after=planned.recheck_after)
        return planned

    @property
    def conditions(self):
        return {condition.type: condition.status for condition in self.status.conditions}

    @property
    def template(self):
        return self.jobs[-1]["spec"]["template"]


class ReleaseWorld(World):
    manifest, plan = staticmethod(release), staticmethod(plan_release)

    def end_pass(self, outcome):
        """Without an outcome, the pod crashes."""
        said = {"exitCode": outcome.exit_code, "message": outcome.termination_message()} if outcome else {"exitCode": 9}
        self.add_pod("Failed" if said["exitCode"] else "Succeeded", {"terminated": said})
        return self.end_job("Failed" if said["exitCode"] else "Complete")


def ended(reason, seconds=10):
    outcome = Outcome.ended(reason, "It ended.")
    outcome.spend, outcome.trials = Spend(search_seconds=seconds), Trials(search=3)
    return {"terminated": {"exitCode": reason.exit_code, "message": outcome.termination_message()}}

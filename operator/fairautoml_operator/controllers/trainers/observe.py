"""Reads an outcome, finished or not, off a Job and its pods."""

from datetime import datetime, timedelta
from typing import TypeVar

from fairautoml_api.pod_link import LiveProgress
from fairautoml_api.resource_status import ClusterReason
from fairautoml_api.status import EXIT_RETRY, Ending, Outcome, Phase, Spend, Trials, Usage

from ... import Manifest
from ...runtime.plans import QUEUE_LABEL, Snapshot, is_going, is_owned_by
from .obstacles import obstacle_of, refusal
from .pods import CONTAINER

EndingT = TypeVar("EndingT", bound=Ending)
_AFTER_THE_GRACE_PERIOD = timedelta(seconds=30)


class Observed(Snapshot):
    def job(self, name: str) -> Manifest | None:
        return next((job for job in self.children if job["metadata"]["name"] == name), None)

    def pods_of(self, job: Manifest) -> list[Manifest]:
        return sorted((p for p in self.pods if is_owned_by(p, job)), key=lambda p: p["metadata"]["creationTimestamp"])

    def usage_of(self, pod: Manifest) -> Usage:
        if said := reported(pod, Outcome):
            return Usage(trials=said.trials or Trials(), spend=said.spend or Spend())
        return self.reports.get(pod["metadata"]["uid"], Usage())

    def progress_of(self, job: Manifest) -> LiveProgress | None:
        pods = self.pods_of(job)
        report = self.reports.get(pods[-1]["metadata"]["uid"]) if pods else None
        return report.progress if report else None

    def given_up_at(self, job: Manifest) -> datetime | None:
        """A pod on a node that is gone stays Terminating, and its Job would wait for it for ever."""
        pods = self.pods_of(job)
        if not pods or not is_going(pods[-1]) or pods[-1].get("status", {}).get("phase") in ("Succeeded", "Failed"):
            return None
        return datetime.fromisoformat(pods[-1]["metadata"]["deletionTimestamp"]) + _AFTER_THE_GRACE_PERIOD

    def outcome_of(self, job: Manifest, now: datetime) -> Outcome | None:
        """None if the Job has ended through no fault of its trainer, or its outcome went with its pod."""
        name, pods = job["metadata"]["name"], self.pods_of(job)
        # The trainer's container decides, not the Job: that never ends while an injected sidecar runs.
        if endings := [ending for pod in pods if (ending := _ending(pod))]:
            return endings[-1]
        conditions = {c["type"] for c in job.get("status", {}).get("conditions", []) if c["status"] == "True"}
        if conditions & {"Complete", "Failed"} or ((deadline := self.given_up_at(job)) and now >= deadline):
            return None
        if job["spec"].get("suspend"):
            queue = job["metadata"].get("labels", {}).get(QUEUE_LABEL)
            waits_for = f"Kueue to admit it from the queue {queue}" if queue else "whoever suspended it"
            return under_way("Suspended", ClusterReason.QUEUED, f"The Job {name} waits for {waits_for}.")
        if not pods:
            warning = self.warnings.get(job["metadata"]["uid"])
            return refusal(warning.message, ClusterReason.POD_REFUSED) if warning else starting(name)
        if _is_disrupted(pod := pods[-1]):
            message = f"The pod {pod['metadata']['name']} was stopped; the next goes on from its checkpoint."
            return under_way("Pending", ClusterReason.DISRUPTED, message)
        if _state(pod).keys() & {"running", "terminated"}:
            return under_way("Running", ClusterReason.TRAINING, f"Follow it with: kubectl logs -f job/{name}")
        return obstacle_of(pod, self.warnings.get(pod["metadata"]["uid"])) or starting(name)


def under_way(phase: Phase, reason: ClusterReason, message: str) -> Outcome:
    return Outcome(phase=phase, reason=reason.value, message=message)


def starting(job_name: str) -> Outcome:
    return under_way("Pending", ClusterReason.STARTING, f"Waiting for the pod of the Job {job_name}.")


def has_running_sidecar(pod: Manifest) -> bool:
    containers = pod.get("status", {}).get("containerStatuses", [])
    return any(each["name"] != CONTAINER and "terminated" not in each.get("state", {}) for each in containers)


def filled_its_disk(pod: Manifest) -> bool:
    """The kubelet calls this a disruption, but the next pod would fill the node again."""
    status = pod.get("status", {})
    return status.get("reason") == "Evicted" and "low on resource: ephemeral-storage" in status.get("message", "")


def running_since(pod: Manifest) -> datetime | None:
    running = _state(pod).get("running")
    return None if running is None else datetime.fromisoformat(running["startedAt"])


def _state(pod: Manifest) -> Manifest:
    statuses = pod.get("status", {}).get("containerStatuses", [])
    return next((status.get("state", {}) for status in statuses if status["name"] == CONTAINER), {})


def _is_disrupted(pod: Manifest) -> bool:
    conditions = pod.get("status", {}).get("conditions", [])
    return is_going(pod) or any(c["type"] == "DisruptionTarget" and c["status"] == "True" for c in conditions)


def reported(pod: Manifest, kind: type[EndingT]) -> EndingT | None:
    said = kind.from_termination_message(_state(pod).get("terminated", {}).get("message", ""))
    return said if said and said.phase in ("Succeeded", "Failed") else None


def _ending(pod: Manifest) -> Outcome | None:
    """None while the trainer runs, and if it was disrupted before it had a result."""
    status, said, terminated = pod.get("status", {}), reported(pod, Outcome), _state(pod).get("terminated")
    if said and said.exit_code != EXIT_RETRY:
        return said
    # The kubelet says that it has evicted a pod only with the pod's last phase.
    has_ended = status.get("phase") in ("Succeeded", "Failed") or (terminated and has_running_sidecar(pod))
    if not has_ended or (_is_disrupted(pod) and not filled_its_disk(pod)):
        return None
    explained = status.get("message", "")[:1000]
    if status.get("reason") == "Evicted":
        advice = "Raise ephemeral-storage in pod.resources, or mount a volume at /tmp."
        return under_way("Failed", ClusterReason.EVICTED, f"{explained.strip()} {advice}")
    if said:
        return said
    for init in status.get("initContainerStatuses", []):
        if not terminated and (end := init.get("state", {}).get("terminated", {})).get("exitCode"):
            message = f"The init container {init['name']} failed ({end.get('reason')}, exit code {end['exitCode']})."
            return under_way("Failed", ClusterReason.CONTAINER_NOT_STARTED, message)
    if not terminated or status.get("reason"):
        return under_way(
            "Failed", ClusterReason.POD_REFUSED, f"The node did not run it ({status.get('reason')}): {explained}"
        )
    if terminated.get("reason") == "OOMKilled":
        message = "The trainer ran out of memory; raise pod.resources.limits.memory."
        return under_way("Failed", ClusterReason.OOM_KILLED, message)
    how = f"{terminated.get('reason')}, exit code {terminated['exitCode']}"
    message = f"The trainer ended without an outcome ({how}); see: kubectl logs {pod['metadata']['name']}"
    return under_way("Failed", ClusterReason.TRAINER_CRASHED, message)

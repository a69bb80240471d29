"""Reads an outcome, finished or not, off a Job and its pods."""

from contextlib import suppress

from pydantic import ValidationError

from fairautoml_api.status import EXIT_RETRY, Outcome, Spend, Trials

from . import Manifest
from .pods import CONTAINER

_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


def outcome_of_job(job: Manifest, all_pods: list[Manifest]) -> Outcome | None:
    """None if the Job has finished but its outcome went with its pod."""
    name = job["metadata"]["name"]
    pods = sorted((pod for pod in all_pods if is_owned_by(pod, job)), key=lambda p: p["metadata"]["creationTimestamp"])
    endings = [ending for pod in pods if (ending := _ending(pod))]
    conditions = {c["type"] for c in job.get("status", {}).get("conditions", []) if c["status"] == "True"}
    if conditions & {"Complete", "Failed"}:
        phase = "Failed" if "Failed" in conditions else "Succeeded"
        deciding = [_ending(pod) for pod in pods if pod.get("status", {}).get("phase") == phase]
        return _with_spend_of_all(deciding[-1], endings) if deciding and deciding[-1] else None
    if pods and (obstacle := _obstacle(pods[-1])):
        return obstacle
    if endings and endings[-1].exit_code == EXIT_RETRY:
        return Outcome(phase="Running", reason="Retrying", message=f"{endings[-1].reason}: {endings[-1].message}")
    if pods and pods[-1].get("status", {}).get("phase", "Pending") != "Pending":
        return Outcome(phase="Running", reason="Training", message=f"Follow it with: kubectl logs -f job/{name}")
    return starting(name)


def starting(job_name: str) -> Outcome:
    message = f"Waiting for the trainer's pod; if none comes, see: kubectl describe job/{job_name}"
    return Outcome(phase="Pending", reason="Starting", message=message)


def is_owned_by(child: Manifest, owner: Manifest) -> bool:
    return any(ref["uid"] == owner["metadata"]["uid"] for ref in child["metadata"].get("ownerReferences", []))


def _with_spend_of_all(outcome: Outcome, endings: list[Outcome]) -> Outcome:
    """A pod that searched and then failed to register has spent what its successor reuses."""
    spend = sum((ending.spend for ending in endings if ending.spend), Spend())
    trials = sum((ending.trials for ending in endings if ending.trials), Trials())
    return outcome.model_copy(update={"spend": spend, "trials": trials})


def _container_state(pod: Manifest) -> Manifest:
    statuses = pod.get("status", {}).get("containerStatuses", [])
    return next((status.get("state", {}) for status in statuses if status["name"] == CONTAINER), {})


def _ending(pod: Manifest) -> Outcome | None:
    terminated = _container_state(pod).get("terminated")
    if terminated is None:
        if pod.get("status", {}).get("phase") != "Failed":
            return None
        terminated = {"exitCode": "unknown", "reason": pod["status"].get("reason")}
    with suppress(ValidationError):
        reported = Outcome.model_validate_json(terminated.get("message", ""))
        if reported.phase in ("Succeeded", "Failed"):
            return reported
    if terminated.get("reason") == "OOMKilled":
        message = "The trainer ran out of memory; raise pod.resources.limits.memory."
        return Outcome(phase="Failed", reason="OOMKilled", message=message)
    how = f"{terminated.get('reason')}, exit code {terminated['exitCode']}"
    message = f"The trainer ended without an outcome ({how}); see: kubectl logs {pod['metadata']['name']}"
    return Outcome(phase="Failed", reason="TrainerCrashed", message=message)


def _obstacle(pod: Manifest) -> Outcome | None:
    """Why a pod cannot start, in Kubernetes' own words: a missing Secret, an image, no room on any node."""
    unscheduled = (c for c in pod.get("status", {}).get("conditions", []) if c.get("reason") == "Unschedulable")
    cause = _container_state(pod).get("waiting") or next(unscheduled, None)
    if not cause or cause.get("reason") in (None, *_ORDINARY_WAITS):
        return None
    return Outcome(phase="Pending", reason=cause["reason"], message=cause.get("message", "")[:1000])

"""Decides what should happen to one resource. Pure: all that it knows is in its arguments."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Attempt, Outcome, Reason, Spend, Status, Trials

from . import Manifest
from .conditions import conditions_of
from .observe import outcome_of_job, starting
from .pods import build_job
from .settings import Settings

# Mending a Secret or a server is no edit of the resource, so these failures are tried again unasked.
SLOW_RETRY = timedelta(minutes=10)
_RETRIED_SLOWLY = (Reason.ACCESS_DENIED, Reason.STORAGE_UNAVAILABLE, Reason.REGISTRY_UNAVAILABLE)


@dataclass(frozen=True)
class Observed:
    jobs: list[Manifest] = field(default_factory=list)
    pods: list[Manifest] = field(default_factory=list)

    def job(self, attempt: Attempt) -> Manifest | None:
        return next((job for job in self.jobs if job["metadata"]["name"] == attempt.job_name), None)


@dataclass(frozen=True)
class Plan:
    """To be carried out in this order, so that no outcome is deleted before it is stored."""

    status: Status
    delete: list[str]
    create: Manifest | None = None
    recheck_after: timedelta | None = None


def plan(resource: Manifest, observed: Observed, now: datetime, settings: Settings) -> Plan:
    generation, stamp = resource["metadata"]["generation"], timestamp(now)
    status, outcome_lost = _follow_attempt(Status.model_validate(resource.get("status", {})), observed, stamp)
    create = None
    try:
        spec = _runnable_spec(resource, settings)
    except JobError as error:
        if status.attempt:
            status.attempt.inputs = ""  # its outcome is overwritten here, so the same inputs must run again
        status, keep = with_outcome(status, error.outcome), None
    else:
        inputs = _inputs_hash(spec)
        if outcome_lost or _needs_new_attempt(status, inputs, generation, now):
            status.attempt = _next_attempt(resource, status, inputs)
            status = with_outcome(status, starting(status.attempt.job_name))
        assert status.attempt
        keep = status.attempt.job_name
        if not status.attempt.finished_at and observed.job(status.attempt) is None:
            create = build_job(resource, spec, keep, settings)
    status.observed_generation = generation
    status.conditions = conditions_of(status, stamp)
    live = [job["metadata"]["name"] for job in observed.jobs if "deletionTimestamp" not in job["metadata"]]
    retry_at = _retry_time(status)
    return Plan(status, [name for name in live if name != keep], create, retry_at - now if retry_at else None)


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def with_outcome(status: Status, outcome: Outcome) -> Status:
    return status.model_copy(update={name: getattr(outcome, name) for name in Outcome.model_fields})


def _follow_attempt(status: Status, observed: Observed, stamp: str) -> tuple[Status, bool]:
    """Takes in what the current Job shows, and says whether its outcome was lost."""
    attempt = status.attempt
    if attempt is None or attempt.finished_at or (job := observed.job(attempt)) is None:
        return status, False
    outcome = outcome_of_job(job, observed.pods)
    if outcome is None:
        return status, True
    status = with_outcome(status, outcome)
    if outcome.phase in ("Succeeded", "Failed"):
        # Stored in one write with finishedAt, so each attempt is added exactly once.
        attempt.finished_at = stamp
        status.total_spend += outcome.spend or Spend()
        status.total_trials += outcome.trials or Trials()
    return status, False


def _runnable_spec(resource: Manifest, settings: Settings) -> JobSpec:
    spec = validate(FairAutoMLJob, resource).spec
    # A registry inside the pod would vanish with it.
    if not (spec.registry.tracking_uri or settings.tracking_uri or "").startswith(
        ("http://", "https://", "databricks")
    ):
        advice = "set it to your MLflow server's URL, or give the chart a default in mlflow.trackingUri"
        raise JobError(Reason.INVALID_SPEC, f"spec.registry.trackingUri: {advice}.")
    return spec


def _inputs_hash(spec: JobSpec) -> str:
    """Of the fields that affect the outcome. Defaults are left out, so that an upgrade starts no run."""
    settings = spec.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={"pod": True, "search": {"parallelism"}, "registry": {"secret_name"}, "data": {"s3": {"secret_name"}}},
    )
    return _digest(_without_empty(settings))


def _needs_new_attempt(status: Status, inputs: str, generation: int, now: datetime) -> bool:
    if status.attempt is None or status.attempt.inputs != inputs:
        return True
    edited = status.attempt.generation != generation
    # A pod that cannot be made or started will never fail, so an edit such as the right Secret's name replaces it too.
    retry_at = _retry_time(status)
    return (edited and status.phase in ("Failed", "Pending")) or (retry_at is not None and now >= retry_at)


def _retry_time(status: Status) -> datetime | None:
    if status.attempt and status.attempt.finished_at and status.reason in _RETRIED_SLOWLY:
        return datetime.fromisoformat(status.attempt.finished_at) + SLOW_RETRY
    return None


def _next_attempt(resource: Manifest, status: Status, inputs: str) -> Attempt:
    metadata, number = resource["metadata"], status.attempt.number + 1 if status.attempt else 1
    stem = metadata["name"].replace(".", "-")[:46].rstrip("-")  # pods add six characters to a label's 63
    name = f"{stem}-{_digest([metadata['uid'], inputs, number])}"
    return Attempt(number=number, job_name=name, inputs=inputs, generation=metadata["generation"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


def _without_empty(settings: Manifest) -> Manifest:
    pruned = {key: _without_empty(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in pruned.items() if value != {}}

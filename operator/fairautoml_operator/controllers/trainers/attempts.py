"""An attempt is one batch Job. This names it, retries it and clears it away."""

from datetime import datetime, timedelta

from fairautoml_api.base import digest
from fairautoml_api.errors import invalid_spec
from fairautoml_api.resource_status import Attempt, ClusterReason
from fairautoml_api.spec import JobSpec, PodSpec, ReleaseSpec
from fairautoml_api.status import Ending, Outcome, Reason

from ... import Manifest
from ...runtime.plans import QUEUE_LABEL, timestamp
from ...settings import Settings
from .observe import Observed, filled_its_disk, has_running_sidecar, under_way
from .pods import queueing_labels

RETRIES = 2
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=10), timedelta(minutes=10)
# Mending a Secret, a server or a node is no edit of the resource, so these are tried again without end.
_RETRIED_FOR_EVER = (
    *(Reason.ACCESS_DENIED, Reason.STORAGE_UNAVAILABLE, Reason.REGISTRY_UNAVAILABLE, Reason.DATA_CHANGING),
    *(Reason.RAY_UNAVAILABLE, Reason.OPERATOR_UNAVAILABLE, ClusterReason.POD_REFUSED),
)
_KEPT_SECONDS = {"Succeeded": 3600, "Failed": 86400}


def check_runnable(spec: JobSpec | ReleaseSpec, namespace: str, settings: Settings) -> None:
    # A registry inside the pod would vanish with it.
    tracking_uri = spec.registry.tracking_uri or settings.tracking_uri or ""
    if not tracking_uri.startswith(("http://", "https://")):
        advice = "set it to your MLflow server's URL, or give the chart a default in mlflow.trackingUri"
        cause = "Databricks is not supported; " * tracking_uri.startswith("databricks")
        raise invalid_spec(f"spec.registry.trackingUri: {cause}{advice}.")
    if (namespace, spec.pod.service_account_name) == settings.own_account:
        raise invalid_spec("spec.pod.serviceAccountName: this is the operator's own; use another.")


def attempt_after(last: Attempt | None, resource: Manifest, pod: PodSpec, inputs: str, now: datetime) -> Attempt:
    metadata, number = resource["metadata"], last.number + 1 if last else 1
    unique = digest([metadata["uid"], inputs, number])
    stem = metadata["name"].replace(".", "-")[:46].rstrip("-")  # pods add six characters to a label's 63
    return Attempt(
        number=number,
        job_name=f"{stem}-{unique}",
        inputs=inputs,
        request=unique,
        generation=metadata["generation"],
        queue=queueing_labels(resource, pod).get(QUEUE_LABEL),
        started_at=timestamp(now),
    )


def plan_retry(attempt: Attempt, failure: Ending, now: datetime) -> Outcome | None:
    """Returns what to show in place of the failure, until the retries are used up."""
    is_outage = failure.reason in _RETRIED_FOR_EVER
    attempt.outages, attempt.failures = attempt.outages + is_outage, attempt.failures + (not is_outage)
    count = attempt.outages if is_outage else attempt.failures
    if is_outage or count <= RETRIES:
        attempt.retry_at = timestamp(now + min(_FIRST_PAUSE * 2 ** min(count - 1, 10), _LONGEST_PAUSE))
    retrying = under_way("Pending", ClusterReason.RETRYING, f"{failure.reason}: {failure.message}")
    return retrying if count <= RETRIES else None


def retry_time(attempt: Attempt | None) -> datetime | None:
    return datetime.fromisoformat(attempt.retry_at) if attempt and attempt.retry_at else None


def lacks_its_job(attempt: Attempt | None, observed: Observed) -> bool:
    return attempt is not None and not attempt.finished_at and observed.job(attempt.job_name) is None


def cleanup_time(attempt: Attempt, status: Ending, pod: PodSpec, observed: Observed) -> datetime | None:
    if not attempt.finished_at or (job := observed.job(attempt.job_name)) is None:
        return None
    seconds = pod.ttl_seconds_after_finished
    would_go_on = any(has_running_sidecar(each) or filled_its_disk(each) for each in observed.pods_of(job))
    if would_go_on or status.reason == ClusterReason.DEADLINE_EXCEEDED:  # only deleting the Job ends it
        seconds = 0
    kept = _KEPT_SECONDS.get(status.phase, _KEPT_SECONDS["Failed"]) if seconds is None else seconds
    return datetime.fromisoformat(attempt.finished_at) + timedelta(seconds=kept)

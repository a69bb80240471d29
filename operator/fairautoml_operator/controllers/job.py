"""Decides what should happen to one FairAutoMLJob. Pure: all that it knows is in its arguments."""

from datetime import datetime, timedelta

from fairautoml_api.base import digest, seconds_of
from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_api.resource_status import Attempt, ClusterReason, Status
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import EXIT_RETRY, Outcome, Spend, Trials, Usage

from .. import Manifest
from ..runtime.plans import Notice, Plan, Snapshot, is_going, timestamp
from ..settings import Settings
from . import ledger
from .conditions import STATES, set_conditions
from .trainers.attempts import attempt_after, check_runnable, cleanup_time, lacks_its_job, plan_retry, retry_time
from .trainers.observe import Observed, starting, under_way
from .trainers.obstacles import refusal
from .trainers.permits import next_permit
from .trainers.pods import REQUEST_LABEL, build_job

_ORDINARY = (ClusterReason.STARTING, ClusterReason.TRAINING, ClusterReason.SUSPENDED, ClusterReason.QUEUED)


def plan(resource: Manifest, snapshot: Snapshot, now: datetime, settings: Settings) -> Plan[Status]:
    before, observed = Status.model_validate(resource.get("status", {})), Observed(**vars(snapshot))
    status, notices = before.model_copy(deep=True), []
    _count_spend(status, observed)
    is_lost = _follow_attempt(status, observed, now)
    keep, create, cleanup_at, deadline = None, None, None, None
    try:
        job = validate(FairAutoMLJob, resource)
        spec, attempt = job.spec, _next_attempt(resource, job.spec, status, is_lost, now)
        if attempt or lacks_its_job(status.attempt, observed):  # a mistake in the chart must not undo what has run
            check_runnable(spec, job.metadata.namespace, settings)
    except JobError as error:
        _withdraw(status, error.outcome, inputs=None)
    else:
        if spec.suspend and (attempt or _is_outstanding(status)):
            held = under_way("Suspended", ClusterReason.SUSPENDED, "It goes on when spec.suspend is false.")
            _withdraw(status, held, digest(spec.outcome_settings()))
        else:
            if attempt:
                notices += _why_replaced(status, attempt, is_lost)
                _begin(status, attempt)
            assert status.attempt
            if _is_outstanding(status) and (deadline := _deadline(status.attempt, spec, now)) and now >= deadline:
                _give_up(status, spec, now)
            cleanup_at = cleanup_time(status.attempt, status, spec.pod, observed)
            keep = status.attempt.job_name if cleanup_at is None or now < cleanup_at else None
            if lacks_its_job(status.attempt, observed):
                create = build_job(resource, job, status.attempt, settings)
                if observed.refusal:
                    _show(status, refusal(observed.refusal, ClusterReason.JOB_REFUSED))

    reason, message = status.reason or status.phase, status.message or ""
    state = STATES.get(status.phase, "Reconciling")
    set_conditions(status, state, reason, message, resource["metadata"]["generation"], timestamp(now))
    if reason != before.reason or _number(status) != _number(before):
        notices.append(Notice(reason, message, status.phase != "Succeeded" and reason not in _ORDINARY))
    delete = [each for each in observed.children if each["metadata"]["name"] != keep and not is_going(each)]
    permit, permit_at = next_permit(observed, keep if status.phase == "Running" else None, now)
    moments = cleanup_at, deadline, permit_at, retry_time(status.attempt), *map(observed.given_up_at, observed.children)
    times = [at - now for at in moments if at and at > now]
    return Plan(status, notices, delete, create, min(times, default=None), permit)


def _show(status: Status, outcome: Outcome) -> None:
    for name in Outcome.model_fields.keys() - {"trials", "spend"}:  # those two add up over a request's pods
        setattr(status, name, getattr(outcome, name))
    if outcome.phase != "Running":
        status.progress = None


def _count_spend(status: Status, observed: Observed) -> None:
    added = ledger.count(status, {pod["metadata"]["uid"]: observed.usage_of(pod) for pod in observed.pods})
    for pod in observed.pods:
        if status.attempt and pod["metadata"]["labels"].get(REQUEST_LABEL) == status.attempt.request:
            _add_to_request(status, added[pod["metadata"]["uid"]])


def _add_to_request(status: Status, usage: Usage) -> None:
    status.trials, status.spend = (status.trials or Trials()) + usage.trials, (status.spend or Spend()) + usage.spend


def _follow_attempt(status: Status, observed: Observed, now: datetime) -> bool:
    """Takes in what the current Job shows, and says whether it has ended without an outcome."""
    attempt = status.attempt
    if attempt is None or attempt.finished_at or (job := observed.job(attempt.job_name)) is None:
        return False
    if (outcome := observed.outcome_of(job, now)) is None:
        return True
    if outcome.phase in ("Succeeded", "Failed"):
        attempt.finished_at = timestamp(now)
    if outcome.phase == "Failed" and outcome.exit_code == EXIT_RETRY:
        outcome = plan_retry(attempt, outcome, now) or outcome
    if outcome.whole_search:
        missed = outcome.whole_search.beyond(Usage(trials=status.trials or Trials(), spend=status.spend or Spend()))
        ledger.add(status, missed)
        _add_to_request(status, missed)
    status.progress = observed.progress_of(job) or status.progress
    _show(status, outcome)
    return False


def _next_attempt(resource: Manifest, spec: JobSpec, status: Status, is_lost: bool, now: datetime) -> Attempt | None:
    last, inputs = status.attempt, digest(spec.outcome_settings())
    attempt = attempt_after(last, resource, spec.pod, inputs, now)
    if last is None or last.inputs != inputs:
        return attempt
    attempt.request = last.request
    # A pod that cannot be made or started will never fail, so an edit such as the right Secret's name replaces it too.
    if (last.generation, last.queue) != (attempt.generation, attempt.queue) and status.phase not in (
        "Running",
        "Succeeded",
    ):
        return attempt
    attempt.failures, attempt.outages, attempt.started_at = last.failures, last.outages, last.started_at
    retry_at = retry_time(status.attempt)
    return attempt if is_lost or (retry_at and now >= retry_at) else None


def _begin(status: Status, attempt: Attempt) -> None:
    if status.attempt is None or status.attempt.request != attempt.request:
        status.trials = status.spend = None
    status.attempt = attempt
    _show(status, starting(attempt.job_name))


def _withdraw(status: Status, outcome: Outcome, inputs: str | None) -> None:
    """No Job may run. The last one's outcome is overwritten, so going back to its inputs must run again."""
    _show(status, outcome)
    if attempt := status.attempt:
        attempt.retry_at, attempt.generation = None, 0
        if attempt.inputs != inputs:
            attempt.inputs = ""


def _deadline(attempt: Attempt, spec: JobSpec, now: datetime) -> datetime | None:
    if spec.deadline is None:
        return None
    attempt.started_at = attempt.started_at or timestamp(now)  # a stored attempt may have none
    return datetime.fromisoformat(attempt.started_at) + timedelta(seconds=seconds_of(spec.deadline))


def _give_up(status: Status, spec: JobSpec, now: datetime) -> None:
    assert status.attempt
    message = f"It had no outcome within spec.deadline ({spec.deadline}). It was {status.reason}: {status.message}"
    _show(status, under_way("Failed", ClusterReason.DEADLINE_EXCEEDED, message))
    status.attempt.finished_at, status.attempt.retry_at = timestamp(now), None


def _why_replaced(status: Status, attempt: Attempt, is_lost: bool) -> list[Notice]:
    last = status.attempt
    if last and last.inputs and last.inputs != attempt.inputs and not last.finished_at:
        return [Notice("Superseded", f"The spec has changed, so the Job {last.job_name} is ended.")]
    if last and is_lost:
        message = f"The pod of the Job {last.job_name} went without an outcome; the next takes up what it stored."
        return [Notice("RunAgain", message)]
    return []


def _is_outstanding(status: Status) -> bool:
    return status.phase not in ("Succeeded", "Failed") or retry_time(status.attempt) is not None


def _number(status: Status) -> int:
    return status.attempt.number if status.attempt else 0

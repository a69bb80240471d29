"""Decides what should happen to one FairAutoMLRelease: a pass at each edit, and at each time of its schedule. Pure."""

from datetime import datetime

from fairautoml_api.base import digest
from fairautoml_api.cron import Cron
from fairautoml_api.errors import JobError
from fairautoml_api.release_status import ReleaseOutcome, ReleaseStatus
from fairautoml_api.resource import FairAutoMLRelease, validate
from fairautoml_api.resource_status import Attempt, ClusterReason
from fairautoml_api.spec import ReleaseSpec
from fairautoml_api.status import EXIT_RETRY, Ending, Reason

from .. import Manifest
from ..runtime.plans import LONGEST_WAIT, Notice, Plan, Snapshot, is_going, run_now, timestamp
from ..settings import Settings
from .breaches import retraining_for
from .conditions import STATES, set_conditions
from .trainers.attempts import attempt_after, check_runnable, cleanup_time, lacks_its_job, plan_retry, retry_time
from .trainers.observe import Observed, reported, starting, under_way
from .trainers.obstacles import refusal
from .trainers.permits import next_permit
from .trainers.pods import build_job

_ORDINARY = ClusterReason.STARTING, ClusterReason.CHECKING, ClusterReason.QUEUED


def plan_release(resource: Manifest, snapshot: Snapshot, now: datetime, settings: Settings) -> Plan[ReleaseStatus]:
    before, observed = ReleaseStatus.model_validate(resource.get("status", {})), Observed(**vars(snapshot))
    status = before.model_copy(deep=True)
    is_lost = _follow_pass(status, observed, now)
    keep, create, moments = None, None, list[datetime | None]()
    try:
        release = validate(FairAutoMLRelease, resource)
        spec, cron = release.spec, release.cron()
        check_runnable(spec, release.metadata.namespace, settings)
    except JobError as error:
        _withdraw(status, error.outcome)
    else:
        status.monitor = status.monitor if spec.monitor else None
        if spec.suspend:
            _withdraw(
                status, under_way("Suspended", ClusterReason.SUSPENDED, "No pass runs until spec.suspend is false.")
            )
        else:
            due = _due_time(status, resource, cron)
            attempt = _pass_to_run(status, resource, spec, is_lost, now >= due, now)
            cleanup_at = cleanup_time(attempt, status, spec.pod, observed)
            keep = attempt.job_name if cleanup_at is None or now < cleanup_at else None
            if lacks_its_job(attempt, observed):
                create = build_job(resource, release, attempt, settings)
                if observed.refusal:
                    _show(status, refusal(observed.refusal, ClusterReason.JOB_REFUSED))
            status.next_pass_time, status.retraining = timestamp(due), retraining_for(status, spec, snapshot.related)
            moments = [due, now + LONGEST_WAIT, cleanup_at, retry_time(attempt)]

    reason, state = status.reason or status.phase, STATES.get(status.phase, "Reconciling")
    set_conditions(status, state, reason, status.message or "", resource["metadata"]["generation"], timestamp(now))
    delete = [each for each in observed.children if each["metadata"]["name"] != keep and not is_going(each)]
    permit, permit_at = next_permit(observed, keep if status.attempt and not status.attempt.finished_at else None, now)
    times = [at - now for at in (*moments, permit_at, *map(observed.given_up_at, observed.children)) if at and at > now]
    return Plan(status, _news(before, status), delete, create, min(times, default=None), permit)


def _follow_pass(status: ReleaseStatus, observed: Observed, now: datetime) -> bool:
    """Takes in what the current Job shows, and says whether it has ended without an outcome."""
    attempt = status.attempt
    if attempt is None or attempt.finished_at or (job := observed.job(attempt.job_name)) is None:
        return False
    if (outcome := observed.outcome_of(job, now)) is None:
        return True
    if outcome.phase not in STATES:
        outcome.reason = ClusterReason.CHECKING.value if outcome.reason == ClusterReason.TRAINING else outcome.reason
        # A pass that is merely due leaves the last one's word standing, or health would flicker with each.
        if status.phase not in STATES or outcome.reason not in _ORDINARY:
            _show(status, outcome)
        return False
    attempt.finished_at = status.last_pass_time = timestamp(now)
    said = next(filter(None, (reported(pod, ReleaseOutcome) for pod in reversed(observed.pods_of(job)))), None)
    is_passing_fault = outcome.exit_code == EXIT_RETRY
    # A fault must not silence a breach, so the figures go only with their version.
    if said and said.model:
        is_same = status.model and said.model.uri == status.model.uri
        status.model, status.monitor = said.model, said.monitor or (status.monitor if is_same else None)
    elif outcome.reason in (Reason.VERSION_NOT_FOUND, Reason.ALIAS_MOVED):  # no version has the alias
        status.model = None
    if not is_passing_fault:
        attempt.failures = attempt.outages = 0
    _show(status, (is_passing_fault and plan_retry(attempt, outcome, now)) or outcome)
    return False


def _due_time(status: ReleaseStatus, resource: Manifest, cron: Cron) -> datetime:
    return cron.after(datetime.fromisoformat(status.last_pass_time or resource["metadata"]["creationTimestamp"]))


def _pass_to_run(
    status: ReleaseStatus, resource: Manifest, spec: ReleaseSpec, is_lost: bool, is_due: bool, now: datetime
) -> Attempt:
    """The present one, or the next if it is time. Only an edit ends a pass that is under way."""
    last, attempt = status.attempt, attempt_after(status.attempt, resource, spec.pod, digest(spec.pass_settings()), now)
    if last is None or (last.generation, last.queue) != (attempt.generation, attempt.queue):
        _show(status, starting(attempt.job_name))
    else:
        is_asked_for, retry_at = run_now(resource) not in (None, status.last_run_now), retry_time(last)
        if not (is_lost or (last.finished_at and (is_due or is_asked_for or (retry_at and now >= retry_at)))):
            return last
        attempt.failures, attempt.outages = last.failures, last.outages
    status.attempt, status.last_run_now = attempt, run_now(resource)
    return attempt


def _withdraw(status: ReleaseStatus, outcome: Ending) -> None:
    _show(status, outcome)
    status.next_pass_time = status.retraining = None
    if attempt := status.attempt:
        attempt.retry_at, attempt.generation = None, 0


def _show(status: ReleaseStatus, outcome: Ending) -> None:
    status.phase, status.reason, status.message = outcome.phase, outcome.reason, outcome.message


def _news(before: ReleaseStatus, status: ReleaseStatus) -> list[Notice]:
    notices, model, monitor, was = [], status.model, status.monitor, before.monitor
    if model and model.uri != (before.model and before.model.uri):
        notices.append(Notice("VersionInUse", f"Version {model.version} of {model.name} is in use."))
    is_new_breach = monitor and monitor.breached_at and monitor.breached_at != (was and was.breached_at)
    if is_new_breach:
        notices.append(Notice(Reason.BREACHED, status.message or "", is_warning=True))
    if status.reason != before.reason and not (is_new_breach and status.reason == Reason.BREACHED):
        is_in_order = status.phase in ("Succeeded", "Suspended") or status.reason in _ORDINARY
        notices.append(Notice(status.reason or status.phase, status.message or "", not is_in_order))
    if monitor and monitor.traffic_stopped and not (was and was.traffic_stopped):
        message = f"The latest traffic came at {monitor.last_traffic_time}." if monitor.rows else "No traffic has come."
        notices.append(Notice("TrafficStopped", message, is_warning=True))
    if (asked := status.retraining) and asked.message != (before.retraining and before.retraining.message):
        notices.append(Notice("Retraining", asked.message or ""))
    return notices

"""Decides what should happen to one FairAutoMLSchedule, as the CronJob controller would. Pure, like `plan`."""

from dataclasses import dataclass
from datetime import datetime

from fairautoml_api import GROUP
from fairautoml_api.base import digest
from fairautoml_api.cron import Cron
from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLSchedule, validate
from fairautoml_api.resource_status import ClusterReason, LastRun, ScheduleStatus, Status
from fairautoml_api.spec import ScheduleSpec
from fairautoml_api.status import Outcome, Usage

from .. import OWNER_LABEL, Manifest
from ..runtime.plans import (
    LONGEST_WAIT,
    RUN_NOW,
    Notice,
    Plan,
    Snapshot,
    controlled_by,
    is_going,
    kueue_labels,
    run_now,
    timestamp,
)
from ..settings import Settings
from . import ledger
from .breaches import Breach, answer_in, unanswered
from .conditions import State, set_conditions
from .trainers.attempts import RETRIES, check_runnable
from .trainers.obstacles import refusal

_SCHEDULED_TIME, _TEMPLATE = f"{GROUP}/scheduled-time", f"{GROUP}/template"
_MOST_ACTIVE_LISTED = 20
_REFUSALS = (ClusterReason.JOB_REFUSED, ClusterReason.QUOTA_EXCEEDED)
_PASSING = (None, ClusterReason.STARTING, ClusterReason.DISRUPTED, ClusterReason.RETRYING)


@dataclass(frozen=True)
class _Child:
    manifest: Manifest
    status: Status

    @property
    def name(self) -> str:
        return self.manifest["metadata"]["name"]

    @property
    def scheduled_time(self) -> str:
        metadata = self.manifest["metadata"]
        return metadata.get("annotations", {}).get(_SCHEDULED_TIME, metadata["creationTimestamp"])

    @property
    def run_now(self) -> str | None:
        return run_now(self.manifest)

    @property
    def ending(self) -> str | None:
        is_current = self.status.observed_generation == self.manifest["metadata"]["generation"]
        return self.status.phase if is_current and self.status.phase in ("Succeeded", "Failed") else None

    @property
    def is_retrying_a_failure(self) -> bool:
        """It has used up its retries, and tries on because a server or a Secret may be mended."""
        attempt = self.status.attempt
        is_between_tries = self.status.phase == "Pending" or (attempt is not None and attempt.retry_at is not None)
        return attempt is not None and attempt.outages > RETRIES and is_between_tries

    @property
    def is_blocked(self) -> bool:
        return self.status.phase == "Pending" and self.status.reason not in _PASSING


def plan_schedule(resource: Manifest, snapshot: Snapshot, now: datetime, settings: Settings) -> Plan[ScheduleStatus]:
    jobs, refused = snapshot.children, snapshot.refusal
    before = ScheduleStatus.model_validate(resource.get("status", {}))
    status = before.model_copy(deep=True)
    children = sorted(
        (_Child(job, Status.model_validate(job.get("status", {}))) for job in jobs), key=lambda c: c.scheduled_time
    )
    notices = _follow_children(status, children, run_now(resource))
    notices += _follow_breaches(status, children, snapshot.related)
    children = [child for child in children if not is_going(child.manifest)]
    delete, create, recheck_after = [], None, None
    state: State = "Stalled"
    try:
        schedule = validate(FairAutoMLSchedule, resource)
        spec, cron = schedule.spec, Cron(schedule.spec.schedule, schedule.spec.time_zone)
        check_runnable(spec.job_template.spec, schedule.metadata.namespace, settings)
    except JobError as error:
        status.reason, status.message, status.next_schedule_time = error.reason.value, error.message, None
    else:
        created_at = resource["metadata"]["creationTimestamp"]
        delete = [*_beyond_history(children, spec), *_overtaken(children, status)]
        slot = None if spec.suspend else _due_slot(status, spec, cron, created_at, now, notices)
        asked = token if (token := run_now(resource)) != status.last_run_now and not slot else None
        due = slot or (now if asked else None)
        # A failed job that came back later would move the alias back to an older template.
        superseded = [child for child in children if child.is_retrying_a_failure]
        active = [child for child in children if not child.ending and child not in superseded]
        if due and not (active and spec.concurrency_policy == "Forbid"):
            delete += [
                c for c in (*superseded, *(active if spec.concurrency_policy == "Replace" else [])) if c not in delete
            ]
            create = _job_for(resource, schedule, due, asked)
        elif not (due or active or spec.suspend) and (
            breach := unanswered(schedule.metadata.name, status, snapshot.related)
        ):
            delete += [child for child in superseded if child not in delete]
            create = _job_for(resource, schedule, now, breach)
        state = _describe(status, resource, spec, cron, now)
        if due and not create and state == "Ready":
            run = "that was asked for" if asked else f"due at {timestamp(due)}"
            status.message = f"The run {run} waits for {active[-1].name} to end."
        if blocked := next((child for child in reversed(active) if child.is_blocked and child not in delete), None):
            state, status.reason = "Reconciling", blocked.status.reason
            status.message = f"{blocked.name} cannot start: {blocked.status.message}"
        if create and (refused or before.reason in _REFUSALS):
            shown = refusal(refused, ClusterReason.JOB_REFUSED) if refused else before
            state, status.reason, status.message = "Stalled", shown.reason, shown.message
        recheck_after = None if spec.suspend else min(cron.after(now) - now, LONGEST_WAIT)

    reason, message = status.reason or state, status.message or ""
    set_conditions(status, state, reason, message, resource["metadata"]["generation"], timestamp(now))
    if reason != before.reason and reason != ClusterReason.LAST_RUN_FAILED:
        notices.append(Notice(reason, message, state != "Ready"))
    return Plan(status, notices, [child.manifest for child in delete], create, recheck_after)


def _follow_children(status: ScheduleStatus, children: list[_Child], token: str | None) -> list[Notice]:
    """A run counts as started only once its job is seen, so an operator that is killed in between skips none."""
    usages = {
        c.manifest["metadata"]["uid"]: Usage(trials=c.status.total_trials, spend=c.status.total_spend) for c in children
    }
    ledger.count(status, usages)
    status.active = [child.name for child in children if not child.ending][-_MOST_ACTIVE_LISTED:] or None
    notices = []
    for child in children:
        if token and child.run_now == token != status.last_run_now:
            status.last_run_now = token
            notices.append(Notice("JobCreated", f"Created {child.name}, as {RUN_NOW} asked."))
        if not (child.run_now or answer_in(child.manifest)) and child.scheduled_time > (
            status.last_schedule_time or ""
        ):
            status.last_schedule_time = child.scheduled_time
            notices.append(Notice("JobCreated", f"Created {child.name}, which was due at {child.scheduled_time}."))
        if child.ending == "Succeeded" and child.status.attempt:
            status.last_successful_time = max(status.last_successful_time or "", child.status.attempt.finished_at or "")
    last = status.last_run
    newest = next((child for child in reversed(children) if child.ending), None)
    if newest and (last is None or newest.scheduled_time >= last.scheduled_time):
        outcome = Outcome(**{name: getattr(newest.status, name) for name in Outcome.model_fields})
        if last and not (outcome.run_id or outcome.holders):  # an outage must not silence the alert on a failing holder
            outcome.holders, outcome.champion = last.outcome.holders, last.outcome.champion
        if last and not outcome.run_id:
            outcome.data_fingerprint = last.outcome.data_fingerprint
        if outcome.data_fingerprint != (last and last.outcome.data_fingerprint):
            status.last_new_data_time = newest.scheduled_time
        template = newest.manifest["metadata"].get("annotations", {}).get(_TEMPLATE, "")
        status.last_run = LastRun(
            job_name=newest.name, scheduled_time=newest.scheduled_time, template=template, outcome=outcome
        )
        if last is None or (last.job_name, last.outcome.reason) != (newest.name, outcome.reason):
            message = f"{newest.name}: {outcome.message}"
            notices.append(Notice(outcome.reason or outcome.phase, message, outcome.phase == "Failed"))
    return notices


def _follow_breaches(status: ScheduleStatus, children: list[_Child], releases: list[Manifest]) -> list[Notice]:
    earlier = {each.release: each for each in status.breaches or []}
    # By when they were made. An old job that the history keeps must not pass for a later one that it has dropped.
    jobs = (child.manifest for child in children if child.scheduled_time >= (status.last_breach_time or ""))
    latest = earlier | {answer.release: answer for answer in map(answer_in, jobs) if answer}
    times = (child.scheduled_time for child in children if answer_in(child.manifest))
    status.last_breach_time = max([status.last_breach_time or "", *times]) or None
    names = {release["metadata"]["name"] for release in releases}
    status.breaches = [each for name, each in sorted(latest.items()) if name in names] or None
    new = (each for each in status.breaches or [] if each != earlier.get(each.release))
    return [
        Notice("JobCreated", f"Created {each.job_name}, as the release {each.release} is breached.") for each in new
    ]


def _due_slot(
    status: ScheduleStatus, spec: ScheduleSpec, cron: Cron, created_at: str, now: datetime, notices: list[Notice]
) -> datetime | None:
    """Of several missed runs, only the latest."""
    slot, deadline = cron.latest(now), spec.starting_deadline_seconds
    if timestamp(slot) <= max(created_at, status.last_schedule_time or "", status.last_missed_time or ""):
        return None
    if deadline is not None and int((now - slot).total_seconds()) > deadline:
        status.last_missed_time = timestamp(slot)
        message = f"The run due at {timestamp(slot)} could not start within startingDeadlineSeconds."
        notices.append(Notice("MissedSchedule", message, is_warning=True))
        return None
    return slot


def _beyond_history(children: list[_Child], spec: ScheduleSpec) -> list[_Child]:
    """A failed job that will be tried again is no history yet."""
    limits = {"Succeeded": spec.successful_jobs_history_limit, "Failed": spec.failed_jobs_history_limit}
    settled = [child for child in reversed(children) if not child.is_retrying_a_failure]
    return [child for ending, limit in limits.items() for child in [c for c in settled if c.ending == ending][limit:]]


def _overtaken(children: list[_Child], status: ScheduleStatus) -> list[_Child]:
    """Once a later run has registered, an earlier one could only move the alias back to older data or settings."""
    last = status.last_run
    succeeded = last.scheduled_time if last and last.outcome.phase == "Succeeded" else ""
    unsettled = (child for child in children if not child.ending or child.is_retrying_a_failure)
    return [child for child in unsettled if child.scheduled_time < succeeded]


def _describe(status: ScheduleStatus, resource: Manifest, spec: ScheduleSpec, cron: Cron, now: datetime) -> State:
    if spec.suspend:
        status.next_schedule_time = status.due_time = None
        status.reason, status.message = ClusterReason.SUSPENDED.value, "No run starts until spec.suspend is false."
        return "Ready"
    status.next_schedule_time, last = timestamp(cron.after(now)), status.last_run
    since = status.last_successful_time or resource["metadata"]["creationTimestamp"]
    status.due_time = timestamp(cron.after(datetime.fromisoformat(since)))
    # After an edit that may mend it, a sync must not stay failed until the next run.
    if last and last.outcome.phase == "Failed" and last.template == digest(resource["spec"]["jobTemplate"]):
        status.reason = ClusterReason.LAST_RUN_FAILED.value
        status.message = f"{last.job_name} ended as {last.outcome.reason}: {last.outcome.message}"
        return "Stalled"
    status.reason, status.message = (
        ClusterReason.SCHEDULED.value,
        f"The next run is due at {status.next_schedule_time}.",
    )
    return "Ready"


def _job_for(resource: Manifest, schedule: FairAutoMLSchedule, due: datetime, cause: str | Breach | None) -> Manifest:
    suffix = digest(cause) if cause else int(due.timestamp()) // 60  # so no run is made twice
    job = schedule.job(f"{schedule.metadata.name}-{suffix}")
    metadata, own = job["metadata"], resource["metadata"]
    metadata["labels"] = kueue_labels(own.get("labels", {})) | metadata["labels"] | {OWNER_LABEL: own["uid"]}
    metadata["annotations"] |= {_SCHEDULED_TIME: timestamp(due), _TEMPLATE: digest(resource["spec"]["jobTemplate"])}
    metadata["annotations"].pop(RUN_NOW, None)
    if isinstance(cause, Breach):
        cause.mark(job)
    elif cause:
        metadata["annotations"][RUN_NOW] = cause
    metadata["ownerReferences"] = controlled_by(resource)
    return job

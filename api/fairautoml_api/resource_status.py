"""The resources' status: a trainer's outcome, and what the operator must remember."""

from enum import StrEnum
from typing import Literal

from .pod_link import LiveProgress
from .status import Outcome, Spend, StatusModel, Trials, Usage


class ClusterReason(StrEnum):
    """The reasons that only the operator gives."""

    STARTING = "Starting"
    TRAINING = "Training"
    CHECKING = "Checking"
    SUSPENDED = "Suspended"
    QUEUED = "Queued"
    DISRUPTED = "Disrupted"
    RETRYING = "Retrying"
    JOB_REFUSED = "JobRefused"
    POD_REFUSED = "PodRefused"
    QUOTA_EXCEEDED = "QuotaExceeded"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_PULL_BACK_OFF = "ImagePullBackOff"
    SECRET_NOT_FOUND = "SecretNotFound"
    VOLUME_NOT_MOUNTED = "VolumeNotMounted"
    CONTAINER_NOT_STARTED = "ContainerNotStarted"
    OOM_KILLED = "OOMKilled"
    EVICTED = "Evicted"
    TRAINER_CRASHED = "TrainerCrashed"
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    SCHEDULED = "Scheduled"
    LAST_RUN_FAILED = "LastRunFailed"


class Condition(StatusModel):
    type: Literal["Ready", "Reconciling", "Stalled"]
    """Ready: all is as the spec asks. Reconciling: work is under way. Stalled: it needs a person."""
    status: Literal["True", "False"]
    """Whether the condition holds."""
    reason: str
    """Why, in one word."""
    message: str
    """Why, in a sentence."""
    observed_generation: int
    """The generation of the spec that this condition describes."""
    last_transition_time: str
    """When the condition's status last changed."""


class Counted(Usage):
    uid: str
    """The pod or job."""


class Reconciled(StatusModel):
    observed_generation: int | None = None
    """The generation of the spec that this status describes; -1 until the operator has seen the resource."""
    conditions: list[Condition] = []
    """Ready, Reconciling and Stalled, as kstatus defines them."""


class Spending(Reconciled):
    total_trials: Trials = Trials()
    """The trials of all runs of this resource. It only grows."""
    total_spend: Spend = Spend()
    """The spend of all runs of this resource. It only grows."""
    counted: list[Counted] | None = None
    """What the totals already hold of each pod, or each job of a schedule, that still exists."""


class Attempt(StatusModel):
    number: int
    """How many Jobs have been started for this resource."""
    job_name: str
    """The batch Job."""
    inputs: str
    """A hash of the fields that affect the outcome."""
    request: str
    """The same for all Jobs since those fields last changed."""
    generation: int
    """The generation of the spec that the Job was made from."""
    queue: str | None = None
    """The Kueue queue that the Job was made for."""
    failures: int = 0
    """How many of the request's Jobs have failed since the last edit, disruptions and outages aside."""
    outages: int = 0
    """How many have failed for a reason that is retried without limit."""
    started_at: str | None = None
    """When the first of those Jobs was planned. spec.deadline counts from here."""
    finished_at: str | None = None
    """When the Job's outcome was stored here."""
    retry_at: str | None = None
    """When the next Job starts, if this one's failure is worth retrying."""


class Status(Spending, Outcome):
    progress: LiveProgress | None = None
    """How far the running trainer is."""
    attempt: Attempt | None = None
    """The latest Job."""


class LastRun(StatusModel):
    job_name: str
    """The FairAutoMLJob, which the history limits may have removed."""
    scheduled_time: str
    """When it was due."""
    template: str
    """A hash of the template that it was made from."""
    outcome: Outcome
    """How it ended. If it judged no incumbents, those of the run before stand, and so does its data's fingerprint."""


class AnsweredBreach(StatusModel):
    release: str
    """The FairAutoMLRelease."""
    request: str
    """As in its status.retraining."""
    job_name: str
    """The FairAutoMLJob that was started."""


class ScheduleStatus(Spending):
    reason: str | None = None
    """Scheduled, Suspended, LastRunFailed, InvalidSpec, or what keeps its job from starting."""
    message: str | None = None
    """What happened, and what to do about it."""
    active: list[str] | None = None
    """The jobs that have not finished; the latest 20 at most."""
    last_schedule_time: str | None = None
    """When the latest job was due."""
    last_missed_time: str | None = None
    """When the latest run was due that startingDeadlineSeconds skipped."""
    next_schedule_time: str | None = None
    """When the next run is due. Absent while suspended."""
    last_successful_time: str | None = None
    """When a job last ended as Registered or Unchanged."""
    due_time: str | None = None
    """When the first run after that was or is due. Far in the past, it means that retraining is stale."""
    last_new_data_time: str | None = None
    """When the first run that found the present data was due."""
    last_run_now: str | None = None
    """The latest value of the annotation fairautoml.dev/run-now that has started a run."""
    last_breach_time: str | None = None
    """When a breach last started a run."""
    breaches: list[AnsweredBreach] | None = None
    """For each release that names this schedule, the latest breach that has started a run."""
    last_run: LastRun | None = None
    """The latest job that has finished."""

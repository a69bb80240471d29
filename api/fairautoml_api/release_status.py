"""What one pass of a FairAutoMLRelease reports, and the resource's status."""

from typing import ClassVar

from .resource_status import Attempt, Reconciled
from .status import ConstraintResult, Ending, StatusModel, Tally, Verdict, WorstConstraint


class ReleasedVersion(StatusModel):
    name: str
    """The registered model's name."""
    version: str
    """The version that has the alias."""
    uri: str
    """Where MLflow loads it from."""
    storage_uri: str
    """Where its files are, as for KServe's storageUri. An mlflow-artifacts: URI is reached through the server."""
    tracking_uri: str
    """The MLflow server."""
    verdict: Verdict | None = None
    """Its audit's verdict. Absent if no job audited it."""
    standing: str | None = None
    """What its tag fairautoml.standing says today: Breached, FailedRetest, NotMeasured, NoBreach or PassedRetest."""
    released_at: str | None = None
    """When a release last pointed an alias at it."""
    revision: str | None = None
    """The Git revision of that release."""


class RowCounts(Tally):
    rows: int = 0
    """The decisions of this version that have been read, each id once."""
    repeated: int = 0
    """Rows that were left out, as their id had come before."""
    undecided: int = 0
    """Rows that were left out, as they have no decision."""
    of_other_versions: int = 0
    """Rows that were read and left out, as their time, version or id is of another version."""
    unjoined: int = 0
    """Of `rows`, those that lack an attribute and whose id the attributes' table does not have."""
    without_group: int = 0
    """Of `rows`, those that some constraint cannot place, as an attribute is blank or unjoined."""
    matured: int = 0
    """Rows that have reached outcomes.delay."""
    without_outcome: int = 0
    """Of `matured`, those that had no outcome then."""


class WatchedConstraint(StatusModel):
    name: str
    """The constraint's name."""
    breached: bool = False
    """Whether the sequential test has found it outside its limit."""
    recent: ConstraintResult | None = None
    """On the latest batches that hold 5,000 rows. Absent until there are groups to compare."""
    lifetime: ConstraintResult | None = None
    """On all rows, with an interval that holds however often it is looked at."""


class MonitorStatus(RowCounts):
    breached_at: str | None = None
    """The time of the rows that raised the alarm. A breach stands for as long as the version is in use."""
    evidence: float = 0
    """The e-value against the model's being within its limits. At 20 the alarm is raised."""
    worst_constraint: WorstConstraint | None = None
    """Of the recent figures, the one that is least within its limit."""
    uncovered: float = 0
    """The share of the latest rows that lack an attribute; or 1 if they hold no two groups to compare."""
    files: int = 0
    """Files that have been read."""
    waiting_files: int = 0
    """Files that are due, and wait for a table or a response that is behind."""
    changed_files: int = 0
    """Files that were overwritten and not read again, as no id tells their new rows from the old."""
    expired_files: int = 0
    """Files that were deleted before outcomes.delay."""
    unreadable_files: int = 0
    """Files that could not be read. Each pass tries them again."""
    last_traffic_time: str | None = None
    """When the latest file that had a new row was written."""
    traffic_stopped: bool = False
    """Whether that was longer ago than traffic.maxSilence."""
    run_id: str | None = None
    """The MLflow run that holds the counts and the page of their history."""
    constraints: list[WatchedConstraint] = []
    """Each constraint that is watched."""


class ReleaseOutcome(Ending):
    model: ReleasedVersion | None = None
    """The version in use."""
    monitor: MonitorStatus | None = None
    """How its decisions stand."""

    long_fields: ClassVar[tuple[str, ...]] = ("message",)

    def drop_a_detail(self) -> bool:
        constraints = self.monitor.constraints if self.monitor else []
        if len(constraints) < 2 or len(self.message or "") > 600:
            return False
        constraints.remove(min(constraints, key=lambda c: (c.breached, c.recent.severity if c.recent else (0, 0))))
        return True


class Retraining(StatusModel):
    schedule: str
    """The FairAutoMLSchedule."""
    request: str
    """The same until the version or its traffic changes."""
    message: str | None = None
    """What has come of it."""


class ReleaseStatus(Reconciled, ReleaseOutcome):
    attempt: Attempt | None = None
    """The latest pass."""
    last_pass_time: str | None = None
    """When a pass last ended."""
    next_pass_time: str | None = None
    """When the first pass after that was or is due. Absent while suspended."""
    last_run_now: str | None = None
    """The latest value of the annotation fairautoml.dev/run-now that has started a pass."""
    retraining: Retraining | None = None
    """What a breach asks of monitor.retrain."""

"""A FairAutoMLRelease's spec: which version is in use, and how its decisions are watched."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..base import IntOrString, ObjectName, Period, Rule, SpecModel, Text
from .csv import CsvSpec
from .data import S3Spec, Uri, uri_rule
from .fairness import RATE_METRICS, ConstraintSpec, GroupingSpec
from .job import CLUSTER_FIELDS, Task
from .pod import PodSpec
from .registry import CHAMPION, AliasName, ModelName, RegistrySpec
from .schedule import NO_ZONE_IN_THE_SCHEDULE, CronLine, TimeZone

Moment = Annotated[str, Field(max_length=20, pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?$")]


class ReleaseRegistrySpec(RegistrySpec):
    model_name: ModelName | None = None
    """The registered model. By default NAMESPACE.NAME."""
    alias: AliasName = CHAMPION
    """The alias of the version in use."""
    allow_foreign_model: bool = False
    """Allows a registered model that another namespace, or someone else, made; and a version that no job audited."""


class TrafficSpec(SpecModel):
    uri: Uri
    """A prefix that gains files, as s3://bucket/prefix/, or a folder. They are CSV or Parquet tables, or KServe's
    inference logs, whose names end in .json."""
    decision_column: Text | None = None
    """The decision that was served. Without it, the version is run on a table's rows. In KServe's logs it chooses among
    several outputs."""
    decision_labels: Annotated[dict[str, IntOrString], Field(max_length=128)] = {}
    """The model's label for each logged decision that is spelt otherwise, as in {approve: repaid}. "" means that none
    was made."""
    id_column: Text | None = None
    """Rows with the same value here count once, and attributes and outcomes are joined by it. Where people apply again,
    name the person. By default the version's data.idColumn, if the traffic has it and nothing is joined."""
    time_column: Text | None = None
    """The date or moment of each decision, in UTC unless it has a zone. Without it, a row dates from when its file was
    written."""
    version_column: Text | None = None
    """The number of the version that made each decision, as in 3 or v3. Without it, a row belongs to the version
    that had the alias at its time."""
    since: Moment | None = None
    """Earlier rows are left out, as in 2027-01-31 or 2027-01-31T12:00:00Z. An edit counts afresh."""
    max_silence: Period | None = None
    """How long there may be no new row before the traffic counts as stopped. By default three days, or twice the time
    between two passes if that is longer."""
    csv: CsvSpec = CsvSpec()
    """What cannot be inferred from a CSV or TSV file."""
    s3: S3Spec = S3Spec()
    """How to reach the object store, for attributes and outcomes too."""

    rules = (uri_rule("uri", "uri"),)


class AttributesSpec(SpecModel):
    uri: Uri
    """A table, or a prefix of them, with traffic.idColumn and the attributes. Of one id's rows, the latest counts."""
    csv: CsvSpec = CsvSpec()
    """What cannot be inferred from a CSV or TSV file."""

    rules = (uri_rule("uri", "uri"),)


class OutcomesSpec(SpecModel):
    uri: Uri
    """A table, or a prefix of them, with traffic.idColumn and the outcome. Of one id's rows, the latest counts."""
    column: Text | None = None
    """The outcome's column. By default the version's data.target."""
    delay: Period
    """The age at which a file of traffic is joined to its outcomes, once and for all, such as 90d. Outcomes that come
    early are not typical, so give them all time to arrive."""
    csv: CsvSpec = CsvSpec()
    """What cannot be inferred from a CSV or TSV file."""

    rules = (uri_rule("uri", "uri"),)


class PolicySpec(SpecModel):
    constraints: Annotated[list[ConstraintSpec], Field(min_length=1, max_length=16)]
    """As in a job's fairness."""
    groups: Annotated[list[GroupingSpec], Field(max_length=16)] = []
    """As in a job's fairness."""
    task: Task = "BinaryClassification"
    """As in a job."""
    labels: Annotated[list[IntOrString], Field(min_length=2, max_length=100)] = [0, 1]
    """All the decisions that a classifier can make. 0 and 1 stand for false and true too."""
    positive_label: IntOrString | None = None
    """As in a job's data."""
    favorable_label: IntOrString | None = None
    """As in a job's data."""
    loss: Literal["MSE", "MAE"] = "MSE"
    """What maxLoss caps in regression."""

    rules = (
        Rule(
            "constraints",
            "Regression has no rates to compare: use metric BoundedGroupLoss",
            f"self.?task.orValue('') != 'Regression' || self.constraints.all(c, !(c.metric in {list(RATE_METRICS)}))",
            lambda own: own.task != "Regression" or all(c.metric not in RATE_METRICS for c in own.constraints),
        ),
    )


class MonitorSpec(SpecModel):
    schedule: CronLine
    """When a pass reads the new traffic, written as a FairAutoMLSchedule's."""
    time_zone: TimeZone = "UTC"
    """The schedule's time zone, such as Europe/Paris."""
    traffic: TrafficSpec
    """The decisions that were served, or the rows that were decided."""
    attributes: AttributesSpec | None = None
    """The people's attributes, where the traffic lacks them."""
    outcomes: OutcomesSpec | None = None
    """What became of the people. Without it, the constraints that need labels are not watched."""
    policy: PolicySpec | None = None
    """What a version that no job made is held to. A job's version has its own constraints and groups. An edit
    counts afresh."""
    retrain: ObjectName | None = None
    """A FairAutoMLSchedule in this namespace, which a breach starts. Ignored outside a cluster."""
    restart_token: IntOrString | None = None
    """A new value drops the counts and any breach, and reads the traffic again: for when the traffic was wrong."""

    rules = (
        NO_ZONE_IN_THE_SCHEDULE,
        Rule(
            "traffic.idColumn",
            "attributes and outcomes are joined by it: name it",
            "has(self.traffic.idColumn) || !has(self.attributes) && !has(self.outcomes)",
            lambda own: own.traffic.id_column or not (own.attributes or own.outcomes),
        ),
    )


class ReleaseSpec(SpecModel):
    registry: ReleaseRegistrySpec = ReleaseRegistrySpec()
    """The registered model, and its alias."""
    version: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """An edit of this points the alias at that version. Without it, the alias is followed."""
    monitor: MonitorSpec | None = None
    """Watches the version's decisions. Without it, a pass checks the registry every hour."""
    rerun_token: IntOrString | None = None
    """A new value points the alias at `version` again, after a person has moved it."""
    pod: PodSpec = PodSpec()
    """The pod of each pass. Ignored outside a cluster."""
    suspend: bool = False
    """Runs no pass, so the alias stays and nothing is watched. Ignored outside a cluster."""

    @property
    def timetable(self) -> tuple[str, str]:
        return (self.monitor.schedule, self.monitor.time_zone) if self.monitor else ("@hourly", "UTC")

    def pass_settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude=set(CLUSTER_FIELDS))

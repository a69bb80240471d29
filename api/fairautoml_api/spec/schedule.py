"""A FairAutoMLSchedule's spec, with CronJob's fields."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Rule, SpecModel
from .job import JobSpec

HistoryLimit = Annotated[int, Field(ge=0, le=100)]
CronLine = Annotated[str, Field(min_length=1, max_length=253)]
TimeZone = Annotated[str, Field(min_length=1, max_length=63)]
NO_ZONE_IN_THE_SCHEDULE = Rule(
    "schedule",
    "must not name a time zone: use timeZone",
    "!self.schedule.contains('TZ=')",
    lambda spec: "TZ=" not in spec.schedule,
)


class TemplateMetadata(SpecModel):
    labels: dict[str, str] = {}
    """Labels for each job. The schedule's own are not passed on, except Kueue's."""
    annotations: dict[str, str] = {}
    """Annotations for each job. The schedule's own are not passed on, except its Git revision."""


class JobTemplate(SpecModel):
    metadata: TemplateMetadata = TemplateMetadata()
    """What each job's metadata gets."""
    spec: JobSpec
    """A FairAutoMLJob's spec. Its registry.modelName defaults to NAMESPACE.NAME of the schedule."""


class ScheduleSpec(SpecModel):
    schedule: CronLine
    """When to run: five cron fields, such as "0 3 * * 1", or @hourly, @daily, @weekly, @monthly or @yearly."""
    time_zone: TimeZone = "UTC"
    """The schedule's time zone, such as Europe/Paris."""
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] = "Allow"
    """What happens when a run is due while another is active: both run (Allow), the new one waits (Forbid), or the
    old one is deleted (Replace)."""
    starting_deadline_seconds: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    """A run that cannot start within this time of being due is skipped. Without it, the latest missed run starts
    however late."""
    suspend: bool = False
    """Starts no further runs. Those that have started go on."""
    successful_jobs_history_limit: HistoryLimit = 3
    """How many succeeded jobs are kept. Their models stay in MLflow either way."""
    failed_jobs_history_limit: HistoryLimit = 1
    """How many failed jobs are kept."""
    job_template: JobTemplate
    """The FairAutoMLJob that each run makes. An edit applies from the next run."""

    rules = (NO_ZONE_IN_THE_SCHEDULE,)

"""Prometheus metrics, made from the resources' status at each scrape, so that a restart loses nothing."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client.core import Metric

from fairautoml_api import KIND, RELEASE_KIND, SCHEDULE_KIND
from fairautoml_api.release_status import ReleaseStatus
from fairautoml_api.resource_status import ClusterReason, Reconciled, ScheduleStatus, Spending
from fairautoml_api.status import Ending, Outcome

from .. import Key
from .families import ConstraintGauges, counter, gauge
from .release_metrics import release_metrics


class StatusCollector:
    def __init__(self, statuses: dict[Key, Reconciled]) -> None:
        self.statuses = statuses

    def collect(self) -> Iterator[Metric]:
        spend = counter("spend_seconds", "Worker-seconds of search, by what they went on.", "activity")
        trials = counter("trials", "Trials run, without and with mitigation.", "activity")
        jobs = gauge(
            "jobs", "1 for each job, and each schedule's last run, under its phase and reason.", "phase", "reason"
        )
        fair_loss = gauge("fair_loss", "The chosen model's loss on the audit rows.")
        plain_loss = gauge("unconstrained_loss", "The audit loss of the best trial without mitigation.")
        incumbents = gauge(
            "holder_passes",
            "1 if the version behind an alias passes on the latest audit rows.",
            "alias",
            "version",
            "replaced",
        )
        waiting = gauge(
            "cannot_start", "1 while a job, a schedule's, or a release's pass has no running pod.", "reason"
        )
        unchanged = gauge("data_unchanged_seconds", "How long a schedule's runs have found the same data.")
        times = {
            "due_time": gauge(
                "retraining_due_timestamp_seconds", "When a schedule's first run since a success is due."
            ),
            "last_successful_time": gauge("last_success_timestamp_seconds", "When a schedule's job last succeeded."),
        }
        constraints = ConstraintGauges("constraint", "as in the status")
        releases = {key: status for key, status in self.statuses.items() if isinstance(status, ReleaseStatus)}
        for key, status in self.statuses.items():
            kind = RELEASE_KIND if key in releases else SCHEDULE_KIND if isinstance(status, ScheduleStatus) else KIND
            resource = [key.namespace, kind, key.name]
            if reason := _obstacle(status):
                waiting.add_metric([*resource, reason], 1)
            if not isinstance(status, Spending):
                continue
            total = status.total_spend
            spend.add_metric([*resource, "search"], total.search_seconds)
            spend.add_metric([*resource, "effective_mitigation"], total.effective_mitigation_seconds)
            spend.add_metric([*resource, "wasted_mitigation"], total.wasted_mitigation_seconds)
            trials.add_metric([*resource, "search"], status.total_trials.search)
            trials.add_metric([*resource, "mitigation"], status.total_trials.mitigation)
            for field, family in times.items():
                if moment := getattr(status, field, None):
                    family.add_metric(resource, datetime.fromisoformat(moment).timestamp())
            if isinstance(status, ScheduleStatus) and status.last_run and status.last_new_data_time:
                first, last = map(datetime.fromisoformat, (status.last_new_data_time, status.last_run.scheduled_time))
                unchanged.add_metric(resource, (last - first).total_seconds())
            if (outcome := _outcome_of(status)) is None:
                continue
            jobs.add_metric([*resource, outcome.phase, outcome.reason or ""], 1)
            for family, loss in ((fair_loss, outcome.loss), (plain_loss, outcome.unconstrained_loss)):
                if loss is not None:
                    family.add_metric(resource, loss)
            for incumbent in outcome.holders or []:
                if incumbent.passes is not None:
                    incumbents.add_metric(
                        [*resource, incumbent.alias, incumbent.version, str(incumbent.replaced).lower()],
                        incumbent.passes,
                    )
            for result in outcome.constraints or []:
                constraints.add(resource, result)
        yield from (spend, trials, jobs, fair_loss, plain_loss, incumbents, waiting, unchanged)
        yield from (*times.values(), *constraints.families.values(), *release_metrics(releases))


def _obstacle(status: Reconciled) -> str | None:
    if isinstance(status, ScheduleStatus):
        in_order = ClusterReason.SCHEDULED, ClusterReason.SUSPENDED, ClusterReason.LAST_RUN_FAILED
        return None if status.reason in in_order else status.reason
    assert isinstance(status, Ending)
    return status.reason if status.phase == "Pending" and status.reason != ClusterReason.RETRYING else None


def _outcome_of(status: Reconciled) -> Outcome | None:
    if isinstance(status, ScheduleStatus):
        return status.last_run.outcome if status.last_run else None
    return status if isinstance(status, Outcome) else None

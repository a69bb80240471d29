"""Prometheus metrics, made from the resources' status at each scrape, so that a restart loses nothing."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from fairautoml_api import KIND
from fairautoml_api.status import Status

# `job` and `namespace` belong to Prometheus.
_RESOURCE = ["resource_namespace", "resource_kind", "resource_name"]


class StatusCollector:
    def __init__(self) -> None:
        self.statuses: dict[tuple[str, str], Status] = {}

    def collect(self) -> Iterator[Metric]:
        spend = _counter("spend_seconds", "Worker-seconds of search, by what they went on.", "activity")
        trials = _counter("trials", "Trials run, without and with mitigation.", "activity")
        jobs = _gauge("jobs", "1 for each resource, under its phase and reason.", "phase", "reason")
        fair_loss = _gauge("fair_loss", "The chosen model's loss on the audit rows.")
        plain_loss = _gauge("unconstrained_loss", "The audit loss of the best trial without mitigation.")
        holders = _gauge(
            "holder_passes", "1 if an alias's holder passes on the latest audit rows.", "alias", "version", "replaced"
        )
        constraints = {
            field: _gauge(f"constraint_{field}", text, "constraint", "kind")
            for field, text in (
                ("value", "The constraint's gap, ratio or worst group's loss on the audit rows."),
                ("lower", "The lower end of the value's 95% interval."),
                ("upper", "The upper end of the value's 95% interval."),
                ("limit", "The constraint's limit."),
            )
        }
        for (namespace, name), status in self.statuses.items():
            resource, total = [namespace, KIND, name], status.total_spend
            spend.add_metric([*resource, "search"], total.search_seconds)
            spend.add_metric([*resource, "effective_mitigation"], total.effective_mitigation_seconds)
            spend.add_metric([*resource, "wasted_mitigation"], total.wasted_mitigation_seconds)
            trials.add_metric([*resource, "search"], status.total_trials.search)
            trials.add_metric([*resource, "mitigation"], status.total_trials.mitigation)
            jobs.add_metric([*resource, status.phase, status.reason or ""], 1)
            for family, loss in ((fair_loss, status.loss), (plain_loss, status.unconstrained_loss)):
                if loss is not None:
                    family.add_metric(resource, loss)
            for holder in status.holders or []:
                if holder.passes is not None:
                    holders.add_metric(
                        [*resource, holder.alias, holder.version, str(holder.replaced).lower()], holder.passes
                    )
            for result in status.constraints or []:
                kind = "difference" if result.max_difference else "ratio" if result.min_ratio else "loss"
                for field, family in constraints.items():
                    family.add_metric([*resource, result.name, kind], getattr(result, field))
        yield from (spend, trials, jobs, fair_loss, plain_loss, holders, *constraints.values())


def _counter(name: str, text: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"fairautoml_{name}", text, labels=[*_RESOURCE, *labels])


def _gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"fairautoml_{name}", text, labels=[*_RESOURCE, *labels])

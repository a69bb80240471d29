"""Metric families that carry a resource's labels."""

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from fairautoml_api.status import ConstraintResult

# `job` and `namespace` belong to Prometheus.
_RESOURCE = ["resource_namespace", "resource_kind", "resource_name"]


def counter(name: str, text: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"fairautoml_{name}", text, labels=[*_RESOURCE, *labels])


def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"fairautoml_{name}", text, labels=[*_RESOURCE, *labels])


class ConstraintGauges:
    def __init__(self, prefix: str, where: str, *labels: str) -> None:
        texts = {
            "value": f"The constraint's gap, ratio or worst group's loss, {where}.",
            "lower": "The lower end of the value's 95% interval.",
            "upper": "The upper end of the value's 95% interval.",
            "limit": "The constraint's limit.",
        }
        self.families = {name: gauge(f"{prefix}_{name}", texts[name], "constraint", "kind", *labels) for name in texts}

    def add(self, resource: list[str], result: ConstraintResult, *labels: str) -> None:
        kind = "difference" if result.max_difference else "ratio" if result.min_ratio else "loss"
        for name, family in self.families.items():
            family.add_metric([*resource, result.name, kind, *labels], getattr(result, name))

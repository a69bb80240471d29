"""The releases' metrics."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client.core import Metric

from fairautoml_api import RELEASE_KIND
from fairautoml_api.release_status import ReleaseStatus, RowCounts

from .. import Key
from .families import ConstraintGauges, gauge


def release_metrics(statuses: dict[Key, ReleaseStatus]) -> Iterator[Metric]:
    releases = gauge(
        "releases", "1 for each release, under its version, phase and reason.", "version", "phase", "reason"
    )
    due = gauge("release_pass_due_timestamp_seconds", "When the first pass since the last one that ended is due.")
    rows = gauge("release_rows", "The version's rows, as status.monitor counts them.", "count")
    constraints = ConstraintGauges("release_constraint", "in the served decisions", "window")
    # Without a label for the version, so that an alert ends as soon as another is released.
    figures = {
        "breached": gauge("release_breached", "1 if the version in use has breached its limits."),
        "evidence": gauge("release_evidence", "The e-value against the version; the alarm is at 20."),
        "uncovered": gauge("release_uncovered", "The share of the latest rows that no constraint can place."),
        "traffic_stopped": gauge("release_traffic_stopped", "1 if no row has come for traffic.maxSilence."),
    }
    for key, status in statuses.items():
        resource = [key.namespace, RELEASE_KIND, key.name]
        releases.add_metric(
            [*resource, status.model.version if status.model else "", status.phase, status.reason or ""], 1
        )
        if status.next_pass_time:
            due.add_metric(resource, datetime.fromisoformat(status.next_pass_time).timestamp())
        if (monitor := status.monitor) is None:
            continue
        for name, family in figures.items():
            family.add_metric(resource, bool(monitor.breached_at) if name == "breached" else getattr(monitor, name))
        for name in RowCounts.model_fields:
            rows.add_metric([*resource, name], getattr(monitor, name))
        for each in monitor.constraints:
            for window, result in (("recent", each.recent), ("lifetime", each.lifetime)):
                if result:
                    constraints.add(resource, result, window)
    yield from (releases, due, rows, *figures.values(), *constraints.families.values())

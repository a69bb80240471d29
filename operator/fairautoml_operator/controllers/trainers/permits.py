"""Which pod may write to the registry. A signal can be lost, so a trainer needs a permit where it might have been told
to stop: one that is superseded, suspended or cut off gets none."""

from contextlib import suppress
from datetime import datetime, timedelta

from ... import Manifest
from ...runtime.plans import PERMIT_ANNOTATION, is_going
from .observe import Observed, running_since

_BETWEEN_PERMITS = timedelta(seconds=0.5)
# A NetworkPolicy may keep a pod from asking, so one that stays silent gets its permits unasked.
_SILENT_FOR, _BETWEEN_UNASKED_PERMITS = timedelta(seconds=10), timedelta(seconds=5)
# A permit's lifetime, and the time-outs of a request that was sent under it.
_HANDOVER = timedelta(minutes=2)


def next_permit(observed: Observed, job_name: str | None, now: datetime) -> tuple[Manifest | None, datetime | None]:
    """The pod that gets a permit now, or else when one is due. `job_name` is the Job that runs the present spec."""
    job = observed.job(job_name) if job_name else None
    if job is None or is_going(job) or not (pods := observed.pods_of(job)):
        return None, None
    pod = pods[-1]
    report, started = observed.reports.get(pod["metadata"]["uid"]), running_since(pod)
    if started is None or (report and not report.awaits_permit):
        return None, None
    waits: list[tuple[datetime | None, timedelta]] = [(started, timedelta(0) if report else _SILENT_FOR)]
    waits += [(_last_permit(pod), _BETWEEN_PERMITS if report else _BETWEEN_UNASKED_PERMITS)]
    # An earlier pod's write must not land after this one's.
    waits += [(_last_permit(other), _HANDOVER) for other in observed.pods if other is not pod and running_since(other)]
    due = max(since + wait for since, wait in waits if since)
    return (pod, None) if now >= due else (None, due)


def _last_permit(pod: Manifest) -> datetime | None:
    with suppress(KeyError, ValueError):
        return datetime.fromisoformat(pod["metadata"]["annotations"][PERMIT_ANNOTATION]).astimezone()
    return None

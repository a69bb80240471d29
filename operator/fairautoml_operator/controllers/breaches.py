"""How a breach starts a schedule. The release asks in its status and the schedule answers in its own, so the operator
edits nothing that Git owns."""

from typing import NamedTuple

from fairautoml_api import GROUP
from fairautoml_api.base import digest
from fairautoml_api.release_status import ReleaseStatus, Retraining
from fairautoml_api.resource_status import AnsweredBreach, ScheduleStatus
from fairautoml_api.spec import ReleaseSpec
from fairautoml_api.spec.registry import CANDIDATE, CHAMPION

from .. import Manifest
from .trainers.pods import OTHER_ALIAS_ANNOTATION

_RELEASE, _REQUEST = f"{GROUP}/release", f"{GROUP}/breach"


class Breach(NamedTuple):
    release: str
    request: str
    alias: str
    """The release's."""

    def mark(self, job: Manifest) -> None:
        """Only a person, or Git, puts a version into use."""
        job["metadata"]["annotations"] |= {_RELEASE: self.release, _REQUEST: self.request}
        if (registry := job["spec"]["registry"]).get("alias", CANDIDATE) in (CHAMPION, self.alias):
            registry["alias"] = "challenger" if self.alias == CANDIDATE else CANDIDATE
            job["metadata"]["annotations"][OTHER_ALIAS_ANNOTATION] = registry["alias"]


def retraining_for(status: ReleaseStatus, spec: ReleaseSpec, schedules: list[Manifest]) -> Retraining | None:
    name, monitor = spec.monitor and spec.monitor.retrain, status.monitor
    if not (name and monitor and monitor.breached_at):
        return None
    request = digest([monitor.run_id, monitor.rows, monitor.matured])
    schedule = next((each for each in schedules if each["metadata"]["name"] == name), None)
    answers = ScheduleStatus.model_validate((schedule or {}).get("status", {})).breaches or []
    if schedule is None:
        message = f"There is no FairAutoMLSchedule {name} in this namespace, so nothing retrains."
    elif answer := next((each for each in answers if each.request == request), None):
        message = f"The schedule {name} has started {answer.job_name}."
    elif schedule["spec"].get("suspend"):
        message = f"The schedule {name} is suspended, so nothing retrains."
    else:
        message = f"The schedule {name} is asked for a run."
    return Retraining(schedule=name, request=request, message=message)


def answer_in(job: Manifest) -> AnsweredBreach | None:
    annotations, name = job["metadata"].get("annotations", {}), job["metadata"]["name"]
    if _RELEASE in annotations and _REQUEST in annotations:
        return AnsweredBreach(release=annotations[_RELEASE], request=annotations[_REQUEST], job_name=name)
    return None


def unanswered(schedule: str, status: ScheduleStatus, releases: list[Manifest]) -> Breach | None:
    answered = {(each.release, each.request) for each in status.breaches or []}
    for release in releases:
        name, asked = release["metadata"]["name"], ReleaseStatus.model_validate(release.get("status", {})).retraining
        if asked and asked.schedule == schedule and (name, asked.request) not in answered:
            return Breach(name, asked.request, release["spec"].get("registry", {}).get("alias", CHAMPION))
    return None

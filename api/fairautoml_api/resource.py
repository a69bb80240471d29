"""Whole resources, and validation that names the field at fault."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from . import API_VERSION, GROUP, KIND
from .base import Model, ObjectName, Rule, SpecModel
from .cron import Cron
from .errors import JobError
from .spec import JobSpec, ReleaseSpec, ScheduleSpec
from .status import Reason

ModelT = TypeVar("ModelT", bound=BaseModel)
REVISION_ANNOTATIONS = (f"{GROUP}/git-revision", "org.opencontainers.image.revision")
LONGEST_SCHEDULE_NAME = 52


class Metadata(Model):
    name: ObjectName
    namespace: ObjectName = "default"
    annotations: dict[str, Any] = {}

    @property
    def revision_annotations(self) -> dict[str, str]:
        return {name: str(self.annotations[name]) for name in REVISION_ANNOTATIONS if name in self.annotations}

    @property
    def git_revision(self) -> str | None:
        return next(iter(self.revision_annotations.values()), None)


class FairAutoMLJob(SpecModel):
    api_version: Literal["fairautoml.dev/v1alpha1"]
    kind: Literal["FairAutoMLJob"]
    metadata: Metadata
    spec: JobSpec
    status: dict[str, Any] | None = None

    @property
    def model_name(self) -> str:
        return self.spec.registry.model_name or f"{self.metadata.namespace}.{self.metadata.name}"


class FairAutoMLSchedule(SpecModel):
    api_version: Literal["fairautoml.dev/v1alpha1"]
    kind: Literal["FairAutoMLSchedule"]
    metadata: Metadata
    spec: ScheduleSpec
    status: dict[str, Any] | None = None

    rules = (
        Rule(
            "",
            f"a schedule's name may have {LONGEST_SCHEDULE_NAME} characters at most, as a CronJob's",
            f"size(self.metadata.name) <= {LONGEST_SCHEDULE_NAME}",
            lambda schedule: len(schedule.metadata.name) <= LONGEST_SCHEDULE_NAME,
        ),
    )

    def job(self, name: str) -> dict[str, Any]:
        """The manifest of one run, with only what the user wrote and the name of the model that all runs share."""
        template, own = self.spec.job_template, self.metadata
        spec = template.spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
        spec["registry"] = {"modelName": f"{own.namespace}.{own.name}"} | spec.get("registry", {})
        annotations = own.revision_annotations | template.metadata.annotations
        metadata = {"name": name, "namespace": own.namespace, "labels": template.metadata.labels}
        metadata["annotations"] = annotations
        return {"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": spec}


class FairAutoMLRelease(SpecModel):
    api_version: Literal["fairautoml.dev/v1alpha1"]
    kind: Literal["FairAutoMLRelease"]
    metadata: Metadata
    spec: ReleaseSpec
    status: dict[str, Any] | None = None

    @property
    def model_name(self) -> str:
        return self.spec.registry.model_name or f"{self.metadata.namespace}.{self.metadata.name}"

    @property
    def full_name(self) -> str:
        return f"{self.metadata.namespace}/{self.metadata.name}"

    def cron(self) -> Cron:
        return Cron(*self.spec.timetable, "spec.monitor")


def validate(model: type[ModelT], document: object) -> ModelT:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise JobError(Reason.INVALID_SPEC, "; ".join(map(_describe, error.errors())) + ".") from None


def _describe(error: ErrorDetails) -> str:
    steps = [*error["loc"], error.get("ctx", {}).get("field", "")]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps if step != "")
    plainer = {"extra_forbidden": "unknown field", "missing": "is required", "model_type": "must be a mapping"}
    return f"{path.lstrip('.') or 'manifest'}: {plainer.get(error['type'], error['msg'])}"

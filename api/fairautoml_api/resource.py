"""A whole FairAutoMLJob, and validation that names the field at fault."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from . import GROUP
from .base import Model, ObjectName, SpecModel
from .errors import JobError
from .spec import JobSpec
from .status import Reason

ModelT = TypeVar("ModelT", bound=BaseModel)
REVISION_ANNOTATIONS = (f"{GROUP}/git-revision", "org.opencontainers.image.revision")
IMAGE_VARIABLE = "FAIRAUTOML_IMAGE"


class Metadata(Model):
    name: ObjectName
    namespace: ObjectName = "default"
    annotations: dict[str, Any] = {}

    @property
    def git_revision(self) -> str | None:
        return next((str(self.annotations[name]) for name in REVISION_ANNOTATIONS if name in self.annotations), None)


class FairAutoMLJob(SpecModel):
    api_version: Literal["fairautoml.dev/v1alpha1"]
    kind: Literal["FairAutoMLJob"]
    metadata: Metadata
    spec: JobSpec
    status: dict[str, Any] | None = None

    @property
    def model_name(self) -> str:
        return self.spec.registry.model_name or f"{self.metadata.namespace}.{self.metadata.name}"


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

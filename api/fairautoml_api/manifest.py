"""Reads a manifest as kubectl does, so that the CLI and the API server treat one file alike."""

import warnings
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from . import GROUP, KIND, RELEASE_KIND, SCHEDULE_KIND
from .cron import Cron
from .errors import JobError
from .resource import FairAutoMLJob, FairAutoMLRelease, FairAutoMLSchedule, validate
from .status import Reason

T = TypeVar("T")
_KINDS = f"{KIND}, {SCHEDULE_KIND} or {RELEASE_KIND}"


class _KubectlResolver(VersionedResolver):
    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 1


class _KubectlConstructor(SafeConstructor):
    """kubectl reads YAML 1.1 into JSON: dates and 12:30 stay text, and 1.0 is a whole number."""

    def construct_number(self, node: ScalarNode) -> object:
        if ":" in node.value:
            return node.value
        if str(node.tag).endswith("int"):
            return self.construct_yaml_int(node)
        number = self.construct_yaml_float(node)
        return int(number) if number.is_integer() else number


_KubectlConstructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_KubectlConstructor.add_constructor("tag:yaml.org,2002:int", _KubectlConstructor.construct_number)
_KubectlConstructor.add_constructor("tag:yaml.org,2002:float", _KubectlConstructor.construct_number)


def read_manifest(path: Path, default_target: str | None = None) -> FairAutoMLJob:
    """The one FairAutoMLJob in a file, which may hold other resources too; or one run of its FairAutoMLSchedule."""
    jobs = [each for each in read_resources(path, default_target) if isinstance(each, FairAutoMLJob)]
    return only_one(jobs, path, f"{KIND} or {SCHEDULE_KIND}")


def only_one(resources: list[T], path: Path, kinds: str = _KINDS) -> T:
    if len(resources) != 1:
        raise JobError(
            Reason.INVALID_SPEC, f"{path} must hold one resource of kind {kinds}, but holds {len(resources)}."
        )
    return resources[0]


def read_resources(path: Path, default_target: str | None = None) -> list[FairAutoMLJob | FairAutoMLRelease]:
    documents = [each for each in _read_documents(path) if isinstance(each, dict)]
    kinds = KIND, SCHEDULE_KIND, RELEASE_KIND
    ours = [each for each in documents if each.get("kind") in kinds or GROUP in str(each.get("apiVersion"))]
    if not ours:
        raise JobError(Reason.INVALID_SPEC, f"{path} holds no resource of kind {_KINDS}.")
    return [_resource_of(_with_target(_without_nulls(document), default_target)) for document in ours]


def _with_target(document: dict[str, Any], target: str | None) -> dict[str, Any]:
    match document:
        case {"spec": {"data": dict(data)}} | {"spec": {"jobTemplate": {"spec": {"data": dict(data)}}}} if target:
            data.setdefault("target", target)
    return document


def _resource_of(document: dict[str, Any]) -> FairAutoMLJob | FairAutoMLRelease:
    if document.get("kind") == RELEASE_KIND:
        (release := validate(FairAutoMLRelease, document)).cron()
        return release
    if document.get("kind") == SCHEDULE_KIND:
        schedule = validate(FairAutoMLSchedule, document)
        Cron(schedule.spec.schedule, schedule.spec.time_zone)
        document = schedule.job(schedule.metadata.name)
    return validate(FairAutoMLJob, document)


def _read_documents(path: Path) -> list[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver, yaml.Constructor = _KubectlResolver, _KubectlConstructor
    try:
        with warnings.catch_warnings(action="ignore"):  # ruamel frowns on 5e-2, which kubectl takes
            return list(yaml.load_all(path.read_bytes()))
    except OSError as error:
        raise JobError(Reason.INVALID_SPEC, f"Cannot read the manifest {path}: {error.strerror}.") from None
    except YAMLError as error:
        # The error's own text quotes the line, which may be a Secret's.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        cause = str(getattr(error, "problem", None) or getattr(error, "reason", "")).split(" with value")[0]
        raise JobError(Reason.INVALID_SPEC, f"{path} is not valid YAML{where}: {cause}.") from None


def _without_nulls(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return [_without_nulls(item) for item in node] if isinstance(node, list) else node

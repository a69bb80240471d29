"""What a controller is given and what it returns, and what the plans of all kinds share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from fairautoml_api import API_VERSION, GROUP
from fairautoml_api.pod_link import PodReport
from fairautoml_api.resource_status import Reconciled

from .. import Manifest
from ..settings import Settings

StatusT = TypeVar("StatusT", bound=Reconciled, covariant=True)
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"

PERMIT_ANNOTATION, RUN_NOW = f"{GROUP}/permit", f"{GROUP}/run-now"
LONGEST_WAIT = timedelta(minutes=10)
"""A timer does not run while the machine sleeps, nor follow a clock that is set."""
WARNING_REASONS = ("FailedCreate", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
"""These show in Events alone."""


class WarningEvent(NamedTuple):
    at: str
    reason: str
    message: str


@dataclass(frozen=True)
class Snapshot:
    children: list[Manifest] = field(default_factory=list)
    pods: list[Manifest] = field(default_factory=list)
    reports: dict[str, PodReport] = field(default_factory=dict)
    """What running pods last said, by uid."""
    warnings: dict[str, WarningEvent] = field(default_factory=dict)
    """By the uid of the child or pod."""
    refusal: str | None = None
    """What the API server has just said to the child that was planned."""
    related: list[Manifest] = field(default_factory=list)
    """All of the namespace's resources of the kind that the controller reads."""


@dataclass(frozen=True)
class Notice:
    """An Event, recorded if the plan's status is stored."""

    reason: str
    message: str
    is_warning: bool = False


@dataclass(frozen=True)
class Plan(Generic[StatusT]):
    """To be carried out in this order, so that no outcome is deleted before it is stored."""

    status: StatusT
    notices: list[Notice] = field(default_factory=list)
    delete: list[Manifest] = field(default_factory=list)
    create: Manifest | None = None
    recheck_after: timedelta | None = None
    permit: Manifest | None = None
    """The pod that may write to the registry."""


@dataclass(frozen=True)
class Controller:
    kind: str
    children: str
    """The plural of what it creates: batch Jobs, whose pods it is then shown too, or another of our kinds."""
    plan: Callable[[Manifest, Snapshot, datetime, Settings], Plan[Reconciled]]
    reads: str | None = None
    """The plural of another of our kinds, whose changes in the namespace it follows."""


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def controlled_by(owner: Manifest) -> list[Manifest]:
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    return [{"apiVersion": API_VERSION, "kind": owner["kind"], "name": name, "uid": uid, "controller": True}]


def is_owned_by(child: Manifest, owner: Manifest) -> bool:
    return any(ref["uid"] == owner["metadata"]["uid"] for ref in child["metadata"].get("ownerReferences", []))


def parent_of(resource: Manifest) -> Manifest | None:
    """The reference to the one of our own resources that made this one."""
    references = resource["metadata"].get("ownerReferences", [])
    return next((each for each in references if each.get("apiVersion") == API_VERSION), None)


def run_now(resource: Manifest) -> str | None:
    return resource["metadata"].get("annotations", {}).get(RUN_NOW) or None


def is_going(resource: Manifest) -> bool:
    return "deletionTimestamp" in resource["metadata"]


def kueue_labels(labels: dict[str, str]) -> dict[str, str]:
    """The only labels that a child inherits. With the others, GitOps tools would take it for theirs and prune it."""
    return {name: value for name, value in labels.items() if name.startswith("kueue.x-k8s.io/")}

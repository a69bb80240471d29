"""What a plan is, and what the plans of both kinds share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar

from fairautoml_api import API_VERSION
from fairautoml_api.resource_status import Reconciled

from . import Manifest

StatusT = TypeVar("StatusT", bound=Reconciled, covariant=True)
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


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


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def controlled_by(owner: Manifest) -> list[Manifest]:
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    return [{"apiVersion": API_VERSION, "kind": owner["kind"], "name": name, "uid": uid, "controller": True}]


def is_owned_by(child: Manifest, owner: Manifest) -> bool:
    return any(ref["uid"] == owner["metadata"]["uid"] for ref in child["metadata"].get("ownerReferences", []))


def is_going(resource: Manifest) -> bool:
    return "deletionTimestamp" in resource["metadata"]


def kueue_labels(labels: dict[str, str]) -> dict[str, str]:
    """The only labels that a child inherits. With the others, GitOps tools would take it for theirs and prune it."""
    return {name: value for name, value in labels.items() if name.startswith("kueue.x-k8s.io/")}

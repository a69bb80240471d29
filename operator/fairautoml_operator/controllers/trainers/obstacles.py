"""Why a trainer cannot start, by name, with Kubernetes' own words as the message."""

import re

from fairautoml_api.logs import without_secrets
from fairautoml_api.resource_status import ClusterReason
from fairautoml_api.status import Outcome

from ... import Manifest
from ...runtime.plans import WarningEvent

_ORDINARY_WAITS = (None, "ContainerCreating", "PodInitializing")


def refusal(message: str, otherwise: ClusterReason) -> Outcome:
    return _pending(ClusterReason.QUOTA_EXCEEDED if "exceeded quota" in message else otherwise, message)


def obstacle_of(pod: Manifest, warning: WarningEvent | None) -> Outcome | None:
    status = pod.get("status", {})
    for condition in status.get("conditions", []):
        if condition["type"] == "PodScheduled" and condition.get("reason") in ("Unschedulable", "SchedulingGated"):
            return _pending(ClusterReason.UNSCHEDULABLE, condition.get("message", ""))
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting = container.get("state", {}).get("waiting", {})
        if (reason := waiting.get("reason")) not in _ORDINARY_WAITS:
            # The kubelet goes back and forth between ErrImagePull and ImagePullBackOff.
            name = ClusterReason.IMAGE_PULL_BACK_OFF if "Image" in reason else ClusterReason.CONTAINER_NOT_STARTED
            return _pending(name, waiting.get("message") or reason)
    if warning:
        is_sandbox = warning.reason == "FailedCreatePodSandBox"
        name = ClusterReason.CONTAINER_NOT_STARTED if is_sandbox else ClusterReason.VOLUME_NOT_MOUNTED
        return _pending(name, warning.message)
    return None


def _pending(reason: ClusterReason, message: str) -> Outcome:
    if re.search(r'secrets? "[^"]+" not found', message):
        reason = ClusterReason.SECRET_NOT_FOUND
    return Outcome(phase="Pending", reason=reason.value, message=without_secrets(message[:1000]))

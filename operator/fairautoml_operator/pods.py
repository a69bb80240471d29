"""The batch Job for one attempt. Its pod runs with the tenant's credentials, and meets the `restricted` level."""

import json

from fairautoml_api import API_VERSION, GROUP, KIND
from fairautoml_api.resource import IMAGE_VARIABLE, REVISION_ANNOTATIONS
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import EXIT_BAD_INPUT, EXIT_NO_MODEL

from . import Manifest
from .settings import Settings

OWNER_LABEL = f"{GROUP}/owner-uid"
OWNER_NAME_ANNOTATION = f"{GROUP}/owner-name"
CONTAINER = "trainer"
_MANIFEST_ANNOTATION = f"{GROUP}/manifest"
_RETRIES = 2
_USER = 65532


def build_job(resource: Manifest, spec: JobSpec, name: str, settings: Settings) -> Manifest:
    owner = resource["metadata"]
    # The resource's own labels are not copied: GitOps tools would take the Job for theirs.
    labels = {"app.kubernetes.io/name": "fairautoml-trainer", OWNER_LABEL: owner["uid"]}
    annotations = {OWNER_NAME_ANNOTATION: owner["name"]}
    reference = {"apiVersion": API_VERSION, "kind": KIND, "name": owner["name"], "uid": owner["uid"]}
    do_not_retry = {"containerName": CONTAINER, "operator": "In", "values": [EXIT_BAD_INPUT, EXIT_NO_MODEL]}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": name,
            "namespace": owner["namespace"],
            "labels": labels,
            "annotations": annotations,
            "ownerReferences": [reference | {"controller": True}],
        },
        "spec": {
            "backoffLimit": _RETRIES,
            "podFailurePolicy": {
                "rules": [
                    {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
                    {"action": "FailJob", "onExitCodes": do_not_retry},
                ]
            },
            "template": {
                "metadata": {
                    "labels": labels,
                    "annotations": annotations | {_MANIFEST_ANNOTATION: _trainer_manifest(resource, settings)},
                },
                "spec": _pod_spec(spec, settings),
            },
        },
    }


def _trainer_manifest(resource: Manifest, settings: Settings) -> str:
    registry = {"trackingUri": settings.tracking_uri} | resource["spec"].get("registry", {})
    metadata = {key: resource["metadata"][key] for key in ("name", "namespace")}
    annotations = resource["metadata"].get("annotations", {})
    if revisions := {name: annotations[name] for name in REVISION_ANNOTATIONS if name in annotations}:
        metadata["annotations"] = revisions
    spec = resource["spec"] | {"registry": registry}
    return json.dumps({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": spec}, ensure_ascii=False)


def _resources(spec: JobSpec, settings: Settings) -> Manifest:
    """The chart's defaults stay for each resource that the spec does not mention."""
    own, defaults = spec.pod.resources.to_json_dict(), settings.resources.to_json_dict()
    mentioned = {name for amounts in own.values() for name in amounts}
    return {
        kind: {name: amount for name, amount in defaults.get(kind, {}).items() if name not in mentioned}
        | own.get(kind, {})
        for kind in ("requests", "limits")
    }


def _pod_spec(spec: JobSpec, settings: Settings) -> Manifest:
    secrets = [name for name in (spec.data.s3.secret_name, spec.registry.secret_name) if name]
    # A file, because Kubernetes would expand $(NAME) in an argument or an environment variable.
    manifest = {"path": "job.json", "fieldRef": {"fieldPath": f"metadata.annotations['{_MANIFEST_ANNOTATION}']"}}
    resources = _resources(spec, settings)
    environment: list[Manifest] = [{"name": "HOME", "value": "/tmp"}, {"name": IMAGE_VARIABLE, "value": settings.image}]
    if "cpu" in resources["requests"] and "cpu" not in resources["limits"]:
        # With no limit to go by, the trainer would start a worker for each of the node's CPUs.
        request = {"resourceFieldRef": {"resource": "requests.cpu"}}
        environment.append({"name": "LOKY_MAX_CPU_COUNT", "valueFrom": request})
    container = {
        "name": CONTAINER,
        "image": settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "command": ["fairautoml", "run", "/etc/fairautoml/job.json", "--outcome-file", "/dev/termination-log"],
        "env": environment,
        "envFrom": [{"secretRef": {"name": name}} for name in secrets],
        "workingDir": "/tmp",
        "resources": resources,
        "volumeMounts": [
            {"name": "manifest", "mountPath": "/etc/fairautoml", "readOnly": True},
            {"name": "scratch", "mountPath": "/tmp"},
        ],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    return {
        "restartPolicy": "Never",
        "serviceAccountName": spec.pod.service_account_name or "default",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,  # a Service named mlflow would set MLFLOW_PORT
        "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "fsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "manifest", "downwardAPI": {"items": [manifest]}}, {"name": "scratch", "emptyDir": {}}],
    }

"""The batch Job for one attempt. Its pod runs with the tenant's credentials, and meets the `restricted` level."""

import json

from fairautoml_api import API_VERSION, GROUP, pod_link
from fairautoml_api.resource import FairAutoMLJob, FairAutoMLRelease
from fairautoml_api.resource_status import Attempt
from fairautoml_api.spec import JobSpec, PodSpec, ReleaseSpec
from fairautoml_api.spec.job import CLUSTER_FIELDS
from fairautoml_api.spec.pod import CaBundleSpec

from ... import OWNER_LABEL, OWNER_NAME_ANNOTATION, Manifest
from ...runtime.plans import PERMIT_ANNOTATION, QUEUE_LABEL, controlled_by, kueue_labels, parent_of
from ...settings import Settings

CONTAINER = "trainer"
REQUEST_LABEL = f"{GROUP}/request"
OTHER_ALIAS_ANNOTATION = f"{GROUP}/other-alias"
"""On a schedule's job that moves another alias than its template's, which is then no news for the next run."""
_MANIFEST_ANNOTATION = f"{GROUP}/manifest"
_FILES = "/etc/fairautoml"
_AS_IN_A_POD = {
    *("node_selector", "affinity", "tolerations", "topology_spread_constraints"),
    *("priority_class_name", "runtime_class_name", "scheduler_name"),
}


def queueing_labels(resource: Manifest, pod: PodSpec) -> dict[str, str]:
    """Kueue reads them on the Job, wherever the user has put them."""
    return kueue_labels(pod.labels | resource["metadata"].get("labels", {}))


def build_job(
    resource: Manifest, job: FairAutoMLJob | FairAutoMLRelease, attempt: Attempt, settings: Settings
) -> Manifest:
    pod, queueing = job.spec.pod, queueing_labels(resource, job.spec.pod)
    labels = {OWNER_LABEL: resource["metadata"]["uid"], REQUEST_LABEL: attempt.request}
    named = {"app.kubernetes.io/name": "fairautoml-trainer"}
    annotations = {OWNER_NAME_ANNOTATION: job.metadata.name}
    for_the_pod = {
        "kubectl.kubernetes.io/default-container": CONTAINER,
        _MANIFEST_ANNOTATION: _trainer_manifest(resource, job, settings),
        PERMIT_ANNOTATION: "",
    }
    disruptions = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": attempt.job_name,
            "namespace": job.metadata.namespace,
            "labels": named | queueing | labels,
            "annotations": annotations,
            "ownerReferences": controlled_by(resource),
        },
        "spec": {
            "suspend": QUEUE_LABEL in queueing,  # from here on the field is Kueue's
            # The operator retries: a Job would count a deleted pod as a failure, and never notice one beside a sidecar.
            "backoffLimit": 0,
            "podFailurePolicy": {"rules": [disruptions]},
            "template": {
                "metadata": {
                    "labels": named | {k: v for k, v in pod.labels.items() if k not in queueing} | labels,
                    "annotations": pod.annotations | annotations | for_the_pod,
                },
                "spec": _pod_spec(job.spec, _request_variables(resource, attempt), settings),
            },
        },
    }


def _trainer_manifest(resource: Manifest, job: FairAutoMLJob | FairAutoMLRelease, settings: Settings) -> str:
    own = job.metadata
    metadata = {"name": own.name, "namespace": own.namespace, "annotations": own.revision_annotations}
    spec = {name: value for name, value in resource["spec"].items() if name not in CLUSTER_FIELDS}
    spec["registry"] = {"trackingUri": settings.tracking_uri} | spec.get("registry", {})
    return json.dumps(
        {"apiVersion": API_VERSION, "kind": job.kind, "metadata": metadata, "spec": spec}, ensure_ascii=False
    )


def _request_variables(resource: Manifest, attempt: Attempt) -> dict[str, str]:
    schedule, other = parent_of(resource), resource["metadata"].get("annotations", {}).get(OTHER_ALIAS_ANNOTATION)
    name = schedule and schedule["name"] + "@" * bool(other)
    origin = {pod_link.SCHEDULE_VARIABLE: name} if name else {pod_link.PINNED_VARIABLE: "true"}
    return {pod_link.REQUEST_VARIABLE: attempt.request, pod_link.PERMIT_VARIABLE: f"{_FILES}/permit"} | origin


def _pod_spec(spec: JobSpec | ReleaseSpec, variables: dict[str, str], settings: Settings) -> Manifest:
    pod = spec.pod
    # Files, because Kubernetes would expand $(NAME) in an argument or a variable, and would never renew either.
    items = [
        {"path": path, "fieldRef": {"fieldPath": f"metadata.annotations['{annotation}']"}}
        for path, annotation in (("job.json", _MANIFEST_ANNOTATION), ("permit", PERMIT_ANNOTATION))
    ]
    files = [{"downwardAPI": {"items": items}}, *([_ca_source(pod.ca_bundle)] if pod.ca_bundle else [])]
    return {
        **pod.model_dump(by_alias=True, include=_AS_IN_A_POD, exclude_defaults=True),
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 60,  # for the last checkpoint
        "serviceAccountName": pod.service_account_name or "default",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,  # a Service named mlflow would set MLFLOW_PORT
        "imagePullSecrets": [*({"name": name} for name in settings.image_pull_secrets), *pod.image_pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,  # and no fixed user, which OpenShift refuses
            "seccompProfile": {"type": "RuntimeDefault"},
            **({"fsGroup": pod.fs_group} if pod.fs_group else {}),  # only on request, as it changes a volume's files
        },
        "containers": [_container(spec, variables, settings)],
        "volumes": [
            {"name": "fairautoml-files", "projected": {"sources": files}},
            {"name": "fairautoml-scratch", "emptyDir": {}},
            *(volume.to_json_dict() for volume in pod.volumes),
        ],
    }


def _ca_source(bundle: CaBundleSpec) -> Manifest:
    source = {"name": bundle.secret_name or bundle.config_map_name, "items": [{"key": bundle.key, "path": "ca.crt"}]}
    return {"secret" if bundle.secret_name else "configMap": source}


def _container(spec: JobSpec | ReleaseSpec, variables: dict[str, str], settings: Settings) -> Manifest:
    command = ["fairautoml", "run", f"{_FILES}/job.json", "--outcome-file=/dev/termination-log"]
    command += [f"--log-format={settings.log_format}", *([f"--ca-file={_FILES}/ca.crt"] if spec.pod.ca_bundle else [])]
    data = spec.data if isinstance(spec, JobSpec) else spec.monitor and spec.monitor.traffic
    data_secret, resources = data.s3.secret_name if data else None, _resources(spec, settings)
    secrets: list[Manifest] = [
        {"secretRef": {"name": name}} for name in (data_secret, spec.registry.secret_name) if name
    ]
    prefixed = {pod_link.DATA_SECRET_PREFIX: data_secret, pod_link.REGISTRY_SECRET_PREFIX: spec.registry.secret_name}
    secrets += [{"secretRef": {"name": name}, "prefix": prefix} for prefix, name in prefixed.items() if name]
    mounts = [{"name": "fairautoml-files", "mountPath": _FILES, "readOnly": True}, *spec.pod.volume_mounts]
    if all(mount.get("mountPath") != "/tmp" for mount in mounts):
        mounts.append({"name": "fairautoml-scratch", "mountPath": "/tmp"})
    return {
        "name": CONTAINER,
        "image": settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "command": command,
        "env": [*spec.pod.env, *_environment(resources, variables, settings)],
        "envFrom": secrets,
        "ports": [{"name": "progress", "containerPort": pod_link.PROGRESS_PORT}],
        "workingDir": "/tmp",
        "resources": resources,
        "volumeMounts": mounts,
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }


def _environment(resources: Manifest, variables: dict[str, str], settings: Settings) -> list[Manifest]:
    environment: list[Manifest] = [
        {"name": "HOME", "value": "/tmp"},
        {"name": pod_link.IMAGE_VARIABLE, "value": settings.image},
        *({"name": name, "value": value} for name, value in variables.items()),
        {"name": pod_link.POD_IP_VARIABLE, "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        {"name": pod_link.POD_UID_VARIABLE, "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}},
    ]
    if "cpu" in resources["requests"] and "cpu" not in resources["limits"]:
        # With no limit to go by, the trainer would start a worker for each of the node's CPUs.
        request = {"resourceFieldRef": {"resource": "requests.cpu"}}
        environment.append({"name": "LOKY_MAX_CPU_COUNT", "valueFrom": request})
    return environment


def _resources(spec: JobSpec | ReleaseSpec, settings: Settings) -> Manifest:
    """The chart's defaults stay for each resource that the spec does not mention."""
    own, defaults = spec.pod.resources.to_json_dict(), settings.resources.to_json_dict()
    mentioned = {name for amounts in own.values() for name in amounts}
    return {
        kind: {name: amount for name, amount in defaults.get(kind, {}).items() if name not in mentioned}
        | own.get(kind, {})
        for kind in ("requests", "limits")
    }

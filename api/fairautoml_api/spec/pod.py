"""`spec.pod`: where and as whom the trainer runs."""

from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from ..base import IntOrString, ObjectName, Rule, SpecModel

# The API server checks these when the Job is made, so the CRD need not repeat half of the Pod's schema.
PodField = Annotated[dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
PodFields = Annotated[list[PodField], Field(max_length=64)]


class ResourcesSpec(SpecModel):
    requests: dict[str, IntOrString] | None = None
    """What the pod is guaranteed, as in a container's resources."""
    limits: dict[str, IntOrString] | None = None
    """The most that the pod may use. The CPU limit, or without one the request, sets the number of workers."""


class CaBundleSpec(SpecModel):
    config_map_name: ObjectName | None = None
    """A ConfigMap in the resource's namespace."""
    secret_name: ObjectName | None = None
    """A Secret in the resource's namespace. Only the one key is mounted."""
    key: Annotated[str, Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")] = "ca.crt"
    """The key that holds the certificates, as PEM."""

    rules = (
        Rule(
            "",
            "needs exactly one of configMapName and secretName",
            "has(self.configMapName) != has(self.secretName)",
            lambda bundle: (bundle.config_map_name is None) != (bundle.secret_name is None),
        ),
    )


class VolumeSpec(SpecModel):
    """The kinds that the `restricted` level allows. A hostPath could read other namespaces' Secrets off the node."""

    name: Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]
    """What volumeMounts calls it."""
    config_map: PodField | None = None
    """As in a Pod."""
    csi: PodField | None = None
    """As in a Pod."""
    empty_dir: PodField | None = None
    """As in a Pod."""
    ephemeral: PodField | None = None
    """As in a Pod."""
    persistent_volume_claim: PodField | None = None
    """As in a Pod."""
    projected: PodField | None = None
    """As in a Pod."""
    secret: PodField | None = None
    """As in a Pod."""


class PodSpec(SpecModel):
    resources: ResourcesSpec = ResourcesSpec()
    """The trainer's requests and limits. The chart's defaults apply to each resource that is not mentioned here."""
    service_account_name: ObjectName | None = None
    """The pod's service account, for cloud identities such as IRSA. Its Kubernetes token is not mounted."""
    ca_bundle: CaBundleSpec | None = None
    """Private certificate authorities to trust for S3 and MLflow, beside the public ones."""
    labels: dict[str, str] = {}
    """Labels for the pod. The resource's own are not passed on."""
    annotations: dict[str, str] = {}
    """Annotations for the pod."""
    env: PodFields = []
    """More environment variables, such as HTTPS_PROXY, as in a container."""
    volumes: Annotated[list[VolumeSpec], Field(max_length=64)] = []
    """Volumes, of the kinds that the restricted Pod Security level allows."""
    volume_mounts: PodFields = []
    """As in a container. data.uri can be an absolute path in one. One at /tmp replaces the scratch space."""
    fs_group: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """The group that is given the volumes, as in a Pod's securityContext. The trainer runs as the image's user,
    65532, unless the cluster assigns one."""
    image_pull_secrets: PodFields = []
    """As in a Pod, beside the chart's."""
    node_selector: dict[str, str] = {}
    """As in a Pod."""
    affinity: PodField | None = None
    """As in a Pod."""
    tolerations: PodFields = []
    """As in a Pod."""
    topology_spread_constraints: PodFields = []
    """As in a Pod."""
    priority_class_name: ObjectName | None = None
    """As in a Pod."""
    runtime_class_name: ObjectName | None = None
    """As in a Pod."""
    scheduler_name: ObjectName | None = None
    """As in a Pod."""
    ttl_seconds_after_finished: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    """How long the finished pod is kept for its log: by default an hour after a success, and a day after a failure."""

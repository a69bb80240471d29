"""What the chart tells the operator."""

from fairautoml_api.base import Model
from fairautoml_api.spec.placement import ResourcesSpec


class Settings(Model):
    image: str
    image_pull_policy: str = "IfNotPresent"
    image_pull_secrets: list[str] = []
    resources: ResourcesSpec = ResourcesSpec()
    tracking_uri: str | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int = 8080

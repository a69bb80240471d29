"""`spec.registry`: where the model goes."""

import re
from typing import Annotated

from pydantic import Field

from ..base import ObjectName, Rule, SpecModel

CANDIDATE, CHAMPION = "candidate", "champion"
ModelName = Annotated[str, Field(max_length=253, pattern=r"^[A-Za-z0-9]([A-Za-z0-9 ._-]*[A-Za-z0-9])?$")]
AliasName = Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9_-]+$")]


class RegistrySpec(SpecModel):
    tracking_uri: Annotated[str, Field(min_length=1, max_length=2048)] | None = None
    """The MLflow server. Without it: in a cluster the chart's default; elsewhere MLFLOW_TRACKING_URI, or else
    SQLite under ./.fairautoml/."""
    model_name: ModelName | None = None
    """The registered model, and the experiment that holds its runs. By default NAMESPACE.NAME."""
    alias: AliasName = CANDIDATE
    """The alias that is moved to the registered version."""
    secret_name: ObjectName | None = None
    """A Secret in the resource's namespace whose keys become the trainer's environment, such as
    MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."""
    allow_foreign_model: bool = False
    """Allows adding versions to a registered model that another namespace, or someone else, made."""

    rules = (
        Rule(
            "alias",
            "MLflow reserves latest, and v followed by a number",
            "!has(self.alias) || !self.alias.lowerAscii().matches('^(latest|v[0-9]+)$')",
            lambda registry: not re.fullmatch(r"latest|v[0-9]+", registry.alias.lower()),
        ),
        Rule(
            "trackingUri",
            "must not hold credentials: put them in the Secret that registry.secretName names",
            "!has(self.trackingUri) || !self.trackingUri.matches('://[^/]*@')",
            lambda registry: not re.search(r"://[^/]*@", registry.tracking_uri or ""),
        ),
    )

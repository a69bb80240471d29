"""One key for a search and its audit: equal keys may share a result."""

import hashlib
import json
from typing import Any

from fairautoml_api.resource import FairAutoMLJob

# Raise it when the same inputs should be searched again, because the search or the audit has changed.
ALGORITHM_VERSION = 3


def run_key(job: FairAutoMLJob, fingerprint: str) -> str:
    return _digest([ALGORITHM_VERSION, job.metadata.namespace, job.model_name, _settings(job), fingerprint])


def settings_key(job: FairAutoMLJob) -> str:
    """Equal for retrainings of one recipe, wherever their data lies."""
    settings = _settings(job)
    for place in ("uri", "validationUri", "auditUri"):
        settings["data"].pop(place, None)
    settings.pop("rerunToken", None)
    return _digest(settings)


def _settings(job: FairAutoMLJob) -> dict[str, Any]:
    # Defaults are left out, so that a new field changes no existing key.
    settings = job.spec.model_dump(
        mode="json",
        by_alias=True,
        exclude_defaults=True,
        exclude={
            "data": {"s3", "csv"},
            "fairness": {"minimum_verdict"},
            "search": {"parallelism", "ray"},
            "registry": True,
            "governance": True,
            "pod": True,
            "suspend": True,
        },
    )
    settings.setdefault("search", {})
    # The model keeps these, to read its requests by.
    if notation := job.spec.data.csv.model_dump(
        include={"null_values", "decimal", "date_format"}, exclude_defaults=True
    ):
        settings["data"]["csv"] = notation
    return settings


def _digest(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]

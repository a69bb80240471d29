"""One key for a search and its audit: equal keys may share a result."""

from typing import Any

from fairautoml_api.base import digest
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec
from fairautoml_api.spec.job import CLUSTER_FIELDS

# Raise it when the same inputs should be searched again, because the search or the audit has changed.
ALGORITHM_VERSION = 6


def run_key(job: FairAutoMLJob, fingerprint: str, aims_at_confirmed: bool = False) -> str:
    inputs = [ALGORITHM_VERSION, job.metadata.namespace, job.model_name, _settings(job.spec), fingerprint]
    return _digest([*inputs, *["Confirmed"] * aims_at_confirmed])


def pin_key(job: FairAutoMLJob) -> str:
    """Equal for as long as a job in a cluster is to keep its result: through new data, and through upgrades."""
    csv = job.spec.data.csv.model_dump(mode="json", exclude_defaults=True)
    return _digest([job.metadata.namespace, job.metadata.name, _settings(job.spec), csv])


def settings_key(job: FairAutoMLJob) -> str:
    """Equal for retrainings of one recipe, wherever their data lies."""
    settings = _settings(job.spec)
    for place in ("uri", "validationUri", "auditUri"):
        settings["data"].pop(place, None)
    settings.pop("rerunToken", None)
    return _digest(settings)


def _settings(spec: JobSpec) -> dict[str, Any]:
    # Defaults are left out, so that a new field changes no existing key.
    settings = spec.model_dump(
        mode="json",
        by_alias=True,
        exclude_defaults=True,
        exclude={
            "data": {"s3", "csv"},
            "fairness": {"minimum_verdict"},
            "search": {"parallelism", "ray"},
            "registry": True,
            "governance": True,
            **dict.fromkeys(CLUSTER_FIELDS, True),
        },
    )
    settings.setdefault("search", {})
    # The model keeps these, to read its requests by.
    if notation := spec.data.csv.model_dump(include={"null_values", "decimal", "date_format"}, exclude_defaults=True):
        settings["data"]["csv"] = notation
    return settings


def _digest(inputs: object) -> str:
    return digest(inputs, 32)

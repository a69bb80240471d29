"""One key for a search and its audit: equal keys may share a result."""

import hashlib
import json

from fairautoml_api.resource import FairAutoMLJob

# Raise it when the same inputs should be searched again, because the search or the audit has changed.
ALGORITHM_VERSION = 2


def run_key(job: FairAutoMLJob, fingerprint: str) -> str:
    # Defaults are left out, so that a new field changes no existing key.
    settings = job.spec.model_dump(
        mode="json",
        by_alias=True,
        exclude_defaults=True,
        exclude={
            "data": {"s3"},
            "fairness": {"minimum_verdict"},
            "search": {"parallelism"},
            "registry": True,
            "pod": True,
        },
    )
    settings.setdefault("search", {})
    inputs = [ALGORITHM_VERSION, job.metadata.namespace, job.model_name, settings, fingerprint]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]

"""The operator: thin kopf handlers round a pure `plan(resource, observed, now)`. It holds no state of its own."""

from typing import Any

Manifest = dict[str, Any]
"""A Kubernetes object, as JSON."""

"""Manifests for a made-up table of loans, and what KServe logs of its requests."""

import base64
import copy
import json

PARITY = {"attributes": ["sex"], "metric": "DemographicParity", "maxDifference": 0.1}
TARGETS = {"BinaryClassification": "decision", "MulticlassClassification": "grade", "Regression": "amount"}


def manifest(name="loans", task="BinaryClassification", constraints=(PARITY,), **sections):
    data = {"uri": "loans.csv", "target": TARGETS[task], "exclude": sorted(set(TARGETS.values()) - {TARGETS[task]})}
    spec = {
        "task": task,
        "data": data | ({"positiveLabel": "grant"} if task == "BinaryClassification" else {}),
        "fairness": {"constraints": list(constraints)},
        "search": {"budget": "2m", "maxTrials": 4, "parallelism": 1},
    }
    for section, value in sections.items():
        merged = spec.get(section, {}) | value if isinstance(value, dict) else value
        spec[section] = {k: v for k, v in merged.items() if v is not None} if isinstance(value, dict) else merged
    resource = {"apiVersion": "fairautoml.dev/v1alpha1", "kind": "FairAutoMLJob", "metadata": {"name": name}}
    return copy.deepcopy(resource | {"spec": spec})


def schedule(name="nightly", job=None, **spec):
    template = {"spec": manifest(**(job or {}))["spec"]}
    return manifest(name) | {
        "kind": "FairAutoMLSchedule",
        "spec": {"schedule": "@hourly", "jobTemplate": template} | spec,
    }


def release(name="loans", traffic=None, monitor=None, **spec):
    """With `traffic` or `monitor`, it watches the folder served/."""
    if traffic is not None or monitor is not None:
        traffic = {"uri": "served/", "decisionColumn": "served"} | (traffic or {})
        traffic = {field: value for field, value in traffic.items() if value is not None}
        spec["monitor"] = {"schedule": "@hourly", "traffic": traffic} | (monitor or {})
    return manifest(name) | {"kind": "FairAutoMLRelease", "spec": spec}


def kserve_event(kind, key, body):
    """The fields of KServe's LogRequest, as Go's encoding/json writes them."""
    return {
        "Url": {"Scheme": "s3", "Host": "logs"},
        "Bytes": base64.b64encode(body if isinstance(body, bytes) else json.dumps(body).encode()).decode(),
        "ContentType": "application/json",
        "ReqType": f"org.kubeflow.serving.inference.{kind}",
        "Id": key,
        "InferenceService": "loans",
        "Component": "predictor",
    }

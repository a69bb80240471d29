"""Turns the models into CustomResourceDefinitions with a structural schema and CEL rules."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from . import GROUP, KIND, PLURAL, RELEASE_KIND, RELEASE_PLURAL, SCHEDULE_KIND, SCHEDULE_PLURAL, VERSION
from .base import Rule
from .release_status import ReleaseStatus
from .resource import FairAutoMLSchedule
from .resource_status import ScheduleStatus, Status
from .spec import JobSpec, ReleaseSpec, ScheduleSpec

Schema = dict[str, Any]


@dataclass(frozen=True)
class Resource:
    kind: str
    plural: str
    short_name: str
    description: str
    spec: type[BaseModel]
    status: type[BaseModel]
    columns: tuple[tuple[str, str, str, int], ...]
    rules: tuple[Rule, ...] = ()


def _standing(outcome: str) -> Iterator[tuple[str, str, str, int]]:
    yield "Worst", "number", f"{outcome}.worstConstraint.value", 0
    yield "Limit", "string", f"{outcome}.worstConstraint.limit", 0
    yield "Champion", "string", f"{outcome}.champion", 0


JOB = Resource(
    KIND,
    PLURAL,
    "fairjob",
    "Searches for the most accurate model within fairness constraints, and registers it in MLflow.",
    JobSpec,
    Status,
    (
        ("Phase", "string", ".status.phase", 0),
        ("Reason", "string", ".status.reason", 0),
        ("Verdict", "string", ".status.verdict", 0),
        ("Version", "string", ".status.model.version", 0),
        ("Loss", "number", ".status.loss", 0),
        *_standing(".status"),
        ("Age", "date", ".metadata.creationTimestamp", 0),
        ("Model", "string", ".status.model.name", 1),
        ("Evidence", "string", ".status.evidence", 1),
        ("Unconstrained", "number", ".status.unconstrainedLoss", 1),
        ("Message", "string", ".status.message", 1),
    ),
)
SCHEDULE = Resource(
    SCHEDULE_KIND,
    SCHEDULE_PLURAL,
    "fairschedule",
    "Makes FairAutoMLJobs from a template, as a CronJob makes Jobs.",
    ScheduleSpec,
    ScheduleStatus,
    (
        ("Schedule", "string", ".spec.schedule", 0),
        ("Reason", "string", ".status.reason", 0),
        ("Last run", "string", ".status.lastRun.outcome.reason", 0),
        ("Version", "string", ".status.lastRun.outcome.model.version", 0),
        *_standing(".status.lastRun.outcome"),
        ("Last success", "date", ".status.lastSuccessfulTime", 0),
        ("Next", "string", ".status.nextScheduleTime", 0),
        ("Age", "date", ".metadata.creationTimestamp", 0),
        ("Message", "string", ".status.message", 1),
    ),
    FairAutoMLSchedule.rules,
)
RELEASE = Resource(
    RELEASE_KIND,
    RELEASE_PLURAL,
    "fairrelease",
    "Says which version of a model is in use, and watches whether its decisions are still fair.",
    ReleaseSpec,
    ReleaseStatus,
    (
        ("Version", "string", ".status.model.version", 0),
        ("Reason", "string", ".status.reason", 0),
        ("Rows", "integer", ".status.monitor.rows", 0),
        ("Recent", "number", ".status.monitor.worstConstraint.value", 0),
        ("Limit", "string", ".status.monitor.worstConstraint.limit", 0),
        ("Last pass", "date", ".status.lastPassTime", 0),
        ("Age", "date", ".metadata.creationTimestamp", 0),
        ("Model", "string", ".status.model.name", 1),
        ("Message", "string", ".status.message", 1),
    ),
)
RESOURCES = JOB, SCHEDULE, RELEASE


def _validations(rules: tuple[Rule, ...]) -> Schema:
    each = [
        {"rule": rule.cel, "message": rule.message} | ({"fieldPath": f".{rule.field}"} if rule.field else {})
        for rule in rules
    ]
    return {"x-kubernetes-validations": each} if each else {}


class _WithRules(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        generated.pop("description", None)
        return generated | _validations(getattr(schema["cls"], "rules", ()))


def schema_of(model: type[BaseModel]) -> Schema:
    generated = model.model_json_schema(schema_generator=_WithRules)
    return _structural(generated, generated.pop("$defs"))


def _structural(node: Schema, definitions: Schema) -> Schema:
    node = dict(node)
    if "anyOf" in node:  # an optional field: absent, never null
        node = next(option for option in node.pop("anyOf") if option.get("type") != "null") | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    node.pop("title", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    default = node.pop("default", None)
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
        if default not in (None, []) and not isinstance(default, dict):
            node["description"] += f" Default: {default if isinstance(default, str) else json.dumps(default)}."
    for bound in ("Minimum", "Maximum"):
        if f"exclusive{bound}" in node:
            node[bound.lower()], node[f"exclusive{bound}"] = node[f"exclusive{bound}"], True
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    for key in {"items", "additionalProperties"} & node.keys():
        node[key] = _structural(node[key], definitions)
    if "properties" in node:
        node["properties"] = {name: _structural(field, definitions) for name, field in node["properties"].items()}
    return node


def custom_resource_definition(resource: Resource) -> Schema:
    # kstatus takes a resource without a status to be healthy, and one whose generation is not observed to be under way.
    unseen = {"default": {"observedGeneration": -1}}
    schema = {
        "description": resource.description,
        "type": "object",
        "required": ["spec"],
        "properties": {
            "spec": {"description": "What is asked for.", **schema_of(resource.spec)},
            "status": {"description": "How the latest run stands.", **unseen, **schema_of(resource.status)},
        },
        **_validations(resource.rules),
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        # The API server drops a priority of 0, which Argo CD would then show as drift.
        "additionalPrinterColumns": [
            {"name": name, "type": kind, "jsonPath": path} | ({"priority": priority} if priority else {})
            for name, kind, path, priority in resource.columns
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{resource.plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": resource.kind,
                "plural": resource.plural,
                "singular": resource.kind.lower(),
                "shortNames": [resource.short_name],
                "categories": ["fairautoml"],
            },
            "versions": [version],
        },
    }

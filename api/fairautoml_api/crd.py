"""Turns the models into a CustomResourceDefinition with a structural schema and CEL rules."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from . import GROUP, KIND, PLURAL, VERSION
from .spec import JobSpec
from .status import Status

Schema = dict[str, Any]

_COLUMNS = (
    ("Phase", "string", ".status.phase", 0),
    ("Reason", "string", ".status.reason", 0),
    ("Verdict", "string", ".status.verdict", 0),
    ("Version", "string", ".status.model.version", 0),
    ("Loss", "number", ".status.loss", 0),
    ("Age", "date", ".metadata.creationTimestamp", 0),
    ("Model", "string", ".status.model.name", 1),
    ("Unconstrained", "number", ".status.unconstrainedLoss", 1),
    ("Message", "string", ".status.message", 1),
)


class _WithRules(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        generated.pop("description", None)
        if rules := getattr(schema["cls"], "rules", ()):
            generated["x-kubernetes-validations"] = [
                {"rule": rule.cel, "message": rule.message} | ({"fieldPath": f".{rule.field}"} if rule.field else {})
                for rule in rules
            ]
        return generated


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


def custom_resource_definition() -> Schema:
    schema = {
        "description": "Searches for the most accurate model within fairness constraints, and registers it in MLflow.",
        "type": "object",
        "required": ["spec"],
        "properties": {
            "spec": {"description": "What to train, and the limits it must meet.", **schema_of(JobSpec)},
            "status": {"description": "How the latest run stands.", **schema_of(Status)},
        },
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": name, "type": kind, "jsonPath": path, "priority": priority}
            for name, kind, path, priority in _COLUMNS
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{PLURAL}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": KIND, "plural": PLURAL, "singular": KIND.lower(), "shortNames": ["fairjob"]},
            "versions": [version],
        },
    }

"""The files that are made from the models. `make generate` writes them, and a test holds them current."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from . import API_VERSION, GROUP, KIND, PLURAL
from .crd import Schema, custom_resource_definition, schema_of
from .spec import JobSpec
from .status import Status

_NOTICE = "Made from api/fairautoml_api by `make generate`; do not edit."


def generated_files() -> dict[Path, str]:
    yaml, stream = YAML(), io.StringIO()
    yaml.version, yaml.width = (1, 1), 4096  # 1.1, so that what kubectl would misread gets quotes
    yaml.dump(json.loads(json.dumps(custom_resource_definition())), stream)
    crd = f"# {_NOTICE}\n" + stream.getvalue().removeprefix("%YAML 1.1\n---\n")
    name = f"{PLURAL}.{GROUP}.yaml"
    return {
        Path("crds", name): crd,
        Path("charts/fairautoml/files", name): crd,
        Path("docs/reference.md"): _reference_page(),
    }


def _reference_page() -> str:
    lines = [f"<!-- {_NOTICE} -->", f"# {KIND} reference", "", f"`apiVersion: {API_VERSION}`, short name `fairjob`."]
    spec = schema_of(JobSpec)
    for title, schema in (("spec", spec), ("status", schema_of(Status))):
        lines += ["", f"## {title}", "", "| Field | Type | Meaning |", "|---|---|---|"]
        for path, field, required in _fields(schema, ""):
            note = " Required." if required and title == "spec" else ""
            lines.append(f"| `{path}` | {_type_name(field)} | {field['description']}{note} |")
    lines += ["", "## Refused combinations", "", "`kubectl apply` and `fairautoml run` refuse these alike.", ""]
    lines += ["| Field | Message |", "|---|---|"]
    for path, field, _ in [("", spec, True), *_fields(spec, "")]:
        for rule in field.get("items", field).get("x-kubernetes-validations", []):
            lines.append(f"| `{(path + rule.get('fieldPath', '')).lstrip('.')}` | {rule['message']} |")
    return "\n".join(lines) + "\n"


def _fields(schema: Schema, prefix: str) -> Iterator[tuple[str, Schema, bool]]:
    for name, field in schema.get("properties", {}).items():
        path = prefix + name + ("[]" if "items" in field else "")
        yield path, field, name in schema.get("required", [])
        yield from _fields(field.get("items", field), path + ".")


def _type_name(field: Schema) -> str:
    field = field.get("items", field)
    return ", ".join(f"`{value}`" for value in field.get("enum", [])) or field.get("type", "integer or string")


if __name__ == "__main__":
    for target, text in generated_files().items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")

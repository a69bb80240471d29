"""The files that are made from the models. `make generate` writes them, and a test holds them current."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from . import API_VERSION, GROUP, RELEASE_KIND, SCHEDULE_KIND
from .crd import RESOURCES, Resource, Schema, custom_resource_definition, schema_of

_NOTICE = "Made from api/fairautoml_api by `make generate`; do not edit."
_SAME_AS_A_JOBS = {
    SCHEDULE_KIND: r"jobTemplate\.spec|lastRun\.outcome",
    RELEASE_KIND: r"pod|attempt|monitor\.(\w+\.(csv|s3)|policy\.\w+\[]|constraints\[]\.(recent|lifetime))",
}


def generated_files() -> dict[Path, str]:
    files = {Path("docs/reference.md"): _reference_page()}
    for resource in RESOURCES:
        yaml, stream = YAML(), io.StringIO()
        yaml.version, yaml.width = (1, 1), 4096  # 1.1, so that what kubectl would misread gets quotes
        yaml.dump(json.loads(json.dumps(custom_resource_definition(resource))), stream)
        crd = f"# {_NOTICE}\n" + stream.getvalue().removeprefix("%YAML 1.1\n---\n")
        for folder in ("crds", "charts/fairautoml/files/crds"):
            files[Path(folder, f"{resource.plural}.{GROUP}.yaml")] = crd
    return files


def _reference_page() -> str:
    lines = [f"<!-- {_NOTICE} -->", "# Reference", "", f"All three kinds have `apiVersion: {API_VERSION}`."]
    return "\n".join([*lines, *(line for each in RESOURCES for line in _section(each))]) + "\n"


def _section(resource: Resource) -> list[str]:
    lines = ["", f"## {resource.kind}", "", f"{resource.description} Its short name is `{resource.short_name}`."]
    spec, elsewhere = schema_of(resource.spec), re.compile(_SAME_AS_A_JOBS.get(resource.kind, "-"))
    for title, schema in (("spec", spec), ("status", schema_of(resource.status))):
        lines += ["", f"### {title}", "", "| Field | Type | Meaning |", "|---|---|---|"]
        for path, field, required in _fields(schema, "", elsewhere):
            note = " Required." if required and title == "spec" else ""
            lines.append(f"| `{path}` | {_type_name(field)} | {field['description']}{note} |")
    lines += ["", "### Refused combinations", "", "`kubectl apply` and `fairautoml run` refuse these alike.", ""]
    lines += ["| Field | Message |", "|---|---|", *(f"| `metadata.name` | {rule.message} |" for rule in resource.rules)]
    for path, field, _ in [("", spec, True), *_fields(spec, "", elsewhere)]:
        for rule in [] if elsewhere.fullmatch(path) else field.get("items", field).get("x-kubernetes-validations", []):
            lines.append(f"| `{(path + rule.get('fieldPath', '')).lstrip('.')}` | {rule['message']} |")
    return lines


def _fields(schema: Schema, prefix: str, elsewhere: re.Pattern[str]) -> Iterator[tuple[str, Schema, bool]]:
    for name, field in schema.get("properties", {}).items():
        path = prefix + name + ("[]" if "items" in field else "")
        yield path, field, name in schema.get("required", [])
        if not elsewhere.fullmatch(path):
            yield from _fields(field.get("items", field), path + ".", elsewhere)


def _type_name(field: Schema) -> str:
    field = field.get("items", field)
    return ", ".join(f"`{value}`" for value in field.get("enum", [])) or field.get("type", "integer or string")


if __name__ == "__main__":
    for target, text in generated_files().items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")

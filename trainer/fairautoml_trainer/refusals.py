"""Gives all of a table's refusals at once: each says how the spec could change, and the checks go on under that."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

from fairautoml_api.errors import JobError
from fairautoml_api.resource import validate
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

T = TypeVar("T")
Item = TypeVar("Item")
Edit = Callable[[dict[str, Any]], None]
"""Changes a spec, as its manifest has it."""


class Refusal(JobError):
    def __init__(self, reason: Reason, message: str, fix: Edit | None = None, meanwhile: Edit | None = None) -> None:
        """`fix` is shown. `meanwhile` stands in for it where only the user can choose, or the data must change."""
        super().__init__(reason, message)
        self.fix, self.meanwhile = fix, meanwhile or fix


class _Several(JobError):
    def __init__(self, errors: list[JobError]) -> None:
        super().__init__(errors[0].reason, " ".join(error.message for error in errors))
        self.errors = errors


def setting(path: str, value: object) -> Edit:
    """`path` is as in fairness.constraints.0.minRatio."""
    return lambda spec: _parent(spec, path).update({path.rpartition(".")[2]: value})


def adding(path: str, *values: object) -> Edit:
    def edit(spec: dict[str, Any]) -> None:
        listed = _parent(spec, path).setdefault(path.rpartition(".")[2], [])
        listed += [value for value in values if value not in listed]

    return edit


def choosing(path: str, options: Sequence[object]) -> tuple[Edit, Edit]:
    """A placeholder that cannot be pasted without choosing, and the first option meanwhile."""
    return setting(path, f"<{' or '.join(map(str, options[:8]))}>"), setting(path, options[0])


def _parent(spec: dict[str, Any], path: str) -> dict[str, Any]:
    def step(node: Any, key: str) -> Any:
        return node[int(key)] if isinstance(node, list) else node.setdefault(key, {})

    return reduce(step, path.split(".")[:-1], spec)


def for_each(check: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """Goes on after a refusal, and raises them together."""
    results, errors = [], []
    for item in items:
        try:
            results.append(check(item))
        except JobError as error:
            errors += _each_of(error)
    if errors:
        raise _Several(errors)
    return results


def with_all_refusals(prepare: Callable[[JobSpec], T], spec: JobSpec) -> T:
    found: dict[str, JobError] = {}
    tried, shown, original = (spec.model_dump(mode="json", by_alias=True, exclude_unset=True) for _ in range(3))
    while True:
        try:
            result = prepare(validate(JobSpec, tried) if found else spec)
        except JobError as error:
            new = {each.message: each for each in _each_of(error) if each.message not in found}
        else:
            if not found:
                return result
            new = {}
        found |= new
        edits = [each.meanwhile for each in new.values() if isinstance(each, Refusal) and each.meanwhile]
        if not edits:
            break
        for edit in edits:
            edit(tried)
    for each in found.values():
        if isinstance(each, Refusal) and each.fix:
            each.fix(shown)
    first, *others = found.values()
    lines = [first.message, *(f"{each.reason}: {each.message}" for each in others)]
    if shown != original:
        lines += [
            "If that is what you mean, put these fields into the job:",
            *_yaml({"spec": shown}, {"spec": original}),
        ]
    raise JobError(first.reason, "\n".join(lines))


def _each_of(error: JobError) -> list[JobError]:
    return error.errors if isinstance(error, _Several) else [error]


def _yaml(new: dict[str, Any], old: dict[str, Any], indent: str = "") -> Iterator[str]:
    """The fields that differ. Values are JSON, which is YAML in which no word can turn into a boolean."""
    for key, value in ((key, value) for key, value in new.items() if value != old.get(key)):
        if isinstance(value, dict):
            yield from (f"{indent}{key}:", *_yaml(value, old.get(key) or {}, indent + "  "))
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            yield from (f"{indent}{key}:", *(f"{indent}  - {json.dumps(item, ensure_ascii=False)}" for item in value))
        else:
            yield f"{indent}{key}: {json.dumps(value, ensure_ascii=False)}"

"""Saves a tree of dataclasses as JSON, with arrays and native model files beside it. Nothing is pickled."""

import dataclasses
import importlib
import itertools
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .migrations import from_format_1

FORMAT_VERSION = 2
_INDEX = "model.json"
_PACKAGE = __name__.rpartition(".")[0]


def save(root: object, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    serial = itertools.count()

    def pack(node: Any) -> Any:
        if dataclasses.is_dataclass(node):
            kind = f"{type(node).__module__.removeprefix(_PACKAGE)}:{type(node).__name__}"
            return {"type": kind, "fields": {name: pack(value) for name, value in _fields(node).items()}}
        if isinstance(node, np.ndarray):
            np.save(path := folder / f"{next(serial)}.npy", node, allow_pickle=False)
            return {"array": path.name}
        if isinstance(node, bytes):
            (path := folder / f"{next(serial)}.model").write_bytes(node)
            return {"file": path.name}
        if isinstance(node, dict):
            return {"mapping": {key: pack(value) for key, value in node.items()}}
        if isinstance(node, list | tuple):
            return [pack(item) for item in node]
        return node.item() if isinstance(node, np.generic) else node

    (folder / _INDEX).write_text(json.dumps({"formatVersion": FORMAT_VERSION, "model": pack(root)}), encoding="utf-8")


def load(folder: Path, packages: Collection[str] | None = None) -> Any:
    """With `packages`, it builds only our own dataclasses and theirs, so that a stranger's files run no code."""

    def class_of(kind: str) -> Any:
        module, name = kind.split(":")
        if packages is not None and module.partition(".")[0] not in ("", *packages):
            raise ValueError(f"This model needs {module}, which is no extension.")
        found = None if module.startswith("..") else getattr(importlib.import_module(module, _PACKAGE), name)
        if not dataclasses.is_dataclass(found):
            raise ValueError(f"{kind} is no part of a model.")
        return found

    def unpack(node: Any) -> Any:
        match node:
            case {"type": kind, "fields": fields}:
                return class_of(kind)(**{key: unpack(value) for key, value in fields.items()})
            case {"array": name}:
                return np.load(folder / Path(name).name, allow_pickle=False)
            case {"file": name}:
                return (folder / Path(name).name).read_bytes()
            case {"mapping": mapping}:
                return {key: unpack(value) for key, value in mapping.items()}
            case list():
                return [unpack(item) for item in node]
        return node

    index = json.loads(text := (folder / _INDEX).read_text(encoding="utf-8"))
    if (found := index["formatVersion"]) not in (1, FORMAT_VERSION):
        raise ValueError(f"This model has format {found}; this code reads formats up to {FORMAT_VERSION}.")
    return unpack(from_format_1(text) if found == 1 else index["model"])


def parts(node: Any) -> Iterator[Any]:
    """Every dataclass in the tree."""
    if dataclasses.is_dataclass(node):
        yield node
        node = list(_fields(node).values())
    if isinstance(node, list | tuple):
        for item in node:
            yield from parts(item)


def _fields(node: Any) -> dict[str, Any]:
    return {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}

"""Stores each run under a key of its settings, its data, the code that it ran and the kind of processor."""

import ast
import hashlib
import json
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import fairautoml_trainer
from fairautoml_api.spec import JobSpec, SearchSpec
from fairautoml_trainer.data.layout import Table
from fairautoml_trainer.data.sets import Sets
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.mitigation import MITIGATIONS
from fairautoml_trainer.pipeline import split
from fairautoml_trainer.search.searchers import SEARCHERS
from fairautoml_trainer.search.strategies import STRATEGIES

from .grid import Case

Record = dict[str, Any]
_TRAINER = Path(fairautoml_trainer.__file__).parent
_LIBRARIES = ("fairlearn", "flaml", "lightgbm", "numpy", "optuna", "scikit-learn", "xgboost-cpu")
# The first two count through the rows and bounds that they hand over, and the others only word or store results.
_NOT_IN_THE_KEY = ("data/", "search/planning/", "audit/gate.py", "audit/card/", "registry/", "wording.py")


def key_of(case: Case, table: Path) -> str:
    prepared = prepared_for(case, table)
    problem = prepared.problem
    margins = problem.cross_validated, [(c.target_bound, c.margins) for c in problem.constraints]
    inputs = [
        case.spec(),
        rows_digest(prepared),
        repr(margins),
        code_of(case),
        processor(),
        [*map(version, _LIBRARIES)],
    ]
    return digest(json.dumps(inputs, sort_keys=True).encode())


def prepared_for(case: Case, table: Path) -> Sets:
    spec = case.spec()
    return _prepared(table, json.dumps(spec | {"search": {name: spec["search"][name] for name in ("loss", "budget")}}))


@cache
def _prepared(table: Path, settings: str) -> Sets:
    spec = json.loads(settings)
    spec["data"]["uri"] = table.name
    return split(Table(pd.read_parquet(table)), JobSpec.model_validate(spec))[0]


def rows_digest(prepared: Sets) -> str:
    samples = prepared.problem.train, prepared.problem.validation, prepared.audit_set.sample
    arrays = [array for sample in samples for array in (sample.x, sample.y, *sample.groups)]
    return digest(b"".join(array.tobytes() for array in arrays) + repr(prepared.problem.categories).encode())


def stored(folder: Path, case: Case, key: str) -> Record | None:
    path = folder / f"{case.name}.json"
    record = json.loads(path.read_bytes()) if path.exists() else None
    return record if record and key == record["key"] else None


def store(folder: Path, case: Case, record: Record) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{case.name}.partial"
    partial.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    partial.replace(folder / f"{case.name}.json")


def code_of(case: Case) -> dict[str, str]:
    """A digest of each module that the run imports. Parts that it does not choose can change freely."""
    search = SearchSpec.model_validate(case.spec()["search"])
    chosen = [(LEARNERS, name) for name in search.learners] + [(STRATEGIES, search.strategy)]
    chosen.append((MITIGATIONS, "GridSearch" if search.mitigation == "Auto" else search.mitigation))
    chosen.append((SEARCHERS, "CFO" if search.searcher == "Auto" else search.searcher))
    modules = [c.module_of(name) for c, name in chosen if name in c.built_in]
    pending = [_TRAINER / "library/fitting.py", *(_source(_TRAINER.parent, module) for module in modules)]
    digests: dict[str, str] = {}
    while pending:
        path = pending.pop()
        name = path.relative_to(_TRAINER).as_posix()
        if name not in digests and not name.startswith(_NOT_IN_THE_KEY):
            digests[name], imports = _read(path)
            pending += imports
    return digests


@cache
def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


class _Behaviour(ast.NodeTransformer):
    """Drops what cannot change a finished run: docstrings, the wording of errors, and the lists of parts."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise()

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node.func if getattr(node.func, "id", None) == "Catalogue" else node


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(path.read_bytes())
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            names = [node.module] if node.module else ["", *(alias.name for alias in node.names)]
            imports += [source for name in names if (source := _source(path.parents[node.level - 1], name)).exists()]
    return digest(ast.dump(_Behaviour().visit(tree)).encode()), imports


def _source(root: Path, module: str) -> Path:
    path = root.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

"""Gives other tools the rows that our runs had, and audits their decisions as we audit our own."""

import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairautoml_trainer.data.sets import Sets

from ..cache import Record, digest, prepared_for, processor, rows_digest, store, stored
from ..grid import Case

TOOLS = {"mljar": "mljar-supervised", "oxonfair": "OxonFair"}
_SCRIPT = Path(__file__).with_name("peer_fit.py")
_LOCK = Path(__file__).parents[2] / "requirements/peers.txt"


def run_all(ours: list[Record], data: Path, results: Path, python: Path, at_once: int) -> list[Record]:
    def run(case: Case, tool: str) -> Record:
        table, named = data / f"{case.table}.parquet", replace(case, learners="xgboost", strategy=tool)
        prepared = prepared_for(case, table)
        key = digest(_SCRIPT.read_bytes() + _LOCK.read_bytes() + (rows_digest(prepared) + processor()).encode())
        if not (record := stored(results, named, key)):
            record = {"key": key, "case": asdict(named), "processor": processor()} | _audited(
                tool, case, prepared, python
            )
            store(results, named, record)
            print(named.name, record["audit"], flush=True)
        return record

    with ThreadPoolExecutor(at_once) as pool:
        futures = [pool.submit(run, Case(**record["case"]), tool) for record in ours for tool in TOOLS]
        return [future.result() for future in futures]


def _audited(tool: str, case: Case, prepared: Sets, python: Path) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        _rows(prepared).to_parquet(Path(folder, "rows.parquet"))
        command = [str(part) for part in (python, "-I", _SCRIPT, tool, folder, case.metric, case.limit, case.seed)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, answers = json.loads(Path(folder, "answer.json").read_bytes())
    problem, audit, decisions = prepared.problem, prepared.audit_set.sample, np.array(answers)
    error, (gap,) = problem.loss(audit, decisions), problem.fair(audit, decisions).values
    figures = {"error": error, "gap": gap, "constantError": problem.loss.of_the_best_constant(audit)}
    return {"seconds": round(seconds, 2), "audit": {name: round(value, 5) for name, value in figures.items()}}


def _rows(prepared: Sets) -> pd.DataFrame:
    problem = prepared.problem
    sets = {"train": problem.train, "validation": problem.validation, "audit": prepared.audit_set.sample}
    rows = pd.concat(
        [pd.DataFrame(s.x).add_prefix("x").assign(y=s.y, group=s.groups[0], set=name) for name, s in sets.items()],
        ignore_index=True,
    )
    for name in (f"x{index}" for index, count in enumerate(problem.categories) if count):
        rows[name] = rows[name].map("code {:.0f}".format).astype("category")
    return rows

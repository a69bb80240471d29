"""`make bench-commands`: the CPU seconds that each command takes outside the search, beside the release's."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import numpy as np
import pandas as pd

from .markdown import Row, table
from .population.runner import ROOT, unpack_release

_ESTIMATOR = """
import pandas as pd
from fairautoml_trainer.library import fit
print(fit(pd.read_parquet("table.parquet"), {spec}).evidence.search_seconds)
"""


def made_up(rows: int, numbers: int, texts: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame, male = pd.DataFrame(random.normal(size=(rows, numbers)).round(4)).add_prefix("x"), random.random(rows) < 0.5
    words = {f"text{n}": np.char.add("word ", random.zipf(1.3, rows).astype(str)) for n in range(texts)}
    ids = {"id": [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(rows)]} if texts else {}
    outcome = frame.x0 + frame.x1 + 0.3 * male + random.logistic(size=rows) > 0
    return frame.assign(**words, **ids, sex=np.where(male, "m", "f"), income=np.where(outcome, ">50K", "less"))


TABLES = {
    "Adult": lambda: pd.read_parquet(ROOT / "examples/data/adult.parquet").drop(columns="fnlwgt"),
    "small": lambda: made_up(4000, 8),
    "long": lambda: made_up(1_000_000, 8),
    "wide": lambda: made_up(10_000, 300),
    "text": lambda: made_up(200_000, 4, texts=6),
}
SPEC = {
    "data": {"target": "income", "positiveLabel": ">50K"},
    "fairness": {"constraints": [{"attributes": ["sex"], "metric": "DemographicParity", "maxDifference": 0.05}]},
    "search": {"maxTrials": 1, "parallelism": 1},
}


def timed(arguments: list[str], folder: Path, code: str) -> tuple[float, str]:
    quiet = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
    environment = os.environ | quiet | {"PYTHONPATH": f"{code}/api:{code}/trainer", "MLFLOW_TRACKING_URI": ""}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    ended = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode not in (0, 3):  # a refused model has taken as long
        raise RuntimeError(ended.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, ended.stdout


def measure(frame: pd.DataFrame, code: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        frame.to_parquet((folder := Path(scratch)) / "table.parquet")
        spec = SPEC | {"data": {"uri": "table.parquet", "target": "income", "positiveLabel": ">50K"}}
        job = {
            "apiVersion": "fairautoml.dev/v1alpha1",
            "kind": "FairAutoMLJob",
            "metadata": {"name": "t"},
            "spec": spec,
        }
        (folder / "job.json").write_text(json.dumps(job))

        def command(*words: str) -> tuple[float, str]:
            return timed(["-m", "fairautoml_trainer", *words, "job.json", "--json"], folder, code)

        check, (run, said) = command("check")[0], command("run")
        status = json.loads(said)
        again, audit = command("run")[0], command("audit", status["model"]["uri"])[0]
        fit, searching = timed(["-c", _ESTIMATOR.format(spec=SPEC)], folder, code)
        return [run - sum(status["spend"].values()), again, check, audit, fit - float(searching)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    names, lines = parser.parse_args().tables, list[Row]()
    with tempfile.TemporaryDirectory() as release:
        unpack_release(release)
        for name in names:
            now, then = (measure(frame, code) for frame in [TABLES[name]()] for code in (str(ROOT), release))
            lines.append([name, *(f"{ours:.1f} ({theirs:.1f})" for ours, theirs in zip(now, then, strict=True))])
            print(*lines[-1], file=sys.stderr)
    print(table(["Table", "`run`", "`run`, `Unchanged`", "`check`", "`audit`", "`fit`"], lines))


if __name__ == "__main__":
    main()

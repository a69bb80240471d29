"""Makes the runs that a file of results lacks, and adds each to it as it ends."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import pandas as pd

from ..cache import processor
from .cells import Cell
from .tools import TOOLS

ROOT, RELEASE = Path(__file__).parents[2], "53fdfdd"
KEY = ["cell", "seed", "tool"]
_COLUMNS = [*KEY, "ending", "verdict", "seconds", "loss", "value", "within", "picks", "processor"]
_COLUMNS += ["rate", "ratio", "bad_rate", "auc", "calibration", "merits", "frontier", "held"]
# Idle threads burn CPU time.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}


def read(results: Path) -> pd.DataFrame:
    return pd.read_csv(results).reindex(columns=_COLUMNS) if results.exists() else pd.DataFrame(columns=_COLUMNS)


def unpack_release(folder: str) -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE, "api", "trainer"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    compileall.compile_dir(folder, quiet=1)


def complete(results: Path, draws: list[tuple[Cell, int]], tools: list[str], data: Path, at_once: int) -> None:
    records = read(results).to_dict("records")
    done = {tuple(record[name] for name in KEY) for record in records}
    wanted = [(cell.name, seed, tool) for cell, seed in draws for tool in tools if TOOLS[tool].takes(cell)]
    missing = [key for key in wanted if key not in done]
    print(f"{len(wanted) - len(missing)} runs of {', '.join(tools)} are stored; {len(missing)} to go", flush=True)
    results.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as release:
        if any(TOOLS[tool].is_release for _, _, tool in missing):
            unpack_release(release)
        pool = ThreadPoolExecutor(at_once)
        try:
            for future in as_completed(pool.submit(_run, *key, data, release) for key in missing):
                records.append(record := future.result())
                print(*list(record.values())[:9], sep=", ", flush=True)
                partial = results.with_suffix(".partial")
                pd.DataFrame(records, columns=_COLUMNS).sort_values(KEY).to_csv(partial, index=False)
                partial.replace(results)
        finally:
            pool.shutdown(cancel_futures=True)


def _run(cell: str, seed: int, tool: str, data: Path, release: str) -> dict[str, Any]:
    python = ROOT / own / "bin/python" if (own := TOOLS[tool].environment) else sys.executable
    path = {"PYTHONPATH": f"{release}/api:{release}/trainer"} if TOOLS[tool].is_release else {}
    command = [str(python), "-m", f"{__package__}.attempt", str(data.resolve()), tool, cell, str(seed)]
    ended = subprocess.run(command, cwd=ROOT, env=os.environ | _ENVIRONMENT | path, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"{tool} failed on {cell}, seed {seed}:\n{ended.stderr}")
    figures = json.loads(ended.stdout.splitlines()[-1])
    return {"cell": cell, "seed": seed, "tool": tool} | figures | {"processor": processor()}

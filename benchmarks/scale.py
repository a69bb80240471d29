"""Five million rows from MinIO to an audited model, and how reading and preparing grow with the rows."""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow
import pyarrow.csv

from fairautoml_trainer.capacity import Size
from testbed.servers import minio_server, s3_client

_ROWS, _ROWS_PER_PART, _COLUMNS, _BUDGET = 5_000_000, 100_000, 30, "300s"
KEYS = {
    "AWS_ACCESS_KEY_ID": "dummy-user",
    "AWS_SECRET_ACCESS_KEY": "dummy-password",
    "AWS_EC2_METADATA_DISABLED": "true",
}
_READ_AND_PREPARE = """
import json, resource, sys, time
from pathlib import Path
from fairautoml_api.manifest import read_manifest
from fairautoml_trainer.pipeline import split
from fairautoml_trainer.data.sources import read_table
import psutil
spec, before, start = read_manifest(Path(sys.argv[1])).spec, psutil.Process().memory_info().rss, time.perf_counter()
table = read_table(spec, Path())
read = time.perf_counter()
prepared, _ = split(table, spec)
peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
print(json.dumps([read - start, time.perf_counter() - read, peak, peak - before, prepared.facts.fingerprint]))
"""


def part(seed: int) -> pd.DataFrame:
    """18 amounts, 5 counts, 4 categories, a date, the attribute and the target."""
    random, rows = np.random.default_rng(seed), _ROWS_PER_PART
    male = random.random(rows) < 0.55
    amounts = {f"amount_{i}": (100 * random.normal(0.6 * male * (i < 3), size=rows)).round(4) for i in range(18)}
    counts = {f"count_{i}": random.poisson(2 + i, rows) for i in range(5)}
    codes = {f"kind_{size}": random.integers(size, size=rows) for size in (3, 12, 50, 2000)}
    merit = sum(amounts[f"amount_{i}"] / (100 + 50 * i) for i in range(8)) + np.sin(amounts["amount_9"] / 40)
    merit += 0.3 * (counts["count_0"] - 2) * (codes["kind_3"] == 1) + 0.5 * male + random.normal(size=rows)
    frame = pd.DataFrame(
        amounts | counts | {name: np.char.add("type ", each.astype(str)) for name, each in codes.items()}
    )
    frame["amount_17"] = frame.amount_17.mask(random.random(rows) < 0.1)
    frame["opened"] = (np.datetime64("2015-01-01") + random.integers(3000, size=rows)).astype("datetime64[ms]")
    return frame.assign(sex=np.where(male, "male", "female"), decision=np.where(merit > 1.5, "grant", "refuse"))


def upload(s3: Any) -> None:
    s3.create_bucket(Bucket="tables")
    for number in range(_ROWS // _ROWS_PER_PART):
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame := part(number)), text := io.BytesIO())
        for kind, body in (("parquet", frame.to_parquet()), ("csv", text.getvalue())):
            for rows in {_ROWS, _ROWS // 10 if number * _ROWS_PER_PART < _ROWS // 10 else _ROWS}:
                s3.put_object(Bucket="tables", Key=f"{kind}/{rows}/part-{number}", Body=body)
    time.sleep(5)  # the trainer would wait for a table that has only just been written


def write_manifest(folder: Path, endpoint: str, kind: str, rows: int) -> Path:
    data = {"uri": f"s3://tables/{kind}/{rows}/", "target": "decision", "positiveLabel": "grant"}
    parity = {"attributes": ["sex"], "metric": "DemographicParity", "maxDifference": 0.05}
    spec = {"data": data | {"s3": {"endpoint": endpoint}}, "fairness": {"constraints": [parity]}}
    spec["search"] = {"budget": _BUDGET}
    job = {
        "apiVersion": "fairautoml.dev/v1alpha1",
        "kind": "FairAutoMLJob",
        "metadata": {"name": "large"},
        "spec": spec,
    }
    (path := folder / "job.json").write_text(json.dumps(job))
    return path


def growth(folder: Path, endpoint: str) -> None:
    for kind in ("parquet", "csv"):
        figures = []
        for rows in (_ROWS // 10, _ROWS):
            command = [sys.executable, "-c", _READ_AND_PREPARE, str(write_manifest(folder, endpoint, kind, rows))]
            read, prepare, peak, grown, content = json.loads(subprocess.check_output(command, env=os.environ | KEYS))
            figures.append(np.array([read + prepare, peak, grown]))
            print(
                f"{kind}, {rows:,} rows: read {read:.1f} s, prepare {prepare:.1f} s, peak {peak / 1e9:.2f} GB", end=" "
            )
            print(f"({grown / 1e9:.2f} over the libraries), fingerprint {content[:8]}", flush=True)
        print(
            "Ten times the rows: time {:.1f}, peak {:.1f}, over the libraries {:.1f} times".format(
                *figures[1] / figures[0]
            )
        )


def whole_run(folder: Path, endpoint: str) -> None:
    """Memory is the sum of all the trainer's processes' resident sets, which counts shared libraries in each."""
    manifest, start, peak = write_manifest(folder, endpoint, "parquet", _ROWS), time.perf_counter(), 0
    command = [sys.executable, "-m", "fairautoml_trainer", "run", "--json", str(manifest)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")} | KEYS
    with psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as trainer:
        while trainer.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (trainer, *trainer.children(recursive=True))))
            time.sleep(0.05)
        print(json.loads(trainer.stdout.read())["message"])
    estimate = Size(_ROWS, _COLUMNS).bytes_needed(os.cpu_count() or 1)
    print(f"In {time.perf_counter() - start:.0f} s, with a peak of {peak / 1e9:.2f} GB; estimated {estimate / 1e9:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("growth", "run"))
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder, minio_server(Path(folder)) as endpoint:
        upload(s3_client(endpoint))
        for name, measure in (("growth", growth), ("run", whole_run)):
            if only in (None, name):
                measure(Path(folder), endpoint)


if __name__ == "__main__":
    main()

"""`fairautoml run` on a release, with MinIO and an MLflow server: its time and memory, and a replay."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd

from fairautoml_trainer.library import fit
from testbed.manifests import PARITY, kserve_event, release
from testbed.servers import BIN, minio_server, mlflow_server, s3_client

from . import markdown
from .scale import KEYS, part

_ROWS, _ROWS_PER_FILE, _REQUESTS = 10_000_000, 500_000, 5000
_BY_ID = {"idColumn": "application"}


@dataclass
class _Bench:
    folder: Path
    endpoint: str
    tracking_uri: str

    def put(self, key: str, rows: pd.DataFrame) -> None:
        body = rows.to_csv(index=False).encode() if key.endswith(".csv") else rows.to_parquet(index=False)
        s3_client(self.endpoint).put_object(Bucket="traffic", Key=key, Body=body)

    def run(
        self, prefix: str, traffic: dict[str, Any], model: str = "ours", **monitor: Any
    ) -> tuple[Any, list[object]]:
        """Returns the status; and the rows so far, the seconds and the peak memory."""
        registry = {"trackingUri": self.tracking_uri, "modelName": model, "allowForeignModel": True}
        traffic = {"uri": f"s3://traffic/{prefix}/", "s3": {"endpoint": self.endpoint}} | traffic
        document = release(
            uuid.uuid5(uuid.NAMESPACE_URL, str(traffic)).hex, traffic, monitor, registry=registry, version=1
        )
        (manifest := self.folder / "release.json").write_text(json.dumps(document))
        # A child's peak memory starts at its parent's, so a small process starts it.
        command = [sys.executable, "-c", _MEASURE, str(BIN / "fairautoml"), "run", "--json", str(manifest)]
        began, done = time.monotonic(), subprocess.run(command, capture_output=True, text=True)
        seconds, status = time.monotonic() - began, json.loads(done.stdout)
        assert status["reason"] in ("NoBreach", "Breached"), status
        return status, [
            f"{status['monitor']['rows']:,}",
            f"{seconds:.1f}",
            f"{int(done.stderr.split()[-1]) / 2**20:.2f}",
        ]


_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
    " print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


def _files(rows: int, first: int = 0) -> Iterator[pd.DataFrame]:
    """30 columns, an id of 36 characters and a decision."""
    people = pd.concat([part(seed) for seed in range(5)], ignore_index=True).rename(columns={"decision": "served"})
    for start in range(first, first + rows, _ROWS_PER_FILE):
        numbers = pd.Series(np.arange(start, start + _ROWS_PER_FILE)).astype(str)
        yield people.assign(application="0b5e7c1a-93d4-4f6e-8a27-" + numbers.str.zfill(12))


def _speed(bench: _Bench) -> Iterator[list[object]]:
    spec = {"data": {"target": "decision", "positiveLabel": "grant"}, "fairness": {"constraints": [PARITY]}}
    fit(part(9)[:20_000], spec | {"search": {"budget": "30s"}}).register("ours", bench.tracking_uri)
    for number, rows in enumerate(_files(_ROWS)):
        bench.put(f"wide/{number}.parquet", rows)
        bench.put(f"narrow/{number}.csv", rows[["application", "served", "sex"]])
        bench.put(f"people/{number}.parquet", rows[["application", "sex"]])
        bench.put(f"bare/{number}.parquet", rows[["application", "served"]])
    bench.put("one/all.csv", pd.concat(rows[["application", "served", "sex"]] for rows in _files(_ROWS)))
    yield ["Parquet, 32 columns, no ids", *bench.run("wide", {})[1]]
    yield ["The same, with ids", *bench.run("wide", _BY_ID)[1]]
    yield ["Then nothing new", *bench.run("wide", _BY_ID)[1]]
    bench.put("wide/more.parquet", next(_files(1, _ROWS))[:1000])
    yield ["Then 1,000 rows more", *bench.run("wide", _BY_ID)[1]]
    yield ["CSV, 3 columns, with ids", *bench.run("narrow", _BY_ID)[1]]
    yield ["The same in one file", *bench.run("one", _BY_ID)[1]]
    yield ["Joined to as many attributes", *bench.run("bare", _BY_ID, attributes={"uri": "s3://traffic/people/"})[1]]
    yield ["No decisions, so the version is run", *bench.run("wide", _BY_ID | {"decisionColumn": None})[1]]
    people = next(_files(1))[["application", "served", "sex"]]
    for days in (1, 730):
        for day in range(days):
            dated = people[day * 600 :][:600].assign(day=pd.Timestamp("2024-01-01") + pd.Timedelta(days=day))
            bench.put(f"{days}-days/{day}.parquet", dated)
        for name in (f"Daily files, {days} at once", "Then nothing new"):
            yield [name, *bench.run(f"{days}-days", _BY_ID | {"timeColumn": "day"})[1]]
    _log_as_kserve(bench, people[:_REQUESTS])
    for name in (f"KServe, {2 * _REQUESTS:,} files", "Then nothing new"):
        yield [name, *bench.run("kserve", _BY_ID)[1]]


def _log_as_kserve(bench: _Bench, rows: pd.DataFrame) -> None:
    client = s3_client(bench.endpoint)
    for key, decision, sex in rows.itertuples(index=False):
        for kind, body in (("request", {"instances": [{"sex": sex}]}), ("response", {"predictions": [decision]})):
            event = json.dumps(kserve_event(kind, key, body))
            client.put_object(Bucket="traffic", Key=f"kserve/{key}-{kind}.json", Body=event)


def _replay(bench: _Bench, data: Path) -> Iterator[list[object]]:
    """The table's only time is the year. Within one it is in the census's order, and not in that of arrival."""
    rows = pd.read_parquet(data / "acs_employment_ma.parquet")
    drawn = rows.sample(frac=1, random_state=0).sort_values("year", kind="stable", ignore_index=True)
    orders = {
        "A year at a time": (rows, rows.year - rows.year.min()),
        "1,000 a day, drawn from each year": (drawn, drawn.index // 1000),
        "1,000 a day, in the file's order": (rows, rows.index // 1000),
    }
    groups = {"SEX": {}, "RAC1P": {"unconstrainedGroups": sorted(set(rows.RAC1P) - {"White", "Black"})}}
    client, start = mlflow.MlflowClient(bench.tracking_uri, bench.tracking_uri), pd.Timestamp("2020-01-01", tz="UTC")
    for attribute in groups:
        client.create_registered_model(attribute)
        client.create_model_version(attribute, "s3://traffic/nowhere")
    for number, (order, (own, days)) in enumerate(orders.items()):
        bench.put(f"acs-{number}/all.parquet", own.assign(day=start + pd.to_timedelta(days, "D")))
        for attribute, exempt in groups.items():
            policy = {"constraints": [PARITY | {"attributes": [attribute], "maxDifference": 0.05} | exempt]}
            traffic = {"decisionColumn": "prediction", "timeColumn": "day"}
            monitor = bench.run(f"acs-{number}", traffic, attribute, policy=policy)[0]["monitor"]
            alarm = f"batch {(pd.Timestamp(at) - start).days + 1}" if (at := monitor.get("breachedAt")) else "none"
            gap = monitor["constraints"][0]["lifetime"]
            yield [order, attribute, alarm, "{value:.3f} ({lower:.3f} to {upper:.3f}), {verdict}".format(**gap)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("replay", "speed"))
    arguments = parser.parse_args()
    os.environ |= KEYS | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    with (
        tempfile.TemporaryDirectory() as scratch,
        minio_server(Path(scratch)) as s3,
        mlflow_server(Path(scratch)) as uri,
    ):
        s3_client(s3).create_bucket(Bucket="traffic")
        bench = _Bench(Path(scratch), s3, uri)
        if arguments.only != "speed":
            header = ["Replayed", "By", "Alarm", "Lifetime gap"]
            print(markdown.table(header, _replay(bench, arguments.data)), "\n", flush=True)
        if arguments.only != "replay":
            print(markdown.table(["Traffic", "Rows so far", "Seconds", "Peak GiB"], _speed(bench)))


if __name__ == "__main__":
    main()

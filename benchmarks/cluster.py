"""The operator against a real API server: how soon Jobs exist, its memory, and what it writes when idle."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from testbed.clusters import api_server
from testbed.manifests import manifest, schedule
from testbed.operators import Team, install_chart, registered, running_operator

_ONE_BY_ONE, _AT_ONCE, _IDLE_SECONDS = 20, 500, 100
_WRITES = ('verb="POST"', 'verb="PUT"', 'verb="PATCH"', 'verb="DELETE"', 'verb="APPLY"')
_OURS = ('resource="fairautoml', 'resource="jobs"', 'resource="pods"', 'resource="events"')


def seconds_until_jobs(team: Any, names: list[str]) -> float:
    """From the start of kubectl until a watch has shown a Job for each name."""
    cluster, waiting = team.cluster, set(names)
    version = json.loads(cluster.kubectl("get", "--raw", "/apis/batch/v1/jobs?limit=1"))["metadata"]["resourceVersion"]
    watch = cluster.command("get", "--raw", f"/apis/batch/v1/jobs?watch=true&resourceVersion={version}")
    with subprocess.Popen(watch, stdout=subprocess.PIPE) as watching, tempfile.NamedTemporaryFile("w") as file:
        json.dump({"apiVersion": "v1", "kind": "List", "items": [manifest(name) for name in names]}, file)
        file.flush()
        assert watching.stdout
        start = time.perf_counter()
        with subprocess.Popen(cluster.command("apply", *team.scope, "-f", file.name), stdout=subprocess.DEVNULL):
            while waiting:
                waiting.discard(
                    json.loads(watching.stdout.readline())["object"]["metadata"]["ownerReferences"][0]["name"]
                )
            seconds = time.perf_counter() - start
        watching.kill()
    return seconds


def writes(cluster: Any) -> int:
    """As the API server counts them, whether or not they changed anything."""
    lines = (
        line
        for line in cluster.kubectl("get", "--raw=/metrics").splitlines()
        if line.startswith("apiserver_request_total")
    )
    return sum(
        int(line.split()[-1]) for line in lines if any(w in line for w in _WRITES) and any(r in line for r in _OURS)
    )


def peak_megabytes(process: psutil.Process) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def wait_until_still(process: psutil.Process) -> None:
    while process.cpu_percent(interval=3) > 1:
        pass


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, api_server(Path(folder)) as cluster:
        install_chart(cluster)
        team = Team(cluster, "benchmark")
        with running_operator(cluster, Path(folder)) as operator:
            process = psutil.Process(operator.process.pid)
            wait_until_still(process)
            single = [seconds_until_jobs(team, [f"single-{number}"]) for number in range(_ONE_BY_ONE)]
            print(f"{_ONE_BY_ONE} single applies: median {statistics.median(single):.2f} s, worst {max(single):.2f} s")
            for job in team.jobs():
                team.complete(job, registered())
            team.apply(schedule(schedule="@yearly"))

            burst = seconds_until_jobs(team, [f"burst-{number}" for number in range(_AT_ONCE)])
            print(f"{_AT_ONCE} at once, in one namespace: all have their Job after {burst:.1f} s")
            wait_until_still(process)
            print(f"One more beside them: {seconds_until_jobs(team, ['late']):.2f} s")
            wait_until_still(process)

            before, cpu = writes(cluster), sum(process.cpu_times()[:2])
            time.sleep(_IDLE_SECONDS)
            share = (sum(process.cpu_times()[:2]) - cpu) / _IDLE_SECONDS
            print(f"Idle for {_IDLE_SECONDS} s: {writes(cluster) - before} writes, {share:.1%} of a core")
            print(f"Peak memory: {peak_megabytes(process):.0f} MB")
        with running_operator(cluster, Path(folder)) as operator:
            process, start = psutil.Process(operator.process.pid), time.perf_counter()
            while operator.get("/metrics").text.count("\nfairautoml_jobs{") <= _AT_ONCE + _ONE_BY_ONE:
                time.sleep(0.5)
            seconds = time.perf_counter() - start
            wait_until_still(process)
            print(f"After a restart: all series back in {seconds:.0f} s, {writes(cluster) - before} writes,", end=" ")
            print(f"peak memory {peak_megabytes(process):.0f} MB")


if __name__ == "__main__":
    main()

"""Real servers on loopback, each stopped by the test that started it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import requests

from testbed.programs import program

BIN = Path(sys.executable).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {check}"
        time.sleep(0.2)
    return result


def answers(url):
    with suppress(requests.RequestException):
        return requests.get(url, timeout=5).ok
    return False


@contextmanager
def running(command, log, ready, **environment):
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, cwd=log.parent, env=os.environ | environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        eventually(lambda: process.poll() is not None or ready(), seconds=120)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def mlflow_server(folder, *options, mlflow=BIN / "mlflow", **environment):
    """Later options win."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [mlflow, "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    command += [f"--backend-store-uri=sqlite:///{folder}/mlflow.db", f"--artifacts-destination={folder}/artifacts"]
    environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with running([*command, *options], folder / "log", lambda: answers(f"{url}/health"), **environment):
        yield url


@contextmanager
def postgres_server(folder):
    """It refuses to run as root, so there it runs in a user namespace."""
    as_another = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    port, data = free_port(), f"-D{folder}/postgres"
    subprocess.run(
        [*as_another, program("initdb"), data, "--username=dummy", "--auth=trust", "--no-sync", "-EUTF8"],
        check=True,
        capture_output=True,
    )
    command = [*as_another, program("postgres"), data, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    is_ready = [program("pg_isready"), "--quiet", "--host=127.0.0.1", f"--port={port}", "--username=dummy"]
    with running(command, folder / "postgres.log", lambda: subprocess.call(is_ready) == 0):
        yield f"postgresql+psycopg2://dummy@127.0.0.1:{port}/postgres"


@contextmanager
def minio_server(folder):
    url = f"http://{(address := f'127.0.0.1:{free_port()}')}"
    command = [program("minio"), "server", folder / "data", "--address", address]
    settings = {"MINIO_ROOT_USER": "dummy-user", "MINIO_ROOT_PASSWORD": "dummy-password", "HOME": str(folder)}
    settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    with running(command, folder / "log", lambda: answers(f"{url}/minio/health/cluster"), **settings):
        yield url


def s3_client(endpoint):
    keys = {"aws_access_key_id": "dummy-user", "aws_secret_access_key": "dummy-password"}
    return boto3.client("s3", endpoint_url=endpoint, **keys)


class Prometheus:
    def __init__(self, url):
        self._url = url

    def __call__(self, query):
        return self._get("query", query=query)["result"]

    def alerts(self):
        return self._get("alerts")["alerts"]

    def _get(self, path, **parameters):
        reply = requests.get(f"{self._url}/api/v1/{path}", parameters, timeout=10).json()
        assert reply["status"] == "success", reply
        return reply["data"]


@contextmanager
def prometheus_server(folder, target, rules=None):
    (folder / "rules.yml").write_text(json.dumps(rules or {"groups": []}))
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yml"],
        "scrape_configs": [{"job_name": "operator", "static_configs": [{"targets": [target]}]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    url = f"http://{(address := f'127.0.0.1:{free_port()}')}"
    command = [program("prometheus"), "--config.file=prometheus.yml", f"--web.listen-address={address}"]
    with running(command, folder / "prometheus.log", lambda: answers(f"{url}/-/ready")):
        yield Prometheus(url)

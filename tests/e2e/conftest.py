import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from clusters import Cluster
from programs import ROOT
from servers import answers, free_port, running, s3_client

NAMESPACES = ("storage", "fairautoml-e2e-system", "fairautoml-e2e")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The cluster that hack/e2e names, with MinIO, MLflow and the chart. Creating a namespace that exists fails, so
    only what was made here is deleted."""
    assert "E2E_KUBECONFIG" in os.environ, "run these tests with `make e2e`"
    cluster = Cluster(Path(os.environ["E2E_KUBECONFIG"]), tmp_path_factory.mktemp("cluster"))
    with ExitStack() as cleanup:
        for namespace in NAMESPACES:
            cluster.kubectl("create", "namespace", namespace)
            cleanup.callback(cluster.attempt, "delete", "namespace", namespace, "--wait=false")
            cluster.kubectl("wait", "--for=create", "serviceaccount/default", "-n", namespace)
        for namespace in NAMESPACES[1:]:
            cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        cluster.kubectl("apply", "-f", ROOT / "tests/e2e/services.yaml")
        values = "image.repository=localhost/fairautoml,image.tag=e2e,mlflow.trackingUri=http://mlflow.storage:5000"
        release = "fairautoml", "-n", "fairautoml-e2e-system"
        cleanup.callback(cluster.helm, "uninstall", *release, "--ignore-not-found")
        cluster.helm("install", *release, ROOT / "charts/fairautoml", "--set", values, "--wait", "--timeout=3m")
        cluster.kubectl("wait", "pod", "--all", "-n", "storage", "--for=condition=Ready", "--timeout=3m")
        yield cluster


@pytest.fixture(scope="session")
def forward(cluster):
    with ExitStack() as forwards:

        def forward(namespace, service, port, health):
            address = f"127.0.0.1:{(local := free_port())}"
            command = cluster.command("port-forward", "-n", namespace, f"service/{service}", f"{local}:{port}")
            log = cluster.scratch / f"{service}.log"
            forwards.enter_context(running(command, log, lambda: answers(f"http://{address}{health}")))
            return address

        yield forward


@pytest.fixture(scope="session")
def tenant(cluster, forward):
    """The namespace of a team that has uploaded Adult and made its Secret."""
    s3 = s3_client("http://" + forward("storage", "minio", 9000, "/minio/health/cluster"))
    s3.create_bucket(Bucket="census")
    s3.upload_file(str(ROOT / "examples/data/adult.parquet"), "census", "adult/part-0.parquet")
    for name, password in (("s3-credentials", "dummy-password"), ("wrong-credentials", "wrong-password")):
        keys = {
            "AWS_ACCESS_KEY_ID": "dummy-user",
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": keys}
        cluster.kubectl("create", "-n", "fairautoml-e2e", "-f", "-", stdin=secret)
    return "fairautoml-e2e"


@pytest.fixture(scope="session")
def tracking_uri(forward):
    return "http://" + forward("storage", "mlflow", 5000, "/health")

import os
from contextlib import ExitStack
from pathlib import Path

import mlflow
import pytest

from tables import loans
from tenants import Tenant
from testbed.clusters import Cluster
from testbed.programs import ROOT
from testbed.servers import answers, free_port, running, s3_client

SYSTEM = "fairautoml-e2e-system"
VALUES = "image.repository=localhost/fairautoml,image.tag=e2e,mlflow.trackingUri=http://mlflow.storage:5000"


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The cluster that hack/e2e names, with MinIO, MLflow and the chart. Creating a namespace that exists fails, so
    only what was made here is deleted."""
    assert "E2E_KUBECONFIG" in os.environ, "run these tests with `make e2e`"
    cluster = Cluster(Path(os.environ["E2E_KUBECONFIG"]), tmp_path_factory.mktemp("cluster"))
    with ExitStack() as cleanup:
        for namespace in ("storage", SYSTEM):
            cluster.kubectl("create", "namespace", namespace)
            cleanup.callback(cluster.attempt, "delete", "namespace", namespace, "--wait=false")
            cluster.kubectl("wait", "--for=create", "serviceaccount/default", "-n", namespace)
        cluster.kubectl("label", "namespace", SYSTEM, "pod-security.kubernetes.io/enforce=restricted")
        cluster.kubectl("apply", "-f", ROOT / "tests/e2e/services.yaml")
        release, values = ("fairautoml", "-n", SYSTEM), f"{VALUES},operator.progressSeconds=1"
        cleanup.callback(cluster.helm, "uninstall", *release, "--ignore-not-found")
        cluster.helm("install", *release, ROOT / "charts/fairautoml", "--set", values, "--wait", "--timeout=3m")
        cluster.kubectl("wait", "pod", "--all", "-n", "storage", "--for=condition=Ready", "--timeout=3m")
        yield cluster


@pytest.fixture(scope="session")
def forward(cluster):
    """A forwarding ends with its pod or the API server, so ask again after either."""
    addresses = {}
    with ExitStack() as forwards:

        def forward(namespace, service, port, health):
            if service not in addresses or not answers(f"http://{addresses[service]}{health}"):
                address = addresses[service] = f"127.0.0.1:{(local := free_port())}"
                command = cluster.command("port-forward", "-n", namespace, f"service/{service}", f"{local}:{port}")
                log = cluster.scratch / f"{service}.log"
                forwards.enter_context(running(command, log, lambda: answers(f"http://{address}{health}")))
            return addresses[service]

        yield forward


@pytest.fixture(scope="session")
def registry(forward):
    def registry():
        uri = "http://" + forward("storage", "mlflow", 5000, "/health")
        mlflow.set_tracking_uri(uri)
        mlflow.set_registry_uri(uri)
        return mlflow.MlflowClient(uri, uri)

    return registry


@pytest.fixture(scope="session")
def s3(forward):
    def s3():
        return s3_client("http://" + forward("storage", "minio", 9000, "/minio/health/cluster"))

    s3().create_bucket(Bucket="census")
    s3().upload_file(str(ROOT / "examples/data/adult.parquet"), "census", "adult/part-0.parquet")
    s3().put_object(Bucket="census", Key="loans.csv", Body=loans().to_csv(index=False).encode())
    return s3


@pytest.fixture(scope="session")
def new_tenant(cluster, registry, s3):
    with ExitStack() as cleanup:

        def new_tenant(suffix=""):
            tenant = Tenant(cluster, f"fairautoml-e2e{suffix}", registry)
            cleanup.callback(cluster.attempt, "delete", "namespace", tenant.namespace, "--wait=false")
            return tenant

        yield new_tenant


@pytest.fixture(scope="session")
def tenant(new_tenant):
    return new_tenant()


@pytest.fixture(scope="session")
def operator(cluster):
    class Operator:
        scope = "-n", SYSTEM

        def pods(self):
            return cluster.get("pods", *self.scope)["items"]

        def kill(self):
            cluster.kubectl("delete", "pods", "--all", *self.scope, "--force", "--grace-period=0")

        def scale(self, replicas):
            cluster.kubectl("scale", "deployment/fairautoml", *self.scope, f"--replicas={replicas}")
            if not replicas:
                cluster.kubectl("wait", "pods", "--all", *self.scope, "--for=delete", "--timeout=1m")

        def metrics(self):
            return cluster.attempt(
                "get", "--raw", f"/api/v1/namespaces/{SYSTEM}/services/fairautoml-metrics:8080/proxy/metrics"
            ).stdout

        def spend(self, name):
            """None while the operator is away."""
            lines = [
                line
                for line in self.metrics().splitlines()
                if line.startswith("fairautoml_spend") and f'resource_name="{name}"' in line
            ]
            return [float(line.split()[-1]) for line in lines] or None

    return Operator()

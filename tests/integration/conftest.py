import json
import signal
import tempfile
from pathlib import Path

import jsonschema
import mlflow
import pytest

from fairautoml_trainer.cli import main
from tables import loans
from testbed.clusters import api_server
from testbed.manifests import manifest
from testbed.operators import install_chart
from testbed.servers import minio_server, mlflow_server, s3_client


@pytest.fixture(scope="session")
def tracking_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mlflow")


@pytest.fixture(scope="session")
def tracking_uri(tracking_folder):
    with mlflow_server(tracking_folder) as url:
        yield url


@pytest.fixture
def registry(tracking_uri):
    mlflow.set_tracking_uri(tracking_uri)
    mlflow.set_registry_uri(tracking_uri)
    return mlflow.MlflowClient(tracking_uri, tracking_uri)


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    with minio_server(tmp_path_factory.mktemp("minio")) as url:
        s3_client(url).create_bucket(Bucket="tables")
        s3_client(url).put_object(Bucket="tables", Key="loans.csv", Body=loans().to_csv(index=False).encode())
        yield url


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real API server with the chart installed. The operator's Deployment has no node to run on."""
    with api_server(tmp_path_factory.mktemp("cluster")) as cluster:
        install_chart(cluster)
        yield cluster


@pytest.fixture
def write_job(request, tmp_path, tracking_uri):
    """Writes a manifest named after the test, beside loans.csv."""
    loans().to_csv(tmp_path / "loans.csv", index=False)
    name = "".join(letter if letter.isalnum() else "-" for letter in request.node.name.lower()).strip("-")

    def write_job(name=name, namespace="default", registry=None, annotations=None, **changes):
        document = manifest(name, registry={"trackingUri": tracking_uri} | (registry or {}), **changes)
        document["metadata"] |= {"namespace": namespace, "annotations": annotations}
        (path := tmp_path / "job.json").write_text(json.dumps(document))
        return path

    write_job.model_name = f"default.{name}"
    return write_job


@pytest.fixture
def card_of(registry, tmp_path):
    """A run's card: its JSON, and the path of its page."""

    def card_of(status):
        folder = Path(registry.download_artifacts(status["runId"], "", tempfile.mkdtemp(dir=tmp_path)))
        card = json.loads((folder / "model-card.json").read_bytes())
        jsonschema.validate(card, json.loads((folder / "model-card.schema.json").read_bytes()))
        return card, folder / "model-card.html"

    return card_of


@pytest.fixture
def run(write_job, capfd):
    """`fairautoml run --json` in this process, which saves importing its libraries each time."""

    def run(**changes):
        code = main(["run", "--json", str(write_job(**changes))])
        stdout, stderr = capfd.readouterr()
        assert "Traceback" not in stderr, stderr
        return code, json.loads(stdout)

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)

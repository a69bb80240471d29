"""The MLflow servers that teams have, and what people do in them."""

import shutil
import subprocess
import sys

import mlflow
import pytest
import requests

from proxies import proxy_for
from testbed.manifests import PARITY
from testbed.servers import BIN, mlflow_server, postgres_server, s3_client

pytestmark = pytest.mark.faults
QUICK = {"constraints": [PARITY | {"maxDifference": 0.6}], "search": {"maxTrials": 1}}
PASSWORD = "a-dummy-password"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Basic auth that denies by default, on PostgreSQL, with the accounts retail and other."""
    folder = tmp_path_factory.mktemp("guarded")
    settings = {
        "default_permission": "NO_PERMISSIONS",
        "database_uri": f"sqlite:///{folder}/auth.db",
        "auth_cache_ttl_seconds": 600,  # or each request hashes the password
        "admin_username": "admin",
        "admin_password": PASSWORD,
        "authorization_function": "mlflow.server.auth:authenticate_request_basic_auth",
    }
    (folder / "auth.ini").write_text("\n".join(["[mlflow]", *(f"{k} = {v}" for k, v in settings.items())]))
    environment = {"MLFLOW_AUTH_CONFIG_PATH": folder / "auth.ini", "MLFLOW_FLASK_SERVER_SECRET_KEY": "dummy"}
    with (
        postgres_server(folder) as database,
        mlflow_server(folder, "--app-name=basic-auth", f"--backend-store-uri={database}", **environment) as url,
    ):
        for name in ("retail", "other"):
            account = {"username": name, "password": PASSWORD}
            requests.post(
                f"{url}/api/2.0/mlflow/users/create", json=account, auth=("admin", PASSWORD)
            ).raise_for_status()
        yield url


@pytest.fixture
def run_as(run, guarded, monkeypatch):
    def run_as(account, registry=(), **changes):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", account)
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
        return run(**QUICK | changes, registry={"trackingUri": guarded} | dict(registry))[1]

    return run_as


def test_a_tenants_first_job_works_with_its_own_account_and_no_other_can_touch_it(run_as, guarded, monkeypatch):
    monkeypatch.setenv("FAIRAUTOML_PINNED", "true")
    first, second, reverted = run_as("retail"), run_as("retail", rerunToken=2), run_as("retail")
    assert [each["reason"] for each in (first, second, reverted)] == ["Registered", "Registered", "Unchanged"], first
    assert (second["holders"][0]["passes"], reverted["model"]["aliasVersion"]) == (True, "1")
    assert [run_as(account)["reason"] for account in ("other", "nobody")] == ["AccessDenied"] * 2

    assert run_as("retail")["model"]["holdsAlias"]
    mlflow.MlflowClient(guarded, guarded).delete_registered_model(first["model"]["name"])
    assert run_as("retail")["reason"] == "Registered"


def test_the_longest_names_fit_postgresql_and_a_longer_one_is_refused(run_as):
    longest = {"name": "n" * 253, "namespace": "s" * 63}
    refused = run_as("retail", **longest)
    assert (refused["reason"], "registry.modelName" in refused["message"]) == ("InvalidSpec", True)
    constraints = [PARITY | {"maxDifference": 0.6, "name": "c" * 63}]
    assert run_as("retail", {"modelName": "m" * 253}, **longest, constraints=constraints)["reason"] == "Registered"


def test_a_server_of_mlflow_2_is_refused_before_the_data_is_read(run, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", old := tmp_path / "old"], check=True)
    subprocess.run(
        [BIN / "uv", "pip", "install", "--quiet", "--python", old, "mlflow==2.22.0", "sqlalchemy<2.1"], check=True
    )
    with mlflow_server(tmp_path, mlflow=old / "bin/mlflow", PATH=str(old / "bin"), PYTHONPATH="") as url:
        code, status = run(registry={"trackingUri": url}, data={"uri": "absent.csv"})
    assert (code, status["reason"], "runs MLflow 2.22.0" in status["message"]) == (2, "RegistryUnusable", True)


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", "databricks-uc"])
def test_databricks_is_refused_by_name(run, uri):
    code, status = run(registry={"trackingUri": uri})
    assert (code, "Databricks is not supported" in status["message"]) == (2, True)


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("gs://bucket/a", "Python package"),
        ("wasbs://a@b.blob.core.windows.net/a", "Python package"),
        ("odd://a/b", "plugin"),
        ("/proc/none", "cannot write"),
    ],
)
def test_an_artifact_store_that_cannot_work_stops_the_job_before_its_search(run, registry, write_job, location, words):
    registry.create_experiment(write_job.model_name, location)
    code, status = run(**QUICK)
    assert (code, status["reason"], any(status["trials"].values())) == (2, "RegistryUnusable", False), status
    assert words in status["message"]


def test_a_pod_keeps_no_artifacts_on_a_disk_that_the_server_lacks(
    run, registry, write_job, tracking_uri, monkeypatch, tmp_path
):
    monkeypatch.setenv("FAIRAUTOML_IMAGE", "trainer:1")
    registry.create_experiment(write_job.model_name, str(folder := tmp_path / "artifacts"))
    with proxy_for(tracking_uri) as link:
        link.once("/get-artifact", lambda: shutil.rmtree(folder))
        code, status = run(**QUICK, registry={"trackingUri": link.url})
    assert (code, "vanish with the pod" in status["message"]) == (2, True)
    assert run(**QUICK)[1]["reason"] == "Registered"


def test_artifacts_go_to_the_store_whose_keys_they_use_and_never_to_aws(
    run, registry, write_job, s3_endpoint, monkeypatch
):
    registry.create_experiment(write_job.model_name, "s3://tables/direct")
    data = {"uri": "s3://tables/loans.csv", "s3": {"endpoint": s3_endpoint}}
    with proxy_for(s3_endpoint) as way_out:  # whatever would leave the machine is refused here, and counted
        way_out.go_down(600)
        monkeypatch.setenv("https_proxy", way_out.url)
        assert run(**QUICK, data=data)[1]["reason"] == "Registered"
        assert s3_client(s3_endpoint).list_objects_v2(Bucket="tables", Prefix="direct/")["KeyCount"]
        code, status = run(**QUICK)
    assert (code, "MLFLOW_S3_ENDPOINT_URL" in status["message"], way_out.refused) == (2, True, 0)


def test_a_deleted_run_still_serves_and_one_that_gc_removed_says_what_to_do(
    run, registry, tracking_uri, tracking_folder
):
    _, first = run(**QUICK)
    registry.delete_run(first["runId"])
    assert run(**QUICK, governance={"owner": "an edit"})[1]["reason"] == "Unchanged"
    database = f"--backend-store-uri=sqlite:///{tracking_folder}/mlflow.db"
    subprocess.run(
        [BIN / "mlflow", "gc", database, f"--tracking-uri={tracking_uri}", f"--run-ids={first['runId']}"],
        check=True,
        capture_output=True,
    )
    code, status = run(**QUICK)
    assert (code, status["reason"], "rerunToken" in status["message"]) == (2, "RegistryUnusable", True)
    _, again = run(**QUICK, rerunToken=2)
    assert (again["reason"], again["holders"][0]["passes"]) == ("Registered", True)


def test_a_run_that_has_lost_its_files_is_no_outage(run, tracking_folder):
    _, first = run(**QUICK)
    shutil.rmtree(next(tracking_folder.glob(f"artifacts/*/{first['runId']}")))
    code, status = run(**QUICK)
    assert (code, "has lost its evidence.json" in status["message"]) == (2, True)


def test_a_deleted_experiment_says_what_to_do_and_works_once_it_is_restored(run, registry, write_job):
    run(**QUICK)
    registry.delete_experiment(experiment := registry.get_experiment_by_name(write_job.model_name).experiment_id)
    assert run(**QUICK)[1]["reason"] == "Unchanged"
    code, status = run(**QUICK, rerunToken=2)
    assert (code, "restore it" in status["message"]) == (2, True)
    registry.restore_experiment(experiment)
    assert [run(**QUICK, rerunToken=token)[1]["reason"] for token in (None, 2)] == ["Unchanged", "Registered"]


def test_an_experiment_that_is_deleted_during_a_run_is_no_outage(run, registry, write_job, tracking_uri):
    def delete():
        registry.delete_experiment(registry.get_experiment_by_name(write_job.model_name).experiment_id)

    with proxy_for(tracking_uri) as link:
        link.once("mlflow/logged-models", delete)
        code, status = run(**QUICK, registry={"trackingUri": link.url})
    assert (code, "restore it" in status["message"]) == (2, True), status
    registry.restore_experiment(registry.get_experiment_by_name(write_job.model_name).experiment_id)
    assert run(**QUICK)[1]["reason"] == "Registered"

import mlflow
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference

from fairautoml_api.manifest import read_manifest
from fairautoml_trainer.prepare import prepare
from programs import ROOT
from servers import eventually, prometheus_server

EXAMPLE = ROOT / "examples/adult-s3.yaml"


def status_of(cluster, tenant, name):
    return cluster.get("fairjob", name, "-n", tenant).get("status", {})


def example(name):
    return read_manifest(EXAMPLE).model_dump(by_alias=True, exclude_unset=True) | {"metadata": {"name": name}}


def apply_example(cluster, tenant, name, **data):
    manifest = example(name)
    manifest["spec"]["data"] |= data
    cluster.kubectl("apply", "-n", tenant, "-f", "-", stdin=manifest)


def pods_of(cluster, tenant, status):
    return cluster.get("pods", "-n", tenant, "-l", f"job-name={status['attempt']['jobName']}")["items"]


@pytest.fixture(scope="module")
def status(cluster, tenant):
    cluster.kubectl("apply", "-n", tenant, "-f", EXAMPLE)
    eventually(lambda: status_of(cluster, tenant, "income").get("phase") in ("Succeeded", "Failed"), seconds=400)
    status = status_of(cluster, tenant, "income")
    assert status["reason"] == "Registered", (
        status,
        cluster.kubectl("logs", "-n", tenant, "-l", "job-name", "--tail=50"),
    )
    cluster.kubectl("wait", "fairjob/income", "-n", tenant, "--for=condition=Ready", "--timeout=10s")
    print(status)
    return status


def test_the_example_registers_an_accurate_model_within_its_limit(cluster, tenant, status):
    assert status["unconstrainedLoss"] < status["loss"] <= 0.155
    assert status["constraints"][0]["value"] <= 0.05
    header, row = (line.split() for line in cluster.kubectl("get", "fairjob/income", "-n", tenant).splitlines())
    assert header[:5] == ["NAME", "PHASE", "REASON", "VERDICT", "VERSION"]
    assert row[:5] == ["income", "Succeeded", "Registered", status["verdict"], "1"]


def test_the_model_loads_by_alias_and_fairlearn_agrees_with_the_status(tenant, status, tracking_uri):
    mlflow.set_tracking_uri(tracking_uri)
    mlflow.set_registry_uri(tracking_uri)
    model = mlflow.pyfunc.load_model(f"models:/{tenant}.income@candidate")
    rows = prepare(pd.read_parquet(ROOT / "examples/data/adult.parquet"), read_manifest(EXAMPLE).spec).audit_frame
    answers = model.predict(rows.drop(columns=["income", "sex"]))
    gap = demographic_parity_difference(rows.income == ">50K", answers == ">50K", sensitive_features=rows.sex)
    assert gap == pytest.approx(status["constraints"][0]["value"], abs=1e-6)
    assert (answers != rows.income).mean() == pytest.approx(status["loss"], abs=1e-6)


def test_prometheus_shows_what_mitigation_cost(forward, status, tmp_path):
    target = forward("fairautoml-e2e-system", "fairautoml-metrics", 8080, "/healthz")
    with prometheus_server(tmp_path, target) as query:
        spend = eventually(lambda: query('fairautoml_spend_seconds_total{resource_name="income"}'))
        assert {series["metric"]["activity"]: float(series["value"][1]) for series in spend} == {
            "search": status["spend"]["searchSeconds"],
            "effective_mitigation": status["spend"]["effectiveMitigationSeconds"],
            "wasted_mitigation": status["spend"]["wastedMitigationSeconds"],
        }
        assert len(query("fairautoml_constraint_value <= fairautoml_constraint_limit")) == 1
        assert float(query("fairautoml_fair_loss")[0]["value"][1]) == status["loss"]
        assert query('fairautoml_jobs{resource_name="income", phase="Succeeded", reason="Registered"}')


def test_bad_data_is_not_retried_and_the_users_text_stays_text(cluster, tenant):
    apply_example(cluster, tenant, "typo", target="$(AWS_SECRET_ACCESS_KEY)")
    cluster.kubectl("wait", "fairjob/typo", "-n", tenant, "--for=condition=Stalled", "--timeout=3m")
    status = status_of(cluster, tenant, "typo")
    assert status["reason"] == "ColumnNotFound"
    assert "'$(AWS_SECRET_ACCESS_KEY)'" in status["message"]
    assert len(pods_of(cluster, tenant, status)) == 1
    assert "Traceback" not in cluster.kubectl("logs", "-n", tenant, f"job/{status['attempt']['jobName']}")


def test_a_missing_secret_and_then_wrong_credentials_show_by_name(cluster, tenant):
    endpoint = "http://minio.storage:9000"
    apply_example(cluster, tenant, "locked-out", s3={"endpoint": endpoint, "secretName": "absent"})
    eventually(lambda: 'secret "absent" not found' in status_of(cluster, tenant, "locked-out").get("message", ""))
    apply_example(cluster, tenant, "locked-out", s3={"endpoint": endpoint, "secretName": "wrong-credentials"})
    cluster.kubectl("wait", "fairjob/locked-out", "-n", tenant, "--for=condition=Stalled", "--timeout=5m")
    status = status_of(cluster, tenant, "locked-out")
    assert status["reason"] == "AccessDenied"
    assert "wrong-password" not in status["message"]


def test_the_operator_needed_nothing_beyond_its_role(cluster, status):
    (pod,) = cluster.get("pods", "-n", "fairautoml-e2e-system")["items"]
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    log = cluster.kubectl("logs", "-n", "fairautoml-e2e-system", pod["metadata"]["name"])
    assert "income: Succeeded, Registered" in log
    assert "forbidden" not in log.lower()


def test_the_pods_cpu_limit_sets_the_number_of_workers(cluster, tenant):
    manifest = example("one-cpu")
    manifest["spec"] |= {"pod": {"resources": {"limits": {"cpu": 1, "memory": "2Gi"}}}, "search": {"budget": "5s"}}
    cluster.kubectl("apply", "-n", tenant, "-f", "-", stdin=manifest)
    spend = eventually(lambda: status_of(cluster, tenant, "one-cpu").get("spend"), seconds=300)
    assert round(sum(spend.values()) / 5) == 1

import mlflow
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference

from fairautoml_api.manifest import read_manifest
from tables import prepare
from testbed.programs import ROOT
from testbed.servers import eventually, prometheus_server

EXAMPLE = ROOT / "examples/adult-s3.yaml"


def example(name):
    return read_manifest(EXAMPLE).model_dump(by_alias=True, exclude_unset=True) | {"metadata": {"name": name}}


def apply_example(tenant, name, **data):
    manifest = example(name)
    manifest["spec"]["data"] |= data
    tenant.kubectl("apply", "-f", "-", stdin=manifest)


@pytest.fixture(scope="module")
def status(tenant):
    tenant.kubectl("apply", "-f", EXAMPLE)
    status = tenant.once("income", "Registered", seconds=400)
    tenant.kubectl("wait", "fairjob/income", "--for=condition=Ready", "--timeout=10s")
    return status


def test_the_example_registers_an_accurate_model_within_its_limit(tenant, status):
    assert status["unconstrainedLoss"] < status["loss"] <= 0.155
    assert status["constraints"][0]["value"] <= 0.05
    header, row = (line.split() for line in tenant.kubectl("get", "fairjob/income").splitlines())
    assert header[:5] == ["NAME", "PHASE", "REASON", "VERDICT", "VERSION"]
    assert row[:5] == ["income", "Succeeded", "Registered", status["verdict"], "1"]


def test_the_model_loads_by_alias_and_fairlearn_agrees_with_the_status(tenant, status, registry):
    registry()
    model = mlflow.pyfunc.load_model(f"models:/{tenant.namespace}.income@candidate")
    rows = prepare(pd.read_parquet(ROOT / "examples/data/adult.parquet"), read_manifest(EXAMPLE).spec).audit_set.frame
    answers = model.predict(rows.drop(columns=["income", "sex"]))
    gap = demographic_parity_difference(rows.income == ">50K", answers == ">50K", sensitive_features=rows.sex)
    (alone,) = mlflow.artifacts.load_dict(f"runs:/{status['runId']}/model-card.json")["audit"]["holdout"]
    assert (status["evidence"], gap) == ("CrossFitted", pytest.approx(alone["value"], abs=1e-6))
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


def test_bad_data_is_not_retried_and_the_users_text_stays_text(tenant):
    apply_example(tenant, "typo", target="$(AWS_SECRET_ACCESS_KEY)")
    tenant.kubectl("wait", "fairjob/typo", "--for=condition=Stalled", "--timeout=3m")
    status = tenant.status("typo")
    assert status["reason"] == "ColumnNotFound"
    assert "'$(AWS_SECRET_ACCESS_KEY)'" in status["message"]
    assert len(tenant.pods("typo")) == 1
    assert "Traceback" not in tenant.kubectl("logs", f"job/{status['attempt']['jobName']}")


def test_a_missing_secret_and_then_wrong_credentials_show_by_name(tenant):
    endpoint = "http://minio.storage:9000"
    apply_example(tenant, "locked-out", s3={"endpoint": endpoint, "secretName": "absent"})
    eventually(lambda: 'secret "absent" not found' in tenant.status("locked-out").get("message", ""))
    apply_example(tenant, "locked-out", s3={"endpoint": endpoint, "secretName": "wrong-credentials"})
    tenant.kubectl("wait", "fairjob/locked-out", "--for=condition=Stalled", "--timeout=5m")
    status = tenant.status("locked-out")
    assert status["reason"] == "AccessDenied"
    assert "wrong-password" not in status["message"]
    tenant.kubectl("delete", "fairjob/locked-out")


def test_the_operator_needed_nothing_beyond_its_role(cluster, status):
    (pod,) = cluster.get("pods", "-n", "fairautoml-e2e-system")["items"]
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    log = cluster.kubectl("logs", "-n", "fairautoml-e2e-system", pod["metadata"]["name"])
    assert "income: Registered" in log
    assert "forbidden" not in log.lower()


def test_the_pods_cpu_limit_sets_the_number_of_workers(tenant):
    manifest = example("one-cpu")
    manifest["spec"] |= {"pod": {"resources": {"limits": {"cpu": 1, "memory": "2Gi"}}}}
    manifest["spec"]["search"] = {"budget": "5s", "start": "LowCost"}  # which spends it all
    tenant.kubectl("apply", "-f", "-", stdin=manifest)
    spend = tenant.once("one-cpu", lambda status: status.get("phase") in ("Succeeded", "Failed"))["spend"]
    assert round(sum(spend.values()) / 5) == 1

"""`fairautoml run` against a real MLflow server and MinIO."""

import html
import json
import os
import subprocess

import mlflow
import numpy as np
import pandas as pd
import psutil
import pytest
from fairlearn import metrics

from fairautoml_trainer.registry.permit import Permit
from fairautoml_trainer.registry.versions import Versions
from tables import job, loans, prepared
from testbed.manifests import PARITY
from testbed.servers import BIN, eventually, free_port, s3_client

LOOSE = {"constraints": [PARITY | {"maxDifference": 0.6}], "search": {"maxTrials": 1}}


def versions(registry, name):
    return sorted(registry.search_model_versions(f"name = '{name}'"), key=lambda version: int(version.version))


@pytest.mark.parametrize(
    ("metric", "fairlearns", "evidence"),
    [
        ("DemographicParity", metrics.demographic_parity_difference, "Auto"),
        ("EqualizedOdds", metrics.equalized_odds_difference, "Holdout"),
    ],
)
def test_a_prefix_on_s3_becomes_a_registered_fair_model(
    run, registry, card_of, s3_endpoint, metric, fairlearns, evidence
):
    frame, s3 = loans(12_000), s3_client(s3_endpoint)
    parts = {"1.parquet": frame[:5000].to_parquet(), "2.csv": frame[5000:].to_csv(index=False).encode()}
    for key, body in (parts | {"_SUCCESS": b"", "../table-old/3.csv": b"other,columns\n1,2\n"}).items():
        s3.put_object(Bucket="tables", Key=os.path.normpath(f"table/{key}"), Body=body)
    constraints = [PARITY | {"metric": metric, "name": "gap"}]
    source = {"uri": "s3://tables/table", "s3": {"endpoint": s3_endpoint}}
    code, status = run(data=source, constraints=constraints, search={"maxTrials": 3}, fairness={"evidence": evidence})
    assert (code, status["reason"], status["model"]["version"]) == (0, "Registered", "1"), status

    name, (result,) = status["model"]["name"], status["constraints"]
    rows = prepared(frame).audit_set.frame
    answers = mlflow.pyfunc.load_model(f"models:/{name}@candidate").predict(rows.drop(columns=["sex", "decision"]))
    gap = fairlearns(rows.decision == "grant", answers == "grant", sensitive_features=rows.sex)
    assert set(answers) == {"grant", "refuse"}
    (alone,) = card_of(status)[0]["audit"].get("holdout") or [result]
    assert alone["value"] == pytest.approx(gap, abs=1e-6)
    assert status["loss"] == pytest.approx(np.mean(answers != rows.decision), abs=1e-6)

    tags = registry.get_model_version(name, "1").tags
    assert float(tags["fairautoml.constraint.gap.value"]) == result["value"]
    assert tags["fairautoml.evidence"] == status["evidence"] == evidence.replace("Auto", "CrossFitted")
    assert (tags["fairautoml.verdict"], tags["fairautoml.mitigation"]) == (status["verdict"], "Lagrangian")
    assert len(registry.get_metric_history(status["runId"], "trial.loss")) == sum(status["trials"].values()) == 3
    assert registry.get_run(status["runId"]).info.status == "FINISHED"


def test_the_same_inputs_are_not_searched_twice_and_a_revert_brings_its_model_back(run, registry, tmp_path):
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    (_, first), (_, second), (code, reverted) = run(**LOOSE), run(**LOOSE, rerunToken=2), run(**LOOSE)
    name = first["model"]["name"]
    assert (second["reason"], second["model"]["version"]) == ("Registered", "2")
    assert (code, reverted["reason"], reverted["model"]) == (0, "Unchanged", first["model"])
    assert not any(reverted["spend"].values())
    assert str(registry.get_model_version_by_alias(name, "candidate").version) == "1"
    assert [version.tags["fairautoml.data.audits"] for version in versions(registry, name)] == ["1", "2"]


def test_a_model_below_the_minimum_verdict_stays_in_its_run_until_the_gate_is_lowered(run, registry):
    constraints = [PARITY | {"maxDifference": 0.28}]  # just above the gap of an unmitigated model
    settings = {"constraints": constraints, "search": {"maxTrials": 1, "strategy": "Never"}}
    code, refused = run(**settings, fairness={"margin": "None", "minimumVerdict": "Confirmed"})
    assert (code, refused["reason"]) == (3, "AuditFailed"), refused
    assert "version" not in refused["model"]
    assert not versions(registry, refused["model"]["name"])
    code, accepted = run(**settings, fairness={"margin": "None", "minimumVerdict": "Inconclusive"})
    assert (code, accepted["reason"], accepted["runId"]) == (0, "Registered", refused["runId"])
    _, refused_again = run(**settings, fairness={"margin": "None", "minimumVerdict": "Confirmed"})
    assert "version 1, and is still @candidate" in refused_again["message"]


@pytest.mark.parametrize("in_a_cluster", [False, True])
def test_demanding_confirmed_searches_again_with_that_aim_and_a_revert_brings_the_first_model_back(
    run, monkeypatch, in_a_cluster
):
    if in_a_cluster:
        monkeypatch.setenv("FAIRAUTOML_PINNED", "true")
    settings = {"search": {"maxTrials": 1}, "data": {"split": {"seed": 16}}}  # most splits are Confirmed at once
    passed, confirmed, reverted = (
        run(**settings, fairness={"minimumVerdict": each})[1] for each in ("Passed", "Confirmed", "Passed")
    )
    assert [(each["reason"], each["verdict"], each["model"]["version"]) for each in (passed, confirmed, reverted)] == [
        ("Registered", "Passed", "1"),
        ("Registered", "Confirmed", "2"),
        ("Unchanged", "Passed", "1"),
    ]
    assert [(each["passes"], each["replaced"]) for each in confirmed["holders"]] == [(False, True)]


def test_audits_of_a_table_are_counted_under_any_name_even_a_deleted_one(run, registry, tmp_path):
    loans(seed=2).to_csv(tmp_path / "loans.csv", index=False)
    first = run(**LOOSE)[1]["model"]["name"]
    registry.delete_experiment(registry.get_experiment_by_name(first).experiment_id)
    run(**LOOSE, registry={"modelName": "fresh start"})
    assert registry.get_model_version("fresh start", "1").tags["fairautoml.data.audits"] == "2"


def test_the_count_of_audits_goes_on_when_rows_are_appended_and_starts_again_on_other_rows(run, registry, tmp_path):
    def audits(table):
        table.to_csv(tmp_path / "loans.csv", index=False)
        model = run(**LOOSE)[1]["model"]
        return registry.get_model_version(model["name"], model["version"]).tags["fairautoml.data.audits"]

    table = loans(4500, seed=11)
    assert [audits(each) for each in (table[:4000], table[:4001], table, loans(seed=12))] == ["1", "2", "3", "1"]


def test_of_two_versions_with_one_key_the_lower_wins(run, registry):
    _, status = run(**LOOSE)
    name = status["model"]["name"]
    tags = registry.get_model_version(name, "1").tags
    again = Versions(job(registry={"modelName": name}), registry, Permit()).add(
        status["model"]["uri"], status["runId"], tags, ""
    )
    assert [str(version.version) for version in (again, *versions(registry, name))] == ["1", "1"]


def test_another_namespace_writes_to_a_model_only_by_opting_in(run):
    name = run(**LOOSE)[1]["model"]["name"]
    code, status = run(**LOOSE, namespace="other", registry={"modelName": name})
    assert (code, status["reason"]) == (2, "InvalidSpec")
    assert run(**LOOSE, namespace="other", registry={"modelName": name, "allowForeignModel": True})[0] == 0


def test_a_search_that_finds_nothing_fair_or_nothing_useful_registers_nothing(run, write_job, registry, tmp_path):
    code, status = run(search={"maxTrials": 1, "strategy": "Never"})
    assert (code, status["reason"]) == (3, "NoFairModel")
    loans().assign(decision=loans(seed=9).decision).to_csv(tmp_path / "loans.csv", index=False)
    code, status = run(search={"maxTrials": 1})
    assert (code, status["reason"]) == (3, "NoUsefulModel")
    assert not versions(registry, write_job.model_name)


def test_a_search_that_stops_before_its_budget_says_so(run):
    code, status = run(
        search={"maxTrials": None, "budget": "1m", "mitigation": "Lagrangian"},
        fairness={"margin": "None", "minimumVerdict": "Inconclusive"},
    )
    assert code == 0, status
    assert "as no further trial was worth its cost" in status["message"]


def test_a_model_that_was_fitted_to_a_sample_says_so(run, tmp_path):
    loans(200_000).to_parquet(tmp_path / "loans.parquet")
    _, status = run(data={"uri": "loans.parquet"}, search={"maxTrials": 2})
    assert "fitted to 25,000 of the training rows" in status["message"]


def test_each_mistake_has_its_own_reason_and_spends_nothing(
    run, write_job, registry, s3_endpoint, tmp_path, monkeypatch
):
    loans().assign(sex="male").to_csv(tmp_path / "men.csv", index=False)
    s3, nowhere = {"endpoint": s3_endpoint}, f"http://127.0.0.1:{free_port()}"

    def ending(words, **changes):
        code, status = run(**changes)
        assert words in status["message"]
        return code, status["reason"]

    assert ending("data.target", data={"target": "outcome"}) == (2, "ColumnNotFound")
    assert ending("data.positiveLabel", data={"positiveLabel": "yes"}) == (2, "LabelNotFound")
    assert ending("data.uri", data={"uri": "s3://tables/absent.csv", "s3": s3}) == (2, "DataNotFound")
    assert ending("no bucket", data={"uri": "s3://absent/loans.csv", "s3": s3}) == (2, "DataNotFound")
    assert ending("data.uri", data={"uri": "absent.csv"}) == (2, "DataNotFound")
    assert ending("only the group", data={"uri": "men.csv"}) == (2, "InvalidData")
    assert ending("or looser", constraints=[PARITY | {"maxDifference": 0.001}]) == (2, "LimitNotMeasurable")
    assert ending("spec.search.budget", search={"budget": "soon"}) == (2, "InvalidSpec")
    assert ending("registry.trackingUri", registry={"trackingUri": nowhere}) == (1, "RegistryUnavailable")
    assert ending("endpoint", data={"uri": "s3://tables/a", "s3": {"endpoint": nowhere}}) == (1, "StorageUnavailable")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-password")
    assert ending("AWS_SECRET_ACCESS_KEY", data={"uri": "s3://tables/loans.csv", "s3": s3}) == (1, "AccessDenied")
    assert registry.get_experiment_by_name(write_job.model_name) is None
    assert not registry.search_registered_models(f"name = '{write_job.model_name}'")


def test_a_password_in_the_tracking_uri_is_never_shown(write_job, run, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:hunter2@127.0.0.1:{free_port()}")
    _, status = run(registry={"trackingUri": None})
    assert status["reason"] == "RegistryUnavailable"
    assert "hunter2" not in status["message"]


def test_sigterm_stops_the_workers_and_closes_the_run(write_job, registry):
    command = [BIN / "fairautoml", "run", "--json", write_job(search={"maxTrials": None})]
    with psutil.Popen(command, stdout=subprocess.PIPE) as trainer:
        workers = eventually(lambda: [child for child in trainer.children() if "worker_main" in str(child.cmdline())])
        trainer.terminate()
        assert json.loads(trainer.communicate()[0])["reason"] == "Interrupted"
    assert not any(worker.is_running() for worker in workers)
    (attempt,) = registry.search_runs([registry.get_experiment_by_name(write_job.model_name).experiment_id])
    assert attempt.info.status == "KILLED"


def test_the_users_own_names_dates_and_weights_go_all_the_way_to_the_card_and_the_model(
    run, registry, card_of, tmp_path
):
    names = {"income": 'доход [k€] <"net">', "sex": "性别 (M/F)", "decision": "ok?, {y}", "region": "a:b=c"}
    groups = {"male": '男 ["m"]', "female": "жен, <f>"}
    frame = loans().assign(n=range(4000), w=1 + np.arange(4000) % 3, sex=loans().sex.map(groups)).rename(columns=names)
    frame["opened"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.age * 9, "D")).mask(frame.n % 50 == 0)
    frame.to_csv(tmp_path / "loans.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    code, status = run(
        data={"target": names["decision"], "weightColumn": "w"},
        constraints=[PARITY | {"attributes": [names["sex"]], "maxDifference": 0.3}],
        search={"maxTrials": 2, "learners": ["LightGBM", "XGBoost"]},
    )
    assert code == 0, status
    assert "numbers the rows: 'n'" in status["message"]
    card, page = card_of(status)
    assert {group["group"] for group in card["audit"]["groups"]} == set(groups.values())
    assert {names["income"], names["region"], "opened"} <= {driver["feature"] for driver in card["drivers"]}
    assert all(name in html.unescape(page.read_text()) for name in (*names.values(), *groups.values(), "weighted by"))
    answers = mlflow.pyfunc.load_model(status["model"]["uri"]).predict(frame.drop(columns=["n", "w"]))
    assert (answers == frame[names["decision"]]).mean() > 0.75

"""Passes of a FairAutoMLRelease, against a real MLflow server."""

import hashlib
import json
import os
import subprocess

import mlflow
import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference, true_positive_rate_difference

from browsers import chromium_page
from fairautoml_api.errors import JobError
from fairautoml_trainer.cli import main
from fairautoml_trainer.library import fit
from fairautoml_trainer.monitor.passes import Pass
from releases import DAY, InUse, served
from tables import loans
from testbed.manifests import PARITY, kserve_event, manifest
from testbed.programs import ROOT
from testbed.servers import BIN, s3_client

pytestmark = pytest.mark.faults
BY_ID = {"idColumn": "application"}
OPPORTUNITY = {"attributes": ["sex"], "metric": "EqualOpportunity", "maxDifference": 0.2}
POLICY = {"constraints": [PARITY], "labels": ["grant", "refuse"], "positiveLabel": "grant"}


@pytest.fixture(scope="module")
def trained(tracking_uri):
    spec = manifest(constraints=[PARITY, OPPORTUNITY], search={"maxTrials": 2})["spec"]
    del spec["data"]["uri"]
    fit(loans(8000), spec).register("to be copied", tracking_uri)
    return mlflow.MlflowClient(tracking_uri, tracking_uri).get_model_version("to be copied", "1")


@pytest.fixture
def model(trained, registry, write_job, tmp_path):
    registry.create_registered_model(write_job.model_name, {"fairautoml.namespace": "default"})
    model = InUse(registry, write_job.model_name, tmp_path)
    model.add_version(trained)
    model.add_version(trained)
    return model


def gap_of(*frames):
    rows = pd.concat(frames)
    return demographic_parity_difference(rows.decision == "grant", rows.served == "grant", sensitive_features=rows.sex)


def lifetime(outcome, place=0):
    return outcome.monitor.constraints[place].lifetime


def test_an_edit_points_the_alias_a_revert_points_it_back_and_the_version_records_it(model):
    for number, revision in ((1, "abc"), (2, "def"), (1, "0a1")):
        outcome = model.run(version=number, revision=revision)
        assert (outcome.reason, outcome.exit_code, model.champion) == ("Released", 0, number)
        assert (outcome.model.version, outcome.model.revision) == (str(number), revision)
    later = model.run(DAY, version=1, revision="another commit")
    assert (later.model, model.version().tags["fairautoml.released_revision"]) == (outcome.model, "0a1")
    assert mlflow.pyfunc.load_model(outcome.model.storage_uri).predict(loans(5)).shape == (5,)


def test_what_a_person_did_in_the_registry_is_noticed_and_stands_until_an_edit(model):
    model.run(version=1)
    model.client.set_registered_model_alias(model.name, "champion", "2")
    outcome = model.run(version=1)
    assert (outcome.reason, outcome.model.version, model.champion) == ("AliasMoved", "2", 2)
    assert (model.run(version=1, rerunToken=1).reason, model.champion) == ("Released", 1)
    model.client.delete_model_version(model.name, "1")
    assert model.run(version=1, rerunToken=1).reason == "VersionNotFound"


def test_a_version_that_is_absent_failed_or_unaudited_is_refused_and_the_one_in_use_is_still_watched(model, run):
    _, failed = run(name="unfair", search={"strategy": "Never", "maxTrials": 1})
    model.client.create_model_version(model.name, "s3://elsewhere/model")
    model.client.create_model_version(model.name, "s3://elsewhere/model", failed["runId"])
    model.write("1.csv", served())
    model.watch()
    for number, reason in ((9, "VersionNotFound"), (3, "VersionNotPassed"), (4, "VersionNotPassed")):
        outcome = model.watch(version=number)
        assert (outcome.reason, outcome.exit_code, model.champion, outcome.monitor.rows) == (reason, 2, 1, 1000)
    consent = {"allowForeignModel": True}
    assert [model.run(version=number, registry=consent).reason for number in (4, 3)] == ["VersionNotPassed", "Released"]


def test_another_namespaces_model_needs_consent(model):
    with pytest.raises(JobError, match="belongs to the namespace 'default'"):
        model.run(version=1, namespace="other")
    assert model.champion == 0
    assert model.run(version=1, namespace="other", registry={"allowForeignModel": True}).reason == "Released"


def test_a_breach_shows_everywhere_stays_with_its_version_and_leaves_no_row_in_mlflow(model, tracking_folder, capfd):
    months = [served(3000, gap, 3000 * month) for month, gap in enumerate((0.02, 0.02, 0.3, 0.3))]
    months[2].loc[:2, "sex"] = "Jane Doe"
    months[3].loc[:40, "sex"] = "<script>alert(1)</script>"
    for month in (0, 1):
        model.write(f"{month}.parquet", months[month])
        outcome = model.watch(30 * DAY, **BY_ID)
    assert (outcome.reason, outcome.monitor.rows, outcome.model.standing) == ("NoBreach", 6000, "NoBreach")
    assert lifetime(outcome).value == pytest.approx(gap_of(*months[:2]), abs=1e-6)
    assert "Not watched, for want of monitor.outcomes: equal-opportunity-sex" in outcome.message
    for month in (2, 3):
        model.now += 30 * DAY
        model.write(f"{month}.csv", months[month])
    (path := model.folder / "release.json").write_text(json.dumps(model.manifest(version=1, traffic=BY_ID)))
    assert main(["run", "--json", str(path)]) == 3
    status, version = json.loads(capfd.readouterr().out), model.version()
    assert (status["reason"], status["monitor"]["rows"], version.tags["fairautoml.standing"]) == (
        "Breached",
        12000,
        "Breached",
    )
    assert status["monitor"]["constraints"][0]["recent"]["value"] > 0.25
    assert version.description.startswith("**Now: Breached.**")
    assert (version.description.count("**Now"), version.description.endswith(model.version(2).description)) == (1, True)

    (folder,) = tracking_folder.glob(f"artifacts/*/{status['monitor']['runId']}/artifacts")
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()) + str(version.tags).encode()
    assert not any(word in stored for word in (b"A-1000", b"Jane", b"2.csv"))
    with chromium_page() as page:
        page.goto((folder / "monitor-history.html").as_uri())
        assert page.locator(".lead").inner_text().startswith("Breached.")
        assert (page.locator("svg").count(), page.dialogs, page.refused) == (2, [], [])
        assert "<script>alert(1)</script>" in page.inner_text("main")

    model.write("late.csv", served(3000, 0.3, 20_000))
    assert model.watch(version=2, **BY_ID).reason == "Released"
    model.write("new.csv", served(3000, 0, 30_000))
    model.write("3.csv", months[3])
    model.write("overlap.csv", months[2][:2000])
    second = model.watch(version=2, **BY_ID)
    assert (second.reason, second.monitor.rows) == ("NoBreach", 3000)
    rolled_back = model.watch(**BY_ID)
    assert (rolled_back.reason, rolled_back.monitor.rows) == ("Breached", 15_000)


def test_each_file_and_each_id_counts_once(model):
    first, second = served(), served(first_id=500, seed=1)
    path = model.write("day=1/part.csv", first.assign(application=range(1000)))
    model.write("_SUCCESS", "")
    model.write("empty.csv", first[:0])
    model.watch(**BY_ID)
    model.write("day=1/copy.csv", path.read_text())
    model.write("day=2/part.parquet", second.assign(application=np.arange(500.0, 1500)))
    outcome = model.watch(**BY_ID)
    assert (outcome.monitor.rows, outcome.monitor.repeated) == (1500, 500)
    assert lifetime(outcome).value == pytest.approx(gap_of(first, second[500:]), abs=1e-6)
    path.unlink()
    model.write("day=1/copy.csv", pd.concat([first, served(10)]).assign(application=[*range(1000), *"abcdefghij"]))
    assert model.watch(**BY_ID).monitor.rows == 1510


def test_without_ids_a_file_that_is_touched_or_overwritten_is_not_counted_again(model):
    model.write("1.csv", served()[:0])
    assert model.watch().reason == "Released"
    model.write("1.csv", served())
    model.watch()
    model.write("1.csv", served())
    assert model.watch().monitor.changed_files == 0
    model.write("1.csv", served(1200))
    outcome = model.watch()
    assert (outcome.monitor.rows, outcome.monitor.changed_files) == (1000, 1)
    assert model.watch(monitor={"restartToken": 1}).monitor.rows == 1200


def test_a_pass_that_dies_at_any_write_or_is_overtaken_loses_and_repeats_nothing(model, monkeypatch):
    model.write("0.csv", served(200))
    model.watch(**BY_ID)
    model.write("1.csv", served(200, first_id=200))
    for write in ("log_artifact", "log_text", "set_model_version_tag", "update_model_version"):
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patched.setattr(mlflow.MlflowClient, write, lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
            model.watch(**BY_ID)
    assert (model.watch(**BY_ID).monitor.rows, "400 served" in model.version().description) == (400, True)

    def with_a_rival(this, run=Pass.run):
        run(this)
        monkeypatch.undo()
        model.write("3.csv", served(200, first_id=600))
        model.watch(**BY_ID)

    model.write("2.csv", served(200, first_id=400))
    monkeypatch.setattr(Pass, "run", with_a_rival)
    assert model.watch(**BY_ID).monitor.rows == 800
    model.write("4.csv", served(1000))
    assert model.watch(**BY_ID).monitor.rows == 1000


def test_a_file_that_cannot_be_read_is_named_holds_up_no_other_and_counts_once_it_is_mended(model):
    model.write("scores.csv", served().assign(served=np.arange(0.731, 1000)))
    model.write("good.csv", served(first_id=1000))
    outcome = model.watch()
    assert (outcome.reason, outcome.monitor.rows, outcome.monitor.unreadable_files) == ("InvalidData", 1000, 1)
    assert ("scores.csv" in outcome.message, "0.731" in outcome.message) == (True, False)
    model.write("scores.csv", served().replace({"served": {"grant": "Approve", "refuse": "error"}}))
    outcome = model.watch(decisionLabels={"approve": "grant", "error": ""})
    assert (outcome.reason, outcome.monitor.rows + outcome.monitor.undecided) == ("NoBreach", 2000)
    assert outcome.monitor.undecided == (served().served == "refuse").sum()


def test_without_decisions_the_version_is_run_on_the_rows_as_users_save_them(model, trained):
    rows = loans(3000, seed=5)
    model.write("1.csv", "\ufeff" + rows.drop(columns="decision").to_csv(index=False, sep=";").replace("sex", " SEX"))
    rows["served"] = mlflow.pyfunc.load_model(trained.source).predict(rows)
    assert lifetime(model.watch(decisionColumn=None)).value == pytest.approx(gap_of(rows), abs=1e-6)


def test_attributes_are_joined_and_waited_for_and_outcomes_are_taken_a_cohort_at_a_time(model):
    rows, monitor = served(4000), {"attributes": {"uri": "people/"}, "outcomes": {"uri": "outcomes/", "delay": "90d"}}
    model.write("1.csv", rows[["application", "served"]])
    model.write("0.parquet", rows[["application", "sex"]][:100], "people")
    model.write("early.csv", rows[["application", "decision"]][:3000], "outcomes")
    outcome = model.watch(monitor=monitor, **BY_ID)
    assert (outcome.monitor.rows, outcome.monitor.waiting_files) == (0, 1)
    model.write("1.parquet", rows[["application", "sex"]][100:3800], "people")
    outcome = model.watch(DAY, monitor=monitor, **BY_ID)
    assert (outcome.monitor.rows, outcome.monitor.unjoined, outcome.monitor.matured) == (4000, 200, 0)
    assert (lifetime(outcome).value, lifetime(outcome, 1)) == (pytest.approx(gap_of(rows[:3800]), abs=1e-6), None)
    model.write("late.csv", rows[["application", "decision"]][3000:3600], "outcomes")
    model.write("compacted.parquet", rows[["application", "served"]])
    (model.folder / "served/1.csv").unlink()
    model.watch(monitor=monitor, **BY_ID)
    for after in (90 * DAY, DAY):
        outcome = model.watch(after, monitor=monitor, **BY_ID)
        assert (outcome.monitor.rows, outcome.monitor.matured, outcome.monitor.without_outcome) == (4000, 4000, 400)
    known = rows[:3600]
    gap = true_positive_rate_difference(
        known.decision == "grant", known.served == "grant", sensitive_features=known.sex
    )
    assert lifetime(outcome, 1).value == pytest.approx(gap, abs=1e-6)
    assert "200 could not be joined" in outcome.message


def test_rows_go_by_their_own_time_and_version_where_they_have_them(model):
    rows = served(2000).assign(day=["2020-01-01", "2020-02-01"] * 1000, by=[1, 1, 1, 2] * 500)
    rows.loc[1, "day"] = "0001-01-01"
    model.write("1.csv", rows)
    outcome = model.watch(timeColumn="day", versionColumn="by", since="2020-01-15")
    assert (outcome.monitor.rows, outcome.monitor.of_other_versions) == (500, 1500)


def test_a_date_on_which_the_alias_moved_is_charged_to_neither_version(model):
    model.now = (model.now // DAY + 1.5) * DAY
    model.watch(timeColumn="day")
    model.watch(version=2, timeColumn="day")
    model.write("1.csv", served(3000, 0.5).assign(day=str(pd.Timestamp(model.now, unit="s").date())))
    assert [model.watch(version=number, timeColumn="day").monitor.rows for number in (2, 1)] == [0, 0]


def test_mistakes_in_the_spec_are_named_and_use_up_no_traffic(model):
    model.write("1.csv", served().drop(columns="sex"))
    model.write("1.csv", served().rename(columns={"sex": "gender"}), "people")
    monitor = {"attributes": {"uri": "people"}, "outcomes": {"uri": "outcoms", "delay": "90d"}}
    assert "monitor.attributes has no column 'sex'" in model.watch(9 * DAY, monitor=monitor, **BY_ID).message
    assert (
        "decisionLabels gives 'grunt'" in model.watch(monitor=monitor, decisionLabels={"a": "grunt"}, **BY_ID).message
    )
    model.write("1.csv", served().assign(sex=[None, *served().sex[1:]]))  # a blank needs no column there
    assert model.watch(monitor=monitor, **BY_ID).monitor.without_group == 1
    model.write("1.csv", served(), "people")
    outcome = model.watch(monitor=monitor | {"restartToken": 1}, **BY_ID)
    assert (outcome.monitor.rows, outcome.monitor.unjoined, "outcomes.uri has no files" in outcome.message) == (
        1000,
        0,
        True,
    )


def test_traffic_that_can_no_longer_be_compared_is_no_longer_called_fair(model):
    model.write("1.csv", served(40_000))
    assert lifetime(model.watch()).verdict == "Confirmed"
    model.write("2.csv", served(6000, 0.5).assign(sex=None))
    outcome = model.watch()
    assert (outcome.reason, outcome.monitor.uncovered, outcome.model.standing) == ("InvalidData", 1, "NotMeasured")
    assert lifetime(outcome).verdict == "Passed"
    model.write("3.csv", served(6000, seed=1).assign(sex="male"))
    assert model.watch().reason == "InvalidData"


def test_with_a_key_no_id_can_be_tried_out_and_a_new_key_is_refused(model, tracking_folder, monkeypatch):
    monkeypatch.setenv("FAIRAUTOML_HASH_KEY", "dummy")
    model.write("1.csv", served())
    stored = tracking_folder.glob(f"artifacts/*/{model.watch(**BY_ID).monitor.run_id}/artifacts/state/*")
    digest, stored = hashlib.md5(b"A-0").digest(), b"".join(path.read_bytes() for path in stored)
    assert (hashlib.md5(b"A-0 dummy").digest()[8:] in stored, digest[8:] in stored) == (True, False)
    monkeypatch.delenv("FAIRAUTOML_HASH_KEY")
    model.write("2.csv", served(1001))
    outcome = model.watch(**BY_ID)
    assert (outcome.reason, outcome.monitor.rows) == ("InvalidSpec", 1000)


def test_traffic_that_stops_is_reported(model):
    model.write("1.csv", served())
    assert [model.watch(2 * DAY).monitor.traffic_stopped for _ in range(3)] == [False, False, True]
    model.write("2.csv", served(first_id=1000))
    assert not model.watch().monitor.traffic_stopped


def test_kserves_logs_in_a_bucket_for_a_model_that_no_job_made(model, s3_endpoint):
    def put(name, content):
        s3_client(s3_endpoint).put_object(Bucket="tables", Key=f"logs/team/loans/{name}.json", Body=json.dumps(content))

    def watch(after=1):
        traffic = {"uri": "s3://tables/logs", "s3": {"endpoint": s3_endpoint}, "decisionColumn": None}
        consent = {"allowForeignModel": True}
        return model.run(after, version=3, registry=consent, traffic=traffic, monitor={"policy": POLICY})

    model.client.create_model_version(model.name, "s3://elsewhere/model")
    v1, v2, split = (served(600, 0.4, 600 * part) for part in range(3))
    tensor = {"shape": [600], "datatype": "BYTES"}
    put("a-request", kserve_event("request", "a", {"instances": v1[["sex"]].to_dict("records")}))
    put("a-response", kserve_event("response", "a", {"predictions": list(v1.served)}))
    requests = {
        "b": {"inputs": [tensor | {"name": "sex", "data": list(v2.sex)}]},
        "c": {"dataframe_split": split[["sex"]].to_dict("split")},
        "refused": b"{not JSON",
        "scored": {"instances": [{"sex": ["?", 1]}]},
    }
    put("b-request", [kserve_event("request", *each) for each in requests.items()])
    put("scored-response", kserve_event("response", "scored", {"predictions": [0.731]}))
    put("c-response", kserve_event("response", "c", {"predictions": list(split.served)}))
    outcome = watch()
    assert (outcome.monitor.rows, outcome.monitor.waiting_files) == (600, 1)
    put("z-response", [kserve_event("response", "b", {"outputs": [tensor | {"name": "out", "data": list(v2.served)}]})])
    outcome = watch(3600)
    assert (outcome.reason, outcome.monitor.rows, outcome.monitor.undecided) == ("Breached", 1800, 2)
    assert lifetime(outcome).value == pytest.approx(gap_of(v1, v2, split), abs=1e-6)


def test_a_model_that_no_job_made_is_run_only_with_consent_and_held_to_a_cap_on_its_loss(model, tmp_path):
    (script := tmp_path / "double.py").write_text(
        "import mlflow\ndef predict(model_input):\n return 2 * model_input['x']\n\nmlflow.models.set_model(predict)"
    )
    mlflow.pyfunc.save_model(tmp_path / "saved", python_model=str(script), pip_requirements=[])
    run_id = model.client.create_run("0").info.run_id
    model.client.log_artifacts(run_id, tmp_path / "saved", "model")
    model.client.create_model_version(model.name, f"{model.client.get_run(run_id).info.artifact_uri}/model", run_id)
    model.client.set_registered_model_alias(model.name, "champion", "3")
    rows = served().assign(x=np.arange(1000.0))
    model.write("1.csv", rows[["application", "sex", "x"]])
    model.write("1.csv", rows.assign(y=2 * rows.x + np.where(rows.sex == "male", 1, 3)), "outcomes")
    policy = {
        "task": "Regression",
        "constraints": [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 4}],
    }
    monitor = {"policy": policy, "outcomes": {"uri": "outcomes", "column": "y", "delay": "0d"}}
    settings = {"traffic": BY_ID | {"decisionColumn": None}, "monitor": monitor}
    assert "would run its code" in model.run(**settings).message
    outcome = model.run(**settings, registry={"allowForeignModel": True})
    assert (outcome.reason, lifetime(outcome).value) == ("Breached", 9)


def test_the_readmes_example_shows_a_breach_in_the_months_that_shifted(tmp_path):
    def run(example):
        command = [BIN / "fairautoml", "run", "--json", ROOT / "examples" / example]
        own = {name: value for name, value in os.environ.items() if not name.endswith(("TRACKING_URI", "REGISTRY_URI"))}
        done = subprocess.run(command, cwd=tmp_path, env=own, capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout)

    assert run("adult.yaml")[0] == 0
    code, status = run("release.yaml")
    assert (code, status["reason"], status["monitor"]["rows"]) == (3, "Breached", 15_000)
    assert status["monitor"]["breachedAt"] >= "2026-04"

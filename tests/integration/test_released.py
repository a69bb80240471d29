"""What a release stored, and the manifests that it documented. tests/releases/pin.py made the files."""

import json
import shutil
import signal
import subprocess
import tarfile
import zipfile
from datetime import datetime
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from fairautoml_api.manifest import read_manifest
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_api.resource_status import ScheduleStatus, Status
from fairautoml_operator.controllers.job import plan
from fairautoml_operator.controllers.schedule import plan_schedule
from fairautoml_operator.runtime.plans import Snapshot
from fairautoml_trainer.audit.card import page
from fairautoml_trainer.audit.card.schema import Card
from fairautoml_trainer.audit.evidence import Evidence
from fairautoml_trainer.cli import main
from fairautoml_trainer.search import checkpoint
from fairautoml_trainer.serving.model import FairModel
from fairautoml_trainer.serving.predictors import Rows
from tables import prepared
from testbed.manifests import manifest
from testbed.programs import ROOT
from testbed.servers import BIN, mlflow_server
from worlds import SETTINGS

RELEASE = ROOT / "tests/releases/53fdfdd"
ANSWERS = json.loads((RELEASE / "answers.json").read_bytes())
SCHEDULE, JOB = json.loads((RELEASE / "resources.json").read_bytes())
ROWS = pd.read_csv(RELEASE / "jobs/loans.csv", sep=";", nrows=60)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with tarfile.open(RELEASE / "registry.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"), filter="data")
    subprocess.run([BIN / "mlflow", "db", "upgrade", f"sqlite:///{folder}/mlflow.db"], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def tracking_uri(stored):
    with mlflow_server(stored) as url:
        yield url


@pytest.fixture
def command(registry, tracking_uri, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(RELEASE / "jobs", tmp_path / "jobs"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri)

    def command(verb, *arguments):
        main([verb, "--json", *arguments])
        return json.loads(capfd.readouterr().out)

    handler = signal.getsignal(signal.SIGTERM)
    yield command
    signal.signal(signal.SIGTERM, handler)


def holds(whole, part):
    """Whether all of `part` is in `whole`, which may have gained fields."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return len(whole) == len(part) and all(map(holds, whole, part)) if isinstance(part, list) else whole == part


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_answers_the_same_with_its_own_code_and_with_todays(registry, name, tmp_path):
    folder = Path(mlflow.artifacts.download_artifacts(f"models:/default.{name}/1", dst_path=tmp_path))
    FairModel.load(folder / "data/model").save(tmp_path / "saved again")
    for model in (
        mlflow.pyfunc.load_model(folder),
        *map(FairModel.load, (folder / "data/model", tmp_path / "saved again")),
    ):
        assert model.predict(ROWS).tolist() == pytest.approx(ANSWERS[name]["decisions"])
        assert np.allclose(model.predict(ROWS, {"score": True}), ANSWERS[name]["scores"], rtol=1e-6, atol=0)


@pytest.mark.parametrize("name", ANSWERS)
def test_its_evidence_and_card_open_whole_and_agree_with_its_tags(registry, name):
    version = registry.get_model_version(f"default.{name}", "1")
    documents = [mlflow.artifacts.load_dict(f"runs:/{version.run_id}/{file}") for file in ("evidence.json", page.DATA)]
    evidence, card = Evidence.model_validate(documents[0]), Card.model_validate(documents[1])
    assert holds([evidence.to_json_dict(), card.to_json_dict()], documents)
    assert version.tags["fairautoml.verdict"] == evidence.audit.verdict
    assert f"<b>{evidence.audit.verdict}.</b>" in page.files(card)[page.PAGE]


def test_a_checkpoint_opens_with_all_its_trials_and_models(stored, tmp_path):
    with zipfile.ZipFile(next(stored.rglob("b.zip"))) as archive:
        archive.extractall(before := tmp_path / "before")
    findings = checkpoint.load(before, prepared().problem, ())
    (after := tmp_path / "after").mkdir()
    checkpoint.save(findings, after)
    assert holds(*(json.loads((each / "checkpoint.json").read_bytes()) for each in (after, before)))
    rows = Rows(np.zeros((3, len(ROWS.columns) - 5), np.float32))
    assert {len(predictor.predict(rows)) for predictor in findings.predictors.values()} == {3}


@pytest.mark.parametrize("name", ["boosted", "by-person", "regression", "interrupted"])
def test_a_job_goes_on_over_the_registry(command, registry, name):
    document = json.loads(Path(f"{name}.json").read_bytes())
    document["spec"]["search"]["maxTrials"] = 4
    Path("job.json").write_text(json.dumps(document))
    status, earlier = command("run", "job.json"), name != "interrupted"
    assert status["reason"] in ("Registered", "Unchanged"), status
    assert not earlier or registry.get_model_version_by_alias(f"default.{name}", "champion").version == "1"
    # Only a split by person proves which rows a model of that release never saw.
    judged = {"loss" in each for each in status.get("holders", []) if each["version"] == "1"}
    assert judged == ({name == "by-person"} if earlier else set())


def test_an_edit_of_the_owner_of_a_job_in_a_cluster_reads_no_data(command, registry, monkeypatch):
    monkeypatch.setenv("FAIRAUTOML_PINNED", "true")
    registry.set_model_version_tag("default.linear", "1", "fairautoml.image", "as a pod would have set it")
    document = json.loads(Path("linear.json").read_bytes())
    document["spec"]["governance"] = {"owner": "credit risk"}
    Path("job.json").write_text(json.dumps(document))
    Path("loans.csv").unlink()
    status = command("run", "job.json")
    assert (status["reason"], status["model"]["version"]) == ("Unchanged", "1"), status
    assert registry.get_model_version("default.linear", "1").tags["fairautoml.owner"] == "credit risk"


def test_the_resources_open_whole_and_start_no_run():
    assert Status.model_validate(JOB["status"]).to_json_dict() == JOB["status"]
    assert ScheduleStatus.model_validate(SCHEDULE["status"]).to_json_dict() == SCHEDULE["status"]
    now = datetime.fromisoformat(JOB["status"]["attempt"]["finishedAt"])
    plans = plan(JOB, Snapshot(), now, SETTINGS), plan_schedule(SCHEDULE, Snapshot([JOB]), now, SETTINGS)
    assert [(each.create, each.delete) for each in plans] == [(None, [])] * 2
    assert plans[0].status.to_json_dict()["constraints"] == JOB["status"]["constraints"]


@pytest.mark.parametrize("resource", [JOB, SCHEDULE], ids=["job", "schedule"])
def test_the_api_server_keeps_every_field_of_them(cluster, resource):
    name = f"{resource['kind']}/released"
    cluster.kubectl("create", "-f", "-", stdin=resource | {"metadata": {"name": "released"}})
    cluster.kubectl(
        "patch", name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": resource["status"]})
    )
    kept = cluster.get(name)
    cluster.kubectl("delete", name)
    assert (kept["spec"], kept["status"]) == (resource["spec"], resource["status"])


@pytest.mark.parametrize("path", sorted((RELEASE / "manifests").iterdir()), ids=lambda path: path.name)
def test_a_documented_manifest_is_still_accepted(cluster, path):
    document = YAML(typ="safe").load(path)
    if path.suffix == ".part":
        document = manifest(**document.get("spec", document))
        validate(FairAutoMLJob, document)
    else:
        read_manifest(path)
    assert "created" in cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=document)

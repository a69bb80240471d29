"""The example package, installed as a user would, and the search called from Python."""

import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_api.manifest import read_manifest
from fairautoml_trainer.library import fit
from specs import GROUP_LOSS
from tables import loans
from testbed.manifests import PARITY, manifest
from testbed.programs import ROOT
from testbed.servers import BIN

pytestmark = pytest.mark.faults


@pytest.fixture
def example_installed(tmp_path, monkeypatch):
    target = tmp_path / "site"
    command = [BIN / "uv", "pip", "install", "--quiet", "--python", sys.executable, "--target", target]
    subprocess.run([*command, ROOT / "examples/extension"], check=True)
    monkeypatch.syspath_prepend(target)


def test_the_example_adds_a_measure_a_mitigation_a_learner_and_a_searcher(example_installed, run, registry):
    spec = read_manifest(ROOT / "examples/extension/job.yaml").spec.model_dump(by_alias=True, exclude_unset=True)
    adult = ROOT / "examples/data/adult.parquet"
    search = spec["search"] | {"budget": "2m", "maxTrials": 2}
    code, status = run(data=spec["data"] | {"uri": str(adult)}, fairness=spec["fairness"], search=search)
    assert code == 0, status
    assert [result["name"] for result in status["constraints"]] == ["demographic-parity-sex", "example-consistency-sex"]
    assert 0 < status["constraints"][1]["value"] <= 0.12
    tags = registry.get_model_version(status["model"]["name"], "1").tags
    assert (tags["fairautoml.learner"], tags["fairautoml.mitigation"]) == ("example.Stumps", "example.Reweighing")
    assert set(mlflow.pyfunc.load_model(status["model"]["uri"]).predict(pd.read_parquet(adult)[:99])) == {
        "<=50K",
        ">50K",
    }


def test_an_extensions_model_that_reads_an_attribute_is_registered_only_where_allowed(run, tmp_path, monkeypatch):
    (metadata := tmp_path / "reading-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: reading\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[fairautoml.mitigations]\ntest.Medians = group_reading:medians\n")
    monkeypatch.syspath_prepend(tmp_path)
    search = {"mitigation": "test.Medians", "strategy": "Always", "maxTrials": 1}
    settings = {"search": search, "constraints": [PARITY | {"maxDifference": 0.2}]}
    code, status = run(**settings)
    assert (code, status["reason"], "reads an attribute ('sex')" in status["message"]) == (3, "AuditFailed", True)
    assert run(**settings, fairness={"attributesAtPrediction": "Allow"})[1]["reason"] == "Registered"


def test_an_extension_that_is_not_installed_is_refused_naming_what_is(run):
    code, status = run(search={"learners": ["absent.Learner"]})
    assert (code, status["reason"]) == (2, "InvalidSpec")
    assert "XGBoost" in status["message"]


@pytest.mark.parametrize("labels", [(2, 0), (1.0, 0.0), (True, False), ("yes", "no")])
def test_python_gets_a_model_that_answers_in_the_frames_own_labels(labels):
    frame = loans()
    frame["decision"] = np.where(frame.decision == "grant", *labels)
    positive = None if labels[0] == 1 else labels[0]
    loose = [PARITY | {"maxDifference": 0.6}]
    spec = manifest(data={"uri": None, "positiveLabel": positive}, constraints=loose, search={"maxTrials": 1})["spec"]
    answers = fit(frame, spec).model.predict(frame)
    assert answers.dtype == np.array(labels).dtype
    assert np.mean(answers == frame.decision) > 0.8


def test_python_gets_no_model_that_the_gate_would_refuse_and_an_error_for_a_bad_spec():
    fitted = fit(loans(), manifest(search={"maxTrials": 1, "strategy": "Never"})["spec"])
    assert (fitted.model, fitted.refusal.split(":")[0]) == (None, "NoFairModel")
    with pytest.raises(JobError, match="did you mean"):
        fit(loans(), manifest(data={"target": "decisions"})["spec"])


@pytest.mark.parametrize(
    "changes",
    [
        {
            "task": "Regression",
            "constraints": [GROUP_LOSS | {"maxLoss": 9000}],
            "search": {"loss": "MAE", "learners": ["Linear", "LightGBM"], "searcher": "Optuna", "strategy": "Never"},
        },
        {
            "task": "MulticlassClassification",
            "data": {"positiveLabel": "top"},
            "constraints": [PARITY | {"maxDifference": 0.2}],
            "search": {"learners": ["RandomForest"], "mitigation": "GridSearch", "strategy": "Always", "maxTrials": 1},
        },
        {
            "fairness": {"attributesAtPrediction": "Allow"},
            "constraints": [PARITY | {"maxDifference": 0.15}],
            "search": {
                "mitigation": "GroupThresholds",
                "searcher": "BlendSearch",
                "strategy": "PostHoc",
                "parallelism": 2,
            },
        },
    ],
    ids=["regression", "multiclass", "thresholds"],
)
def test_other_tasks_and_methods_reach_the_registry(run, registry, changes):
    code, status = run(**changes)
    assert (code, status["reason"]) == (0, "Registered"), status
    tags = registry.get_model_version(status["model"]["name"], "1").tags
    assert tags["fairautoml.attributes_at_prediction"] == str("fairness" in changes).lower()
    assert ("unconstrainedLoss" in status) == (changes["search"]["strategy"] != "Always")

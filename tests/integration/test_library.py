"""A notebook's model: registered, saved and audited."""

import json
import os
import subprocess
import sys

import mlflow
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.card import build, page
from fairautoml_trainer.cli import main
from fairautoml_trainer.library import FairClassifier, fit
from tables import loans
from testbed.manifests import PARITY, manifest

QUICK = {"constraints": [PARITY | {"maxDifference": 0.6}], "search": {"maxTrials": 1}}


@pytest.fixture(scope="module")
def fitted():
    return fit(loans(), manifest(**QUICK)["spec"])


def test_a_fitted_model_is_registered_as_a_jobs_is_and_the_notebooks_mlflow_is_left_as_it_was(
    fitted, run, registry, tracking_uri, card_of, tmp_path
):
    job = run(**QUICK)[1]
    mlflow.set_tracking_uri(own := f"sqlite:///{tmp_path}/own.db")
    environment = dict(os.environ)
    first, again = (fitted.register("from python", tracking_uri) for _ in range(2))
    assert (mlflow.get_tracking_uri(), dict(os.environ)) == (own, environment)
    assert [(each.reason, each.model.version) for each in (first, again)] == [("Registered", "1"), ("Unchanged", "1")]

    mlflow.set_tracking_uri(tracking_uri)
    ours, jobs = (registry.get_model_version(name, "1").tags for name in ("from python", job["model"]["name"]))
    assert ours.keys() == {name for name in jobs if ".object." not in name}
    assert card_of(first.to_json_dict())[0]["audit"] == card_of(job)[0]["audit"]
    served = mlflow.pyfunc.load_model("models:/from python@candidate")
    assert (served.predict(loans(seed=1)) == fitted.model.predict(loans(seed=1))).all()


def test_another_fit_of_the_same_inputs_gets_a_version_of_its_own_and_a_refused_one_gets_none(
    fitted, registry, tracking_uri
):
    rows = loans()
    estimator = FairClassifier(max_difference=0.6, max_trials=1, n_jobs=1)
    for version in "12":
        estimator.fit(rows[["income", "club"]], rows.decision, sensitive_features=rows.sex)
        assert estimator.register("twice", tracking_uri=tracking_uri).model.alias_version == version
    refused = fit(rows, manifest(search={"maxTrials": 1, "strategy": "Never"})["spec"])
    with pytest.raises(JobError, match="NoFairModel"):
        refused.register("twice", tracking_uri)


def test_a_saved_model_is_audited_only_on_rows_that_it_never_saw(fitted, write_job, tmp_path, capfd):
    fitted.model.save(folder := tmp_path / "saved")
    assert main(["audit", "--json", str(folder), str(write_job(**QUICK)), f"--card={tmp_path}"]) == 0
    assert json.loads(capfd.readouterr().out)["loss"] == pytest.approx(fitted.evidence.audit.loss, abs=1e-6)
    assert main(["audit", str(folder), str(write_job(**QUICK)), f"--card={tmp_path}", "--all-rows"]) == 2


def test_importing_and_using_the_library_changes_no_environment_variable():
    program = """import os
before = dict(os.environ)
import fairautoml_trainer.library
assert dict(os.environ) == before
import sklearn, sys, threadpoolctl  # which set their own
before = dict(os.environ)
from fairautoml_trainer.library import FairClassifier, fit
import numpy
x = numpy.random.default_rng(0).normal(size=(3000, 2))
FairClassifier(max_difference=0.5, max_trials=1, n_jobs=1).fit(x[:, :1], x[:, 0] > 0, sensitive_features=x[:, 1] > 0)
assert dict(os.environ) == before and not {"mlflow", "ray"} & set(sys.modules)"""
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "LD_PRELOAD") if name in os.environ}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.parametrize(("module", "step"), [(build, "breakdowns"), (page, "_page")], ids=["figures", "page"])
def test_a_card_that_fails_to_draw_loses_no_verdict(run, card_of, monkeypatch, module, step):
    monkeypatch.setattr(module, step, lambda *_: 1 / 0)
    code, status = run(**QUICK)
    card, html = card_of(status)
    assert (code, status["model"]["version"], card["decision"]["passed"]) == (0, "1", True)
    assert status["verdict"] in html.read_text()

"""A model in use that no job made, as logged columns or as code."""

import mlflow
import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.card.page import page_of
from fairautoml_trainer.library import fit
from tables import loans
from testbed.manifests import PARITY, manifest

pytestmark = pytest.mark.faults
TABLE = loans(6000)
MERIT = TABLE.income + 0.7 * (TABLE.club == "rowing")
TABLE = TABLE.assign(
    old=np.where(MERIT > 0.6, "grant", "refuse"),
    bureau=(600 - 50 * MERIT).round(),
    is_new=TABLE.index % 3 > 0,
    day=pd.Timestamp("2024-01-01") + pd.to_timedelta(TABLE.index // 60, "D"),
)
SOURCE = """
import mlflow, pathlib

class Rule(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        pathlib.Path({witness!r}).touch()
        return (model_input["income"] + 0.7 * (model_input["club"] == "rowing") > 0.6) * 1

mlflow.models.set_model(Rule())
"""


def fitted(incumbent, table=TABLE, **changes):
    spec = manifest(incumbent=incumbent, search={"maxTrials": 1}, **changes)["spec"]
    del spec["data"]["uri"]
    used = {*incumbent.values(), spec["data"].get("timeColumn")}
    return fit(table.drop(columns=sorted({"old", "bureau", "is_new", "day"} - used)), spec)


def test_logged_decisions_are_judged_where_declared_unseen_and_their_changes_are_given_by_group():
    result = fitted({"decisionColumn": "old", "unseenColumn": "is_new"}, decision={"favorableRate": 0.4})
    (report,) = result.card.holders
    assert not {"old", "is_new"} & set(result.model.columns)
    assert report.rows == pytest.approx(result.card.data.audit_rows * 2 / 3, rel=0.06)
    assert (report.verdict, report.passes, report.loss_name) == ("Failed", False, "Error")
    assert report.loss == pytest.approx((TABLE.old != TABLE.decision).mean(), abs=0.03)
    is_gain = (result.model.predict(TABLE) == "grant") & (TABLE.old == "refuse")
    gains = {each.group: each.gained.value for each in report.changes}
    assert gains == pytest.approx({"Everyone": is_gain.mean(), **is_gain.groupby(TABLE.sex).mean()}, abs=0.03)
    assert f"{report.changed:.1%} of its decisions would change" in page_of(result.card)


def test_a_bureau_score_is_calibrated_and_can_be_what_the_tolerance_is_measured_from():
    noisy = TABLE.assign(bureau=TABLE.bureau + np.random.default_rng(0).normal(0, 15, len(TABLE)).round())
    fields = {"decision": {"favorableRate": 0.4}, "constraints": [PARITY | {"maxDifference": 0.5}]}
    fairest = {"objective": "Fairest", "maxLossIncrease": 0.0}
    own, theirs = (
        fitted(
            {"scoreColumn": "bureau", "unseenRows": "All"},
            noisy,
            fairness=fairest | {"lossMeasuredFrom": base},
            **fields,
        )
        for base in ("Unconstrained", "Incumbent")
    )
    (report,) = theirs.card.holders
    assert report.overall.selection_rate.value == pytest.approx(0.4, abs=0.03)
    assert (report.overall.auc.value > 0.85, abs(report.overall.calibration.value) < 0.03) == (True, True)
    assert report.new_loss < report.loss + 0.02
    assert theirs.evidence.audit.constraints[0].value < own.evidence.audit.constraints[0].value - 0.05


def test_rows_can_be_declared_unseen_by_their_date():
    result = fitted({"decisionColumn": "old", "unseenSince": "2024-03-31"}, data={"timeColumn": "day"})
    assert result.card.holders[0].rows == (TABLE.day >= "2024-03-31").sum() < result.card.data.audit_rows


@pytest.mark.parametrize(
    ("incumbent", "words"),
    [
        ({"decisionColumn": "bureau", "unseenRows": "All"}, "must hold values like the target's"),
        ({"scoreColumn": "old", "unseenRows": "All"}, "must hold numbers"),
        ({"decisionColumn": "old", "unseenColumn": "bureau"}, "must hold true and false"),
        ({"decisionColumn": "olde", "unseenRows": "All"}, "incumbent.decisionColumn names 'olde'"),
        ({"modelUri": "models:/old/1", "unseenRows": "All"}, "fit runs no other model"),
    ],
)
def test_an_incumbent_that_cannot_be_read_stops_the_job_with_the_cause(incumbent, words):
    with pytest.raises(JobError, match=words):
        fitted(incumbent)


def test_a_strangers_champion_is_run_only_if_the_spec_names_it(run, registry, write_job, tmp_path, capfd):
    (script := tmp_path / "rule.py").write_text(SOURCE.format(witness=str(witness := tmp_path / "ran")))
    mlflow.set_experiment(name := write_job.model_name)
    with mlflow.start_run():
        mlflow.pyfunc.log_model(name="old", python_model=str(script), pip_requirements=[], registered_model_name=name)
    registry.set_registered_model_alias(name, "champion", "1")
    capfd.readouterr()
    fields = {"search": {"maxTrials": 1}, "registry": {"allowForeignModel": True}}
    _, status = run(**fields)
    assert (status["champion"], witness.exists()) == ("NotComparable", False)

    code, status = run(**fields, incumbent={"modelUri": f"models:/{name}@champion", "unseenRows": "All"})
    candidate, champion = status["holders"]
    assert (code, status["champion"], champion["version"], champion["verdict"]) == (0, "Fails", "1", "Failed")
    assert champion["changed"] > 0.05 > candidate["changed"]

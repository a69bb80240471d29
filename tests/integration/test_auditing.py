"""`fairautoml audit`, on our own models and on other people's."""

import json

import mlflow
import numpy as np
import pytest
from mlflow.models import infer_signature
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from applicants import gap
from fairautoml_trainer.cli import main
from tables import loans
from testbed.manifests import PARITY
from testbed.servers import free_port

SETTINGS = {"constraints": [PARITY | {"maxDifference": 0.2}], "search": {"maxTrials": 1}}
SOURCE = """
import mlflow, numpy

class Rule(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        rows = model_input
        return {rule}

mlflow.models.set_model(Rule())
"""


@pytest.fixture
def audit(run, write_job, capfd, tmp_path):
    def audit(uri, *options, **changes):
        code = main(
            ["audit", "--json", "--card", str(tmp_path / "card"), *options, str(uri), str(write_job(**changes))]
        )
        stdout, stderr = capfd.readouterr()
        assert "Traceback" not in stderr, stderr
        return code, json.loads(stdout)

    return audit


@pytest.fixture
def model_that_answers(tmp_path):
    def save(rule, example=None):
        (script := tmp_path / "rule.py").write_text(SOURCE.format(rule=rule))
        folder, signature = (
            tmp_path / f"model-{len(list(tmp_path.iterdir()))}",
            example is not None and infer_signature(example),
        )
        mlflow.pyfunc.save_model(folder, python_model=str(script), signature=signature, pip_requirements=[])
        return folder

    return save


def test_our_model_gets_its_own_verdict_again_and_is_never_judged_on_its_training_rows(run, audit, card_of, tmp_path):
    _, trained = run(**SETTINGS)
    uri = f"models:/{trained['model']['name']}@candidate"
    code, status = audit(uri, **SETTINGS)
    assert (code, status["constraints"], status["loss"]) == (0, trained["constraints"], trained["loss"])
    card = json.loads((tmp_path / "card/model-card.json").read_bytes())
    assert card["drivers"][0] == card_of(trained)[0]["drivers"][0]
    code, status = audit(uri, "--all-rows", **SETTINGS)
    assert (code, "this very table" in status["message"]) == (2, True)
    assert audit(uri, **SETTINGS, data={"split": {"seed": 1}})[1]["loss"] == pytest.approx(trained["loss"], abs=0.002)
    rows = json.loads((tmp_path / "card/model-card.json").read_bytes())["data"]["auditRows"]
    assert rows <= card["data"]["auditRows"]

    drifted = loans(seed=1)
    drifted["income"] += 1.5 * (drifted.sex == "male")
    drifted.to_csv(tmp_path / "loans.csv", index=False)
    assert "Nothing proves" in audit(uri, **SETTINGS)[1]["message"]
    code, status = audit(uri, "--all-rows", **SETTINGS)
    assert (code, status["reason"], status["verdict"]) == (3, "AuditFailed", "Failed")
    assert json.loads((tmp_path / "card/model-card.json").read_bytes())["data"]["auditRows"] == 4000


@pytest.mark.parametrize("answers", ["numpy.where({}, 'grant', 'refuse')", "({}).astype(int).to_frame()", "list({})"])
def test_anyones_model_is_judged_on_all_rows(audit, model_that_answers, answers, tmp_path):
    frame = loans()
    model = model_that_answers(answers.format("rows.income > 0"), frame[["income", "children", "region"]])
    code, status = audit(model)
    rates = (frame.income > 0).groupby(frame.sex).mean()
    assert (code, status["reason"], status["verdict"]) == (0, "AuditPassed", "Confirmed"), status
    assert status["constraints"][0]["value"] == pytest.approx(rates.max() - rates.min(), abs=1e-6)
    assert "<b>Confirmed.</b>" in (tmp_path / "card/model-card.html").read_text()


def test_a_model_that_reads_an_attribute_or_an_excluded_stand_in_is_shown_to(audit, model_that_answers, tmp_path):
    model = model_that_answers("rows.income + (rows.sex == 'male') > 0.5", loans()[["income", "sex", "club"]])
    _, status = audit(model, data={"exclude": ["club", "amount", "grade"]})
    card = json.loads((tmp_path / "card/model-card.json").read_bytes())
    assert (status["reason"], "reads an attribute ('sex')" in status["message"]) == ("AuditFailed", True)
    assert ([each["feature"] for each in card["drivers"]], card["proxies"][0]["feature"]) == (
        ["income", "sex", "club"],
        "club",
    )


def test_selection_rates_count_every_applicant_and_need_no_target(audit, model_that_answers, tmp_path):
    frame, model = loans(), model_that_answers("rows.income + (rows.club == 'rowing') > 0.6")
    chosen = frame.income + (frame.club == "rowing") > 0.6
    for table in (frame.assign(decision=frame.decision.where(frame.income > 0.6)), frame.drop(columns="decision")):
        table.to_csv(tmp_path / "loans.csv", index=False)
        status = audit(model)[1]
        assert status["verdict"] == "Failed", status
        assert status["constraints"][0]["value"] == pytest.approx(gap(chosen, frame), abs=1e-6)
    assert "loss" not in status
    assert audit(model, constraints=[PARITY | {"metric": "EqualOpportunity"}])[1]["reason"] == "ColumnNotFound"


def test_a_gap_that_few_rows_show_clearly_fails_however_fine_the_limit(audit, model_that_answers, tmp_path):
    loans(500).to_csv(tmp_path / "loans.csv", index=False)
    _, status = audit(model_that_answers("rows.club == 'rowing'"), constraints=[PARITY | {"maxDifference": 0.01}])
    assert (status["reason"], status["verdict"]) == ("AuditFailed", "Failed")


def test_each_way_to_fall_short_has_its_exit_code_and_quotes_no_row(audit, model_that_answers, tmp_path):
    def ending(model, **changes):
        code, status = audit(model, **changes)
        assert "rowing" not in status["message"]
        return code, status["reason"]

    blind = model_that_answers("rows.income > 0")
    assert ending(model_that_answers("rows.income + (rows.club == 'rowing') > 0.6")) == (3, "AuditFailed")
    assert ending(model_that_answers("['refuse'] * len(rows)")) == (3, "NoUsefulModel")
    assert ending(model_that_answers("rows.income / 10")) == (2, "InvalidModel")
    assert ending(model_that_answers("rows.club.astype(float)")) == (2, "InvalidModel")
    assert ending(model_that_answers("rows.wealth > 0", loans()[["income"]].set_axis(["wealth"], axis=1))) == (
        2,
        "ColumnNotFound",
    )
    assert ending(blind, constraints=[PARITY | {"maxDifference": 0.001}]) == (2, "LimitNotMeasurable")
    assert ending(tmp_path / "absent") == ending("models:/absent@champion") == (2, "InvalidModel")
    assert ending("models:/absent/1", registry={"trackingUri": f"http://127.0.0.1:{free_port()}"}) == (
        1,
        "RegistryUnavailable",
    )


CHANCES = "1 / (1 + numpy.exp(-(rows['income'] + 0.2 * (rows['club'] == 'rowing'))))"


@pytest.mark.parametrize(
    ("rule", "decision", "label"),
    [
        (CHANCES, {"favorableRate": 0.3, "range": [0.2, 0.4]}, "grant"),
        (f"numpy.column_stack([{CHANCES}, 1 - {CHANCES}])", {"favorableRate": 0.3}, "grant"),
        (f"rows.assign(refuse=1 - {CHANCES}, grant={CHANCES})[['refuse', 'grant']]", {"threshold": 0.3}, "refuse"),
    ],
)
def test_a_model_that_gives_probabilities_is_cut_as_the_manifest_says(
    audit, model_that_answers, tmp_path, rule, decision, label
):
    data = {"positiveLabel": label, "favorableLabel": "grant"}
    code, status = audit(model_that_answers(rule), decision=decision, data=data, **SETTINGS)
    card, table = json.loads((tmp_path / "card/model-card.json").read_bytes()), loans()
    merit = table.income + 0.2 * (table.club == "rowing")
    cut_offs = merit.quantile(np.arange(0.6, 0.801, 0.01) if "range" in decision else [0.7])
    gaps = [
        np.ptp((merit > at).groupby(table.sex).mean()) for at in ([np.log(7 / 3)] if label == "refuse" else cut_offs)
    ]
    assert (code, status["lossName"]) == (0, "LogLoss")
    assert status["constraints"][0]["value"] == pytest.approx(max(gaps), abs=0.002)
    assert card["audit"]["cutOff"]["isTheModelsOwn"] is False
    assert card["drivers"][0]["feature"] == "income"


def test_a_decision_needs_probabilities_but_no_outcomes(audit, model_that_answers, tmp_path):
    fields = SETTINGS | {"decision": {"favorableRate": 0.3}}
    code, status = audit(model_that_answers("(rows['income'] > 0) * 1"), **fields)
    assert (code, status["reason"], "needs probabilities" in status["message"]) == (2, "InvalidModel", True)
    loans().drop(columns="decision").to_csv(tmp_path / "loans.csv", index=False)
    code, status = audit(model_that_answers(CHANCES), **fields)
    assert (code, "loss" in status) == (0, False)


def test_a_scikit_learn_classifier_is_asked_for_its_probabilities(audit, tmp_path):
    rows = loans(seed=1)[["income", "age"]]
    fitted = LogisticRegression().fit(rows, loans(seed=1).decision)
    options = {"signature": infer_signature(rows), "pip_requirements": [], "serialization_format": "cloudpickle"}
    mlflow.sklearn.save_model(fitted, tmp_path / "model", **options)
    code, status = audit(tmp_path / "model", decision={"threshold": 0.8}, **SETTINGS)
    assert (code, status["loss"]) == (
        0,
        pytest.approx(log_loss(loans().decision, fitted.predict_proba(loans()[list(rows)])), abs=1e-4),
    )


def test_our_model_is_judged_at_its_own_cut_off_unless_the_manifest_names_another(run, audit, tmp_path):
    fields = {"constraints": [PARITY], "search": {"maxTrials": 1}, "decision": {"favorableRate": 0.8}}
    _, trained = run(**fields)
    code, status = audit(uri := trained["model"]["uri"], **fields)
    assert (code, status["constraints"], status["loss"]) == (0, trained["constraints"], trained["loss"])
    code, status = audit(uri, **fields | {"decision": {"favorableRate": 0.3}})
    cut_off = json.loads((tmp_path / "card/model-card.json").read_bytes())["audit"]["cutOff"]
    assert (cut_off["rate"], cut_off["isTheModelsOwn"]) == (pytest.approx(0.3, abs=0.002), False)
    assert status["constraints"] != trained["constraints"]
    audit(uri, constraints=[PARITY])
    judged = json.loads((tmp_path / "card/model-card.json").read_bytes())["audit"]
    assert (judged["evidence"], judged["cutOff"]["rate"]) == ("Holdout", pytest.approx(0.8, abs=0.04))
    assert run(**fields, rerunToken=1)[1]["holders"][0]["loss"] == pytest.approx(trained["loss"], abs=1e-5)

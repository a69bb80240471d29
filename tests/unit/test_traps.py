"""What has caught users of similar tools. Each table is read from a file, and gets one small model."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason
from fairautoml_trainer.audit.evidence import Evidence
from fairautoml_trainer.audit.gate import outcome_of
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.serving.categories import Category
from fairautoml_trainer.serving.schema import Date, Number
from savings import TABLE, csv, parquet, prepared_from
from tables import judged, loans, prepared, small_config
from testbed.manifests import PARITY

LOANS = loans()
ROW = np.arange(len(LOANS))
GRANTED = LOANS.decision == "grant"
each_format = pytest.mark.parametrize("save", [csv, parquet])


def model_of(result, learner="XGBoost"):
    return result.model(
        Recipe(LEARNERS[learner](), small_config(learner, result.problem), result.problem, 0).fit_plain()
    )


def audit_of(result):
    return judged(result.audit_set, model_of(result).predictor.predict(result.audit_set.sample.rows))


@each_format
@pytest.mark.parametrize(
    ("labels", "positive"),
    [((0, 2), 2), (("no", "yes"), "YES"), ((0.0, 1.0), None), ((False, True), None), ((2, 1), 1)],
)
def test_predictions_come_back_in_the_tables_own_labels(tmp_path, save, labels, positive):
    frame = LOANS.assign(decision=np.array(labels)[GRANTED * 1])
    answers = model_of(prepared_from(tmp_path, {"t": save(frame)}, data={"positiveLabel": positive})).predict(frame)
    assert {(type(answer), answer) for answer in answers.tolist()} == {(type(label), label) for label in labels}
    assert (answers == frame.decision).mean() > 0.75


@each_format
def test_blank_targets_are_counted(tmp_path, save):
    labels = (GRANTED * 1).astype("Int64").mask(ROW < 7)
    text = save(LOANS.assign(decision=labels), **({"na_rep": "NA"} if save is csv else {}))
    assert prepared_from(tmp_path, {"t": text}, data={"positiveLabel": None}).facts.blank_targets == 7


@each_format
@pytest.mark.parametrize("names", [["NA", "EU"], ["None", "NA"], ["1", "None"]])
def test_na_and_none_stay_values_as_groups_and_as_categories(tmp_path, save, names):
    frame = LOANS.assign(sex=np.array(names)[ROW % 2], club=np.array(["None", "NA"])[ROW % 3 % 2])
    result = prepared_from(tmp_path, {"t": save(frame)})
    assert result.problem.constraints[0].groups == sorted(names)
    assert next(feature for feature in result.audit_set.features if feature.name == "club").categories == ["NA", "None"]


def test_an_exempt_group_without_positives_or_with_three_rows_never_shows_as_no_gap():
    sex = LOANS.sex.mask(~GRANTED & (ROW < 900), "unstated").mask(len(ROW) - 4 < ROW, "other")
    odds = PARITY | {"metric": "EqualOpportunity", "maxDifference": 0.3}
    with pytest.raises(JobError, match="'other', 'unstated' would have as few as 0 audit rows"):
        prepared(LOANS.assign(sex=sex), constraints=[odds])
    audit = audit_of(
        prepared(LOANS.assign(sex=sex), constraints=[odds | {"unconstrainedGroups": ["unstated", "Other"]}])
    )
    assert [(group.group, group.value) for group in audit.groups[2:]] == [("unstated", None), ("(rare, pooled)", None)]
    assert "does not cover 'unstated'" in audit.notes[0]


def test_a_continuous_attribute_in_a_file_gets_the_advice_of_bins(tmp_path):
    with pytest.raises(JobError, match="give it bins"):
        prepared_from(
            tmp_path, {"t": csv(LOANS, sep=";", decimal=",")}, constraints=[PARITY | {"attributes": ["income"]}]
        )


def test_two_attributes_with_an_empty_combination_give_the_figures_of_one_joined_column():
    frame = LOANS[~((LOANS.sex == "male") & (LOANS.region == "NA"))].assign(person=lambda rows: rows.index)
    frame["both"] = frame.sex + " & " + frame.region
    audits = []
    for attributes, excluded in ((["sex", "region"], ["both"]), (["both"], ["sex", "region"])):
        constraint = PARITY | {"attributes": attributes, "name": "gap", "maxDifference": 0.3}
        result = prepared(
            frame, constraints=[constraint], data={"idColumn": "person", "exclude": ["grade", "amount", *excluded]}
        )
        audits.append(audit_of(result))
    assert len(audits[0].groups) == 5
    assert audits[0] == audits[1]


@each_format
@pytest.mark.parametrize("learner", LEARNERS.built_in)
def test_odd_columns_are_understood_and_predicted_from_as_pandas_reads_them(tmp_path, save, learner):
    frame = TABLE.assign(ratio=np.where(TABLE.index % 9, TABLE.income, -np.inf), blank=None, same="x", huge=1e300)
    result = prepared_from(tmp_path, {"t": save(frame)})
    kinds = {feature.name: type(feature) for feature in result.audit_set.features}
    assert [kinds[name] for name in ("opened", "balance", "owner", "ratio", "zip")] == [
        Date,
        *[Number] * 3,
        Category,
    ]
    assert not {"blank", "same", "huge"} & kinds.keys()
    model, rows = model_of(result, learner), frame.loc[result.audit_set.frame.index]
    as_json = pd.DataFrame(
        json.loads(rows.assign(opened=rows.opened.astype("datetime64[ms]").astype("int64")).to_json())
    )
    for given in (
        rows,
        pd.read_csv(io.StringIO(csv(rows, date_format="%d.%m.%Y"))),
        as_json,
        rows.rename(columns=str.upper),
    ):
        assert list(model.predict(given)) == list(model.predict(result.audit_set.frame))
    with pytest.raises(ValueError, match="'opened' held dates"):
        model.predict(rows.assign(opened="01/02/2024"))


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM"])
def test_a_category_of_100_000_values_keeps_its_common_ones(learner):
    frame = loans(130_000).assign(shop=[f"shop {row if row < 100_000 else row % 7}" for row in range(130_000)])
    result = prepared(frame)
    assert len(next(feature for feature in result.audit_set.features if feature.name == "shop").categories) == 7
    assert (model_of(result, learner).predict(frame[:999]) == frame.decision[:999]).mean() > 0.75


def test_codes_that_look_like_numbers_or_dates_can_be_declared(tmp_path):
    frame = LOANS.assign(release=np.array(["01.02.10", "01.02.11"])[ROW % 2])
    features = prepared_from(
        tmp_path, {"t": csv(frame)}, data={"categorical": ["children", "release"]}
    ).audit_set.features
    assert {"children", "release"} <= {feature.name for feature in features if isinstance(feature, Category)}


@pytest.mark.parametrize(
    "numbers",
    [ROW, ROW[::-1] * 3 + 1001, ROW % 500 + ROW // 500 * 2**33, ROW.astype(float)],
    ids=["plain", "filtered", "spark", "floats"],
)
def test_a_row_number_is_named_and_changes_neither_features_nor_split(numbers):
    plain, numbered = prepared(LOANS), prepared(LOANS.assign(n=numbers))
    assert "numbers the rows: 'n'" in " ".join(numbered.audit_set.notes)
    assert (numbered.audit_set.features, list(numbered.audit_set.frame.index)) == (
        plain.audit_set.features,
        list(plain.audit_set.frame.index),
    )


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("n", np.where(ROW == 9, 8, ROW)), ("n", np.where(ROW == 9, np.nan, ROW)), ("Unnamed: 0", ROW % 700)],
)
def test_a_row_number_with_a_flaw_is_still_no_feature(name, numbers):
    assert prepared(LOANS.assign(**{name: numbers})).audit_set.features == prepared(LOANS).audit_set.features


def test_a_column_that_is_left_out_or_a_group_that_may_be_a_blank_is_named():
    notes = " ".join(
        prepared(LOANS.assign(code=[f"x{row}" for row in ROW], sex=LOANS.sex.mask(ROW < 900, "NULL"))).audit_set.notes
    )
    assert "only rare ones: 'code'" in notes
    assert "'NULL' is a value of 'sex'" in notes


def test_an_amount_that_happens_never_to_repeat_stays_a_feature_unless_it_is_called_an_id():
    cents = np.random.default_rng(0).choice(10**9, len(LOANS), replace=False)
    names = {feature.name for feature in prepared(LOANS.assign(paid=cents, visit_id=cents)).audit_set.features}
    assert names & {"paid", "visit_id"} == {"paid"}


@pytest.mark.parametrize(
    ("task", "column", "words"),
    [
        ("BinaryClassification", GRANTED.map({True: "sent", False: None}), "the target 'decision'"),
        ("BinaryClassification", GRANTED * (100 + LOANS.age * 1.5), "the target 'decision'"),
        (
            "MulticlassClassification",
            LOANS.amount.where(LOANS.sex == "male", LOANS.amount - 9000 * LOANS.income.abs()),
            "the target 'grade'",
        ),
        ("Regression", np.log(LOANS.amount), "the target 'amount'"),
        (
            "BinaryClassification",
            np.where(LOANS.sex == "male", "Mr", np.where(ROW % 2, "Ms", "Mrs")),
            "the attribute 'sex'",
        ),
    ],
)
def test_a_column_that_gives_the_target_or_an_attribute_away_is_named(task, column, words):
    cap = [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 0.5}]
    honest = LOANS.drop(columns="club")
    assert prepared(honest, task=task, constraints=cap).audit_set.notes == []
    (note,) = prepared(honest.assign(leak=column), task=task, constraints=cap).audit_set.notes
    assert note.startswith(f"'leak' can give {words} away")


@pytest.mark.parametrize("scale", [1e-30, 1, 1e24])
@pytest.mark.parametrize("answers", ["perfect", "constant"])
def test_no_nan_or_infinity_reaches_a_status(scale, answers):
    amount = (LOANS.amount * scale).mask(ROW < 5, np.inf).mask(LOANS.sex == "female", 0)
    cap = [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 1.0}]
    ratios = [
        {"attributes": ["sex"], "metric": metric, "minRatio": 0.5} for metric in ("DemographicParity", "EqualizedOdds")
    ]
    for result in (
        prepared(LOANS.assign(amount=amount), task="Regression", constraints=cap),
        prepared(constraints=ratios, fairness={"minimumVerdict": "Inconclusive"}),
    ):
        audit = judged(result.audit_set, result.audit_set.sample.y * (answers == "perfect"))
        outcome = outcome_of(Evidence(data=result.facts, loss_name="MSE", audit=audit), Reason.AUDIT_FAILED, "")
        assert json.loads(json.dumps([outcome.model_dump(), audit.model_dump()], allow_nan=False))[0]["constraints"]


def test_a_target_too_large_to_square_is_refused():
    cap = [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 1.0}]
    with pytest.raises(JobError, match=r"beyond 1e\+30 in data row 3"):
        prepared(LOANS.assign(amount=LOANS.amount.mask(ROW == 2, 1.8e300)), task="Regression", constraints=cap)


def test_more_groups_than_the_limit_are_refused():
    with pytest.raises(JobError, match="gives 300 groups, over the limit of 256"):
        prepared(LOANS.assign(sex=[f"group {row % 300}" for row in ROW]))

"""Tables as teams have them, from the file to the registered model and its answers."""

import duckdb
import mlflow
import numpy as np
import pandas as pd
import pytest

from applicants import any_of, coarse, gap, labelled, lenders_book, only_men_can_be_told, people, settings
from requesting import answer

pytestmark = pytest.mark.faults


@pytest.fixture
def train(run, registry, tmp_path):
    def train(table, uri="table.csv", **changes):
        (table.to_csv if uri.endswith("csv") else table.to_parquet)(tmp_path / uri, index=False)
        return run(**settings(uri=uri, **changes))[1]

    return train


def model_of(status):
    assert status["reason"] == "Registered", status
    return mlflow.pyfunc.load_model(status["model"]["uri"])


def accuracy(model, table):
    return np.mean(model.predict(table) == table.label)


@pytest.mark.parametrize("people_in_all", [2000, 12_000])
def test_a_table_balanced_by_copying_never_passes(train, people_in_all):
    table = only_men_can_be_told(people_in_all)
    balanced = pd.concat([table, *[table[table.label == 1]] * 7])
    constraint = {"metric": "EqualOpportunity", "maxDifference": 0.2}
    status = train(balanced, constraint=constraint, search={"strategy": "Never"})
    assert status["reason"] == ("GroupTooSmall" if people_in_all == 2000 else "NoFairModel")


def test_a_table_whose_rows_repeat_by_chance_keeps_them_all(train, card_of):
    status = train(coarse(20_000), constraint={"maxDifference": 0.05})
    data = card_of(status)[0]["data"]
    assert (status["reason"], data["trainRows"] + data["validationRows"] + data["auditRows"]) == ("Registered", 20_000)
    assert status["constraints"][0]["upper"] - status["constraints"][0]["value"] < 0.035


def test_an_export_date_moves_no_row_so_the_incumbent_scores_as_it_did(train):
    table = people(6000, others="abcd")
    table = labelled(table, table.x + table.a * table.b)
    first, second = (train(table.assign(exported=day)) for day in ("2026-01-05", "2026-01-12"))
    (incumbent,) = second["holders"]
    assert (incumbent["loss"], incumbent["replaced"]) == (first["loss"], True)


def test_the_declined_count_in_selection_rates(train):
    book = lenders_book(20_000)
    plain = train(book, constraint={"maxDifference": 0.1}, search={"strategy": "Never"})
    assert plain["reason"] == "NoFairModel"
    status = train(book, constraint={"maxDifference": 0.45})
    assert status["constraints"][0]["value"] == pytest.approx(gap(model_of(status).predict(book), book), abs=0.04)
    assert status["constraints"][0]["value"] > 0.3


def test_rates_that_need_outcomes_come_with_the_share_of_each_group_that_has_one(train, card_of):
    status = train(book := lenders_book(20_000), constraint={"metric": "EqualOpportunity"})
    shares = {each["group"]: each["share"] for each in status["constraints"][0]["coverage"]}
    assert shares == pytest.approx(book.label.notna().groupby(book.sex).mean().to_dict(), abs=0.03)
    page = card_of(status)[1].read_text()
    assert all(f"{share:.0%}" in page for share in shares.values())


def test_nobody_is_said_to_gain_from_a_label_that_nobody_called_favourable(train, card_of):
    table = people(8000, others="a")
    table = labelled(table, table.x + table.a - 1).assign(x=table.x + 0.6 * (table.sex == "F"))
    asked = train(table, constraint={"maxDifference": None, "minRatio": 0.8})
    assert (asked["reason"], "favorableLabel" in asked["message"]) == ("LabelNotFound", True)
    page = card_of(train(table, constraint={"maxDifference": 0.06}))[1].read_text().lower()
    assert "whose selection mitigation changed" in page
    assert "gained" not in page.partition("<main>")[2]


def test_a_number_that_stands_for_a_blank_is_one_to_the_model_too(train):
    score, is_blank = any_of(range(300, 850)), np.arange(2000) % 4 == 0
    table = labelled(people().assign(score=np.where(is_blank, -999, score)), np.where(is_blank, 2, (score - 600) / 60))
    model = model_of(train(table, csv={"nullValues": ["-999"]}))
    assert model.predict(table[is_blank]).all()
    assert np.array_equal(*(model.predict(rows, {"score": True}) for rows in (table, table.replace(-999, np.nan))))


def test_a_word_among_numbers_is_refused_with_the_way_to_make_it_a_blank(train):
    random = np.random.default_rng(0)
    ratio = np.where(random.random(6000) < 0.6, any_of([60, 75, 80, 97], 6000), random.uniform(40, 110, 6000).round(3))
    table = labelled(people(6000), (85 - ratio) / 4)
    table["ratio"] = np.where(random.random(6000) < 0.02, "Exempt", ratio.astype(str))
    message = train(table)["message"]
    assert "'ratio'" in message
    assert 'nullValues: ["Exempt"]' in message
    assert accuracy(model_of(train(table, csv={"nullValues": ["Exempt"]})), table) > 0.85


def test_t_and_f_are_true_and_false(train):
    owner = any_of([True, False])
    model = model_of(train(table := labelled(people().assign(owner=np.where(owner, "t", "f")), 2 * owner - 1)))
    assert accuracy(model, table) > 0.8
    assert answer(model, table.assign(owner=owner), "records") == model.predict(table).tolist()


def test_a_null_beside_long_codes_changes_no_other_rows_answer(train):
    branch = any_of(range(6))
    table = labelled(people().assign(branch=7300000000000000011 + 1001 * (branch + 1) ** 3), 4 * (branch % 2) - 2)
    model = model_of(train(table, categorical=["branch"]))
    assert np.mean(answer(model, table, "records") == table.label) > 0.9
    with_a_null = table.astype({"branch": "Int64"}).assign(branch=lambda rows: rows.branch.mask(rows.index == 0))
    assert model.predict(with_a_null)[1:].tolist() == model.predict(table)[1:].tolist()
    with pytest.raises(ValueError, match="'branch' held long codes"):
        answer(model, with_a_null, "records")


def test_declared_codes_keep_their_trailing_zeros(train):
    code = pd.Series(any_of(["345.1", "345.10", "250.0", "250.00", "V57"]))
    table = labelled(people().assign(code=code), 4 * code.isin(["345.1", "250.00"]) - 2)
    assert accuracy(model_of(train(table, categorical=["code"])), table) > 0.95


def test_days_of_eight_digits_stay_apart(train):
    day = any_of([20240115, 20240116, 20240117])
    table = labelled(people().assign(day=day), 4 * (day == 20240116) - 2)
    assert accuracy(model_of(train(table)), table) > 0.95


def test_text_that_was_saved_as_bytes_is_read_again_from_the_training_file(train, tmp_path):
    plan = any_of([b"basic", b"plus", b"gold"])
    status = train(labelled(people().assign(plan=plan), 4 * (plan == b"gold") - 2), "table.parquet")
    assert accuracy(model_of(status), pd.read_parquet(tmp_path / "table.parquet")) > 0.95


def test_a_duration_is_read_from_a_frame_and_refused_as_a_bare_number(train):
    wait = pd.to_timedelta(any_of(range(60, 30 * 86400, 97)), unit="s")
    table = labelled(people().assign(wait=wait), (wait.days - 15) / 2)
    model = model_of(train(table, "table.parquet"))
    assert accuracy(model, table) > 0.9
    with pytest.raises(ValueError, match="'wait' held durations"):
        model.predict(table.assign(wait=wait.total_seconds() * 1000))


def test_parquet_with_delta_encodings_is_read(run, tmp_path):
    table = people().assign(reference=[f"A{n:x}" for n in any_of(2**40)])
    duckdb.from_df(labelled(table, table.x).astype({"sex": object, "reference": object})).query(
        "t", f"copy t to '{tmp_path}/table.parquet' (format parquet, parquet_version v2)"
    )
    assert run(**settings(uri="table.parquet", exclude=["reference"]))[1]["reason"] == "Registered"


def test_no_part_of_a_query_reaches_the_registry(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uri = f"sqlite:///{tmp_path}/kept/mlflow.db?timeout=31.41592653"
    (tmp_path / "kept").mkdir()
    assert run(constraints=settings()["constraints"], registry={"trackingUri": uri})[1]["reason"] == "Registered"
    stored = [path for path in tmp_path.rglob("*.*") if path.is_file() and path.name != "job.json"]
    assert {"mlflow.db", "model-card.html", "inputs.json"} <= {path.name for path in stored}
    assert [path.name for path in stored if b"31.41592653" in path.read_bytes()] == []

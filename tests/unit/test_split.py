import numpy as np
import pandas as pd
import pytest

from fairautoml_trainer.data.dataset import understand
from fairautoml_trainer.data.hashing import fingerprint
from fairautoml_trainer.data.identity import are_mostly_the_same
from tables import job, loans

FEATURES = ["income", "children", "region", "club", "age"]


def split_of(frame, **data):
    return understand(frame, job(data=data).spec).split


def sets(frame, **data):
    """Each row's set, by the row's index label."""
    named = zip(("train", "validation", "audit"), split_of(frame, **data).sets, strict=True)
    return pd.concat(pd.Series(name, frame.index[rows]) for name, rows in named).sort_index()


def distinct(rows, seed=0):
    return loans(rows, seed).drop_duplicates(FEATURES)


def test_the_sets_take_their_shares_in_every_group():
    frame = loans(40_000)
    shares = pd.crosstab([frame.sex, frame.decision], sets(frame, split={"audit": 0.3}), normalize="index")
    assert np.allclose(shares[["train", "validation", "audit"]], [0.5, 0.2, 0.3], atol=0.02)


def test_the_order_of_rows_and_columns_and_their_types_do_not_matter():
    frame = distinct(2000)
    resaved = frame.sample(frac=1, random_state=1).iloc[:, ::-1].astype({"children": float, "income": str})
    resaved["region"] = (resaved.region + " ").astype("category")
    assert sets(resaved).equals(sets(frame))
    assert fingerprint(resaved) == fingerprint(frame)
    assert fingerprint(frame.iloc[1:]) != fingerprint(frame)


def test_a_row_stays_in_its_set_as_the_table_grows_even_if_a_column_turns_to_text():
    frame = distinct(4000)
    grown = frame.astype({"children": object})
    grown.iloc[-50:, grown.columns.get_loc("children")] = "many"
    assert sets(grown).iloc[:1000].equals(sets(frame.iloc[:1000]))


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(exported="2026-01-12", build=7),
        lambda rows: rows.assign(reference=[f"ref {row * 7919}" for row in range(len(rows))]),
        lambda rows: rows.assign(decision=rows.decision.mask(rows.index % 3 == 0)),
        lambda rows: rows.assign(sex=rows.sex[::-1].to_numpy(), grade="changed"),
    ],
    ids=["export date", "reference", "late outcomes", "corrected attribute"],
)
def test_a_column_that_is_no_feature_moves_no_row(change):
    assert sets(change(distinct(2000))).equals(sets(distinct(2000)))


def test_a_larger_audit_share_keeps_the_earlier_audit_rows():
    frame = distinct(2000)
    assert set(sets(frame, split={"audit": 0.4})[sets(frame) == "audit"]) == {"audit"}


def test_the_split_seed_moves_rows():
    frame = distinct(2000)
    assert (sets(frame, split={"seed": 1}) == sets(frame)).mean() == pytest.approx(0.44, abs=0.04)


def test_rows_that_are_alike_by_chance_are_spread_over_the_sets_and_counted():
    frame = loans(8000).drop(columns=["income", "age", "children"])
    assert np.allclose((sets(frame) == "audit").groupby([frame.club, frame.region]).mean(), 0.2, atol=0.04)
    assert split_of(frame).duplicate_share == 1 - 6 / 8000


def test_one_persons_rows_stay_together_even_with_ids_too_long_for_a_float():
    frame = loans(3000).assign(person=2**60 + np.arange(3000) // 3)
    assert sets(frame, idColumn="person").groupby(frame.person).nunique().max() == 1
    assert split_of(frame, idColumn="person").people.max() == 999


def test_audits_are_the_same_while_most_of_their_rows_are():
    frame = loans(8000)
    first, *later = (
        split_of(rows).audit_sketch for rows in (frame[:4000], frame[:4001], frame[500:4500], frame[4000:])
    )
    assert [are_mostly_the_same(first, each) for each in later] == [True, True, False]
    assert not are_mostly_the_same(first, split_of(frame[:4000], split={"seed": 1}).audit_sketch)


def test_scheme_two_never_changes():
    """Stored models rely on it: a change here needs a new SCHEME_VERSION, and a new format of their seen rows."""
    row = np.arange(40)
    frame = pd.DataFrame(
        {"x": row % 35 / 3, "town": np.array(["Zürich", "Bern"])[row % 35 % 2], "sex": row % 3, "decision": row % 2}
    )
    assert "".join(sets(frame, exclude=[]).str[0]) == "tatttvatttvvtvtttaavtatttttattvvaatvtavt"

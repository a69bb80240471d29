import gzip

import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer import capacity
from fairautoml_trainer.data.sources import delimited, read_table
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.learners.xgboost import XGBoost
from fairautoml_trainer.serving.schema import encode
from savings import BODY, CSV, FORMS, FORMS_WITH_SETTINGS, HEADER, TABLE, csv, parquet, prepared_from
from tables import job, prepare, sizes_of
from testbed.manifests import PARITY

ROW = np.arange(len(TABLE))
EARLY_IN_THE_MONTH = TABLE.assign(opened=TABLE.opened.map(lambda day: day.replace(day=1 + day.day % 12)))
DITTO = TABLE.drop(columns="town").assign(club=TABLE.club.mask(ROW == 100, '"secret').mask(ROW == 500, '15"'))
THOUSANDS = TABLE.drop(columns=["income", "balance"]).assign(amount=(TABLE.amount / 1000).map("{:.3f}".format))


def essence(prepared):
    """The fingerprint, the split and the model of one configuration."""
    model = Recipe(XGBoost(), {"n_estimators": 3, "max_leaves": 8}, prepared.problem, 0).fit_plain()
    sets = prepared.problem.train, prepared.problem.validation, prepared.audit_set.sample
    rows = [np.nan_to_num(np.column_stack([each.x, each.y, *each.groups])).tobytes() for each in sets]
    return prepared.facts.fingerprint, prepared.facts.split_scheme, hash(tuple(rows)), hash(model.scorer.model)


@pytest.fixture(scope="module")
def expected():
    return essence(prepare(TABLE, job(constraints=[PARITY | {"maxDifference": 0.3}]).spec))


@pytest.mark.parametrize("form", [*FORMS, *FORMS_WITH_SETTINGS])
def test_one_table_gives_one_fingerprint_split_and_model_however_it_was_saved(tmp_path, expected, form):
    files, settings = FORMS_WITH_SETTINGS.get(form) or (FORMS[form], {})
    assert essence(prepared_from(tmp_path, files, data={"csv": settings})) == expected


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"day=1/a.csv": CSV, "day=2/a.csv": CSV}, "Rows come again with only 'day' changed"),
        ({"a.csv": CSV, "b.csv": CSV.replace("club", "team")}, "differ in the columns 'club', 'team'"),
        ({"a.csv": CSV.replace("club", "Sex")}, "a.csv has several columns named 'sex', with different values"),
        ({"dt=1/a.csv": csv(TABLE[:900]), "dt=2/a.csv": CSV}, "Rows come again with only 'dt' changed"),
        ({"a.csv": CSV, "_delta_log/0.json": "{}"}, "is a Delta"),
        ({"a.csv": csv(TABLE[:600]), "_2021.csv": csv(TABLE[600:])}, "_2021.csv .* hidden"),
        ({"a.tsv": csv(DITTO, sep="\t", quoting=3)}, "between two quotes looks like whole rows"),
        ({"a.csv": "Ann Secret,secret@example.org\nBob,bob@example.org\n"}, "name its 2 columns"),
        ({"a.csv": csv(TABLE.assign(ticked=np.array(["1,2", "1,10"])[ROW % 2]))}, "'ticked' does not show"),
        ({"a.csv": csv(THOUSANDS.assign(tariff=1.1 + ROW % 2), sep=";")}, "'amount' does not show"),
        ({"a.csv": csv(TABLE.assign(balance=TABLE.balance.astype(str) + " EUR"))}, "'balance' holds numbers with"),
        (
            {
                "uk.csv": csv(TABLE[:600], date_format="%d/%m/%Y"),
                "us.csv": csv(EARLY_IN_THE_MONTH[600:], date_format="%m/%d/%Y"),
            },
            "us.csv on, does not show whether the day",
        ),
        ({"a.csv": HEADER}, "holds no rows"),
        ({"a.csv": BODY.replace("rowing", "secret")}, "a.csv .* seems to lack a header.*data.csv.columns"),
        ({"a.csv": CSV.replace("Zürich", "secret ü").encode("latin-1")}, "a.csv is not UTF-8.*data.csv.encoding"),
        ({"a.csv": f"Title\n\n{CSV}1,secret\n"}, "Line 1,204 of .*a.csv has too few fields"),
        ({"a.csv": f"{HEADER}\nsecret,{BODY}"}, "Line 2 of .*a.csv has too many fields"),
        ({"a.csv": CSV.replace("north", '"secret', 1)}, "a.csv"),
        ({"a.csv.gz": gzip.compress(CSV.encode())[:-99]}, "damaged gzip"),
        ({"a.parquet": "PAR1 cut short"}, "damaged Parquet"),
        ({"a.parquet": parquet(TABLE.assign(club=[["secret"]] * len(TABLE)))}, "lists or records in 'club'"),
        ({"a.csv": csv(EARLY_IN_THE_MONTH, date_format="%d/%m/%Y")}, "'opened', .*a.csv.*day or the month"),
        ({"a.csv": csv(date_format="%d/%m/%y")}, "'opened' holds dates.*a.csv.*two digits"),
        (
            {"a.csv": csv(TABLE.assign(opened=TABLE.opened.astype(str).mask(ROW == 6, "secret")))},
            "data row 7 of .*a.csv",
        ),
        ({"a.csv": csv(THOUSANDS, sep=";")}, "'amount'|data.csv.decimal"),
        ({"a.csv": csv(TABLE[:600]), "b.csv": csv(TABLE[600:], sep=";", decimal=",")}, "mixed notations.*b.csv"),
    ],
)
def test_a_faulty_or_ambiguous_table_is_refused_with_file_and_cause_and_without_its_rows(tmp_path, files, words):
    with pytest.raises(JobError, match=words) as refusal:
        prepared_from(tmp_path, files, data={"exclude": ["grade"]})
    assert refusal.value.outcome.exit_code == 2
    assert "secret" not in refusal.value.message


@pytest.mark.parametrize(("decimal", "typical"), [(".", 50), (",", 50_000)])
def test_the_spec_settles_what_a_point_means(tmp_path, decimal, typical):
    data = {"exclude": ["grade"], "csv": {"decimal": decimal}}
    amounts = prepared_from(tmp_path, {"a.csv": csv(THOUSANDS, sep=";")}, data=data).audit_set.frame.amount
    assert 0.5 < amounts.median() / typical < 2


def test_a_line_break_in_a_field_is_text(tmp_path):
    frame = TABLE.assign(club=TABLE.club + "\nclub, the")
    assert sum(sizes_of(prepared_from(tmp_path, {"a.csv": csv(frame)}))) == len(TABLE)


def test_years_of_two_digits_from_both_centuries_are_refused(tmp_path):
    born = TABLE.assign(opened=pd.Timestamp("1950-01-01") + pd.to_timedelta(ROW * 15, "D"))
    with pytest.raises(JobError, match="either century"):
        prepared_from(tmp_path, {"a.csv": csv(born, date_format="%d/%m/%y")}, data={"csv": {"dateFormat": "%d/%m/%y"}})


@pytest.mark.parametrize("form", ["thousands points", "dates as %d/%m/%Y", "dates without separators"])
def test_a_model_reads_the_notation_of_its_own_table(tmp_path, form):
    files, settings = FORMS_WITH_SETTINGS.get(form) or (FORMS[form], {})
    features = prepared_from(tmp_path, files, data={"csv": settings, "exclude": ["grade"]}).audit_set.features
    rows = pd.read_csv(tmp_path / "t.csv", sep=";" if "thousands" in form else ",", dtype={"amount": str})
    assert np.array_equal(encode(features, rows), encode(features, TABLE), equal_nan=True)


def test_a_last_row_of_totals_is_refused(tmp_path):
    total = pd.DataFrame({"region": ["Total"], "amount": [TABLE.amount.sum()]})
    cap = [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 1.0}]
    with pytest.raises(JobError, match=r"data row 1,201 .* total"):
        prepared_from(tmp_path, {"a.csv": csv(pd.concat([TABLE, total]))}, task="Regression", constraints=cap)


def test_one_column_settles_the_order_of_day_and_month_for_another(tmp_path):
    both = EARLY_IN_THE_MONTH.assign(closed=TABLE.opened)
    rows = prepared_from(tmp_path, {"a.csv": csv(both, date_format="%m/%d/%Y")}).audit_set.frame
    assert (rows.opened == both.opened[rows.index]).all()


def test_text_stays_as_written_and_whole_numbers_and_booleans_get_their_type(tmp_path):
    (tmp_path / "t.csv").write_text("zip,decision,sex,count,flag\n01234,yes,NA,1,True\n98765,no,None,2,False\n")
    row = read_table(job(data={"uri": "t.csv"}).spec, tmp_path).frame.iloc[0].to_dict()
    assert row == {"zip": "01234", "decision": "yes", "sex": "NA", "count": 1, "flag": True}


def test_a_column_that_turns_to_text_in_a_later_part_keeps_its_earlier_values(tmp_path):
    (tmp_path / "a.csv").write_text("decision,code,id\n1,250.5,9007199254740993\n0,?,2\n")
    (tmp_path / "b.csv").write_text("decision,code,id\n1,V57,0.5\n")
    frame = read_table(job(data={"uri": "."}).spec, tmp_path).frame
    assert (list(frame.code), frame.id[0]) == (["250.5", "?", "V57"], "9007199254740993")


def test_an_excluded_column_may_be_nested_ambiguous_or_missing_from_a_part(tmp_path):
    first = EARLY_IN_THE_MONTH.assign(
        tags=[["a"]] * len(TABLE), opened=EARLY_IN_THE_MONTH.opened.dt.strftime("%d/%m/%Y")
    )
    files = {"a.parquet": parquet(first[:600]), "b.csv": csv(first[600:].drop(columns="tags"))}
    features = prepared_from(tmp_path, files, data={"exclude": ["tags", "opened"]}).audit_set.features
    assert not {"tags", "opened"} & {feature.name for feature in features}


def test_an_excluded_attribute_may_not_stand_twice_with_different_values(tmp_path):
    with pytest.raises(JobError, match="several columns named 'sex', with different values"):
        prepared_from(tmp_path, {"a.csv": CSV.replace("club", "Sex")}, data={"exclude": ["sex"]})


def test_an_excluded_weight_column_must_be_in_every_part(tmp_path):
    files = {"a.csv": csv(TABLE[:600].assign(weight=2)), "b.csv": csv(TABLE[600:])}
    with pytest.raises(JobError, match="differ in the columns 'weight'"):
        prepared_from(tmp_path, files, data={"exclude": ["weight"], "weightColumn": "weight"})


def test_the_target_and_a_blank_can_come_from_partition_folders(tmp_path):
    frame = TABLE.assign(club=TABLE.club.mask(ROW < 99, "__HIVE_DEFAULT_PARTITION__"))
    by_folder = frame.groupby(["decision", "club"])
    files = {f"decision={a}/club={b}/0.csv": csv(rows.drop(columns=["decision", "club"])) for (a, b), rows in by_folder}
    flat = {"t.csv": csv(TABLE.assign(club=TABLE.club.mask(ROW < 99)))}
    assert (
        prepared_from(tmp_path / "a", files).facts.fingerprint == prepared_from(tmp_path / "b", flat).facts.fingerprint
    )


def test_a_column_that_numbers_the_rows_of_each_part_is_no_feature(tmp_path):
    files = {f"{start}.csv": csv(TABLE[start : start + 40].assign(line=range(40))) for start in range(0, 1200, 40)}
    assert "numbers the rows: 'line'" in " ".join(prepared_from(tmp_path, files).audit_set.notes)


def test_an_endpoint_that_boto3_cannot_use_is_a_bad_spec(tmp_path):
    with pytest.raises(JobError, match=r"data\.s3\.endpoint: its host"):
        read_table(job(data={"uri": "s3://a/b", "s3": {"endpoint": "http://my_store.localhost:9"}}).spec, tmp_path)


@pytest.mark.parametrize(("what", "most"), [("rows", 1000), ("columns", 10), ("files", 1), ("bytes, unpacked", 60_000)])
def test_past_a_limit_the_table_is_refused_by_that_limit(tmp_path, monkeypatch, what, most):
    monkeypatch.setitem(capacity.MOST, what, most)
    files = {f"{start}.csv.gz": gzip.compress(csv(TABLE[start : start + 600]).encode()) for start in (0, 600)}
    with pytest.raises(JobError, match=f"over {most:,} {what}") as refusal:
        prepared_from(tmp_path, files)
    assert refusal.value.reason == "TableTooLarge"


@pytest.mark.parametrize(
    ("line", "words"), [("0" * 10**7, "a line of over"), ("0" * 99_999 + "\n", "times its size")], ids=["line", "ratio"]
)
def test_a_file_that_is_packed_like_a_bomb_is_refused(tmp_path, monkeypatch, line, words):
    monkeypatch.setattr(delimited, "_HARMLESS_BYTES", 10**6)
    with pytest.raises(JobError, match=words):
        prepared_from(tmp_path, {"a.csv.gz": gzip.compress(line.encode() * (10**7 // len(line)))})


def test_a_table_that_will_not_fit_is_refused_with_its_need_before_it_is_loaded(tmp_path, monkeypatch):
    (limit := tmp_path / ".memory.max").write_text(str(2**30))
    monkeypatch.setattr(capacity, "LIMIT_FILES", [limit])
    many = parquet(pd.DataFrame({name: np.zeros(4_000_000, np.int8) for name in TABLE.columns}))
    damaged_but_for_its_footer = many[:4] + bytes(200) + many[204:]
    with pytest.raises(JobError, match=r"4,000,000 rows of 14 columns and needs about [\d.]+Gi .* 1.0Gi") as refusal:
        prepared_from(tmp_path, {"a.parquet": damaged_but_for_its_footer})
    assert refusal.value.reason == "NotEnoughMemory"

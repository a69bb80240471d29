import gzip
import unicodedata

import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.prepare.split import fingerprint
from fairautoml_trainer.read import read_table
from tables import job, loans

FRAME = loans(200)
CSV = FRAME.to_csv(index=False)


def read(folder, uri):
    return read_table(job(data={"uri": uri}).spec.data, folder).frame


FORMS = {
    "plain.csv": CSV.encode(),
    "windows [1]*.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";", quoting=1).encode(),
    "tabs.tsv.gz": gzip.compress(FRAME.to_csv(index=False, sep="\t").encode()),
    "padded.csv": CSV.replace(",", ", ").encode(),
    "indexed.csv": FRAME.to_csv().encode(),
    "empty-rows.csv": (CSV + ",,,,,,,,\n\n").encode(),
    "no-extension": FRAME.sample(frac=1, random_state=0).to_parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_one_table_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name])
    assert fingerprint(read(tmp_path, name)) == fingerprint(FRAME)


def test_na_among_numbers_is_a_blank(tmp_path):
    frame = FRAME.assign(income=FRAME.income.mask(FRAME.index < 9))
    frame.to_csv(tmp_path / "from-r.csv", na_rep="NA", index=False)
    assert fingerprint(read(tmp_path, "from-r.csv")) == fingerprint(frame)


def test_dates_short_floats_and_accents_are_the_same_in_parquet_and_csv(tmp_path):
    frame = FRAME.astype({"income": "float32"}).assign(day=pd.date_range("2020-01-01", periods=200), town="Zürich")
    frame.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "t.csv").write_bytes(unicodedata.normalize("NFD", frame.to_csv(index=False)).encode())
    assert fingerprint(read(tmp_path, "t.csv")) == fingerprint(read(tmp_path, "t.parquet"))


def test_an_endpoint_that_boto3_cannot_use_is_a_bad_spec(tmp_path):
    with pytest.raises(JobError, match=r"data\.s3\.endpoint: its host"):
        read_table(job(data={"uri": "s3://a/b", "s3": {"endpoint": "http://my_store.localhost:9"}}).spec.data, tmp_path)


def test_a_folder_is_one_table_without_its_markers_and_empty_parts(tmp_path):
    (tmp_path / "a.csv").write_text(FRAME[:50].to_csv(index=False))
    FRAME[50:].iloc[:, ::-1].to_parquet(tmp_path / "b.parquet")
    (tmp_path / "c.csv").write_text("")
    (tmp_path / "_SUCCESS").write_text("done")
    (tmp_path / ".a.csv.crc").write_bytes(b"\x00\xff")
    assert fingerprint(read(tmp_path, ".")) == fingerprint(FRAME)


def test_text_stays_as_written_and_whole_numbers_and_booleans_get_their_type(tmp_path):
    (tmp_path / "t.csv").write_text("zip,answer,group,count,flag\n01234,yes,NA,1,True\n98765,no,None,2,False\n")
    row = read(tmp_path, "t.csv").iloc[0].to_dict()
    assert row == {"zip": "01234", "answer": "yes", "group": "NA", "count": 1, "flag": True}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.csv": CSV, "b.csv": CSV.replace(",", ";")}, "hold the same rows"),
        ({"a.csv": CSV, "b.csv": CSV.replace("club", "team")}, "differ in the columns 'club', 'team'"),
        ({"a.csv": CSV.replace("club", "sex")}, "several columns named 'sex'"),
        ({"a.csv": CSV.splitlines()[0]}, "holds no rows"),
        ({"a.csv": CSV + "Zoë,secret,,,,,,,\n"}, "not UTF-8"),
        ({"a.csv": CSV.replace("\n", "\r\n", 5)}, "same line ending"),
        ({"a.parquet": "PAR1 cut short"}, "damaged Parquet"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause_and_without_its_rows(tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode("latin-1"))
    with pytest.raises(JobError, match=words) as refusal:
        read(tmp_path, ".")
    assert "secret" not in refusal.value.message

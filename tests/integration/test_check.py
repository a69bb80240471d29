import json
import os
import signal
import subprocess

import pytest

from fairautoml_trainer.cli import main
from savings import TABLE, csv, parquet
from tables import loans, prepared
from testbed.manifests import PARITY, manifest, schedule
from testbed.programs import ROOT
from testbed.servers import BIN, s3_client


@pytest.fixture
def check(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    frame = TABLE.assign(line=range(len(TABLE)), same=1, paid=TABLE.decision.str.len()).rename(columns={"age": "[red]"})
    (tmp_path / "loans.csv").write_text(csv(frame, sep=";", decimal=",", date_format="%d.%m.%Y"))

    def check(*documents, options=()):
        (tmp_path / "job.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
        code = main(["check", "job.yaml", *options])
        return code, " ".join("".join(capfd.readouterr()).split())

    handler = signal.getsignal(signal.SIGTERM)
    yield check
    signal.signal(signal.SIGTERM, handler)


def test_it_shows_columns_groups_and_resolution_and_touches_no_registry(check, tmp_path):
    code, shown = check(manifest())
    assert code == 0
    for words in (
        "decision target 'refuse', 'grant'; positive is 'grant'",
        f"opened feature date, {TABLE.opened.min().date()} to {TABLE.opened.max().date()}",
        f"balance feature number, {TABLE.balance.min()} to {TABLE.balance.max()}; {TABLE.balance.isna().sum()} blank",
        "zip feature category: '02134', '10001'",
        "[red] feature number, 18 to 79",
        "line left out numbers the rows",
        "same left out has one value",
        "grade left out in data.exclude",
        "'paid' can give the target 'decision' away",
        "demographic-parity-sex 0.1 0.0",
        "Checked: The table is ready",
    ):
        assert words in shown
    sizes = shown.partition("demographic-parity-sex female ")[2].split()[:3]
    assert sum(map(int, sizes)) == (TABLE.sex == "female").sum()
    assert {path.name for path in tmp_path.iterdir()} == {"job.yaml", "loans.csv"}


def test_a_limit_that_cannot_be_measured_is_refused_after_the_groups_are_shown(check):
    code, shown = check(manifest(constraints=[PARITY | {"maxDifference": 0.001}]))
    assert (code, "female" in shown, "LimitNotMeasurable" in shown) == (2, True, True)


def test_offline_reads_no_data_and_checks_every_resource(check):
    absent = {"data": {"uri": "absent.csv"}}
    assert check(manifest(**absent), {"kind": "Secret"}, schedule(job=absent), options=["--offline"])[0] == 0
    code, shown = check(manifest(), schedule(schedule="0 25 * * *"), options=["--offline"])
    assert (code, "spec.schedule: bad hour" in shown) == (2, True)
    assert check(manifest() | {"kind": "FairAutoMlJob"}, schedule(), options=["--offline"])[0] == 2


def test_offline_names_each_bad_file_among_several(check):
    examples = map(str, ROOT.glob("examples/*.yaml"))
    code, shown = check(manifest(search={"budget": "soon"}), options=[*examples, "--offline"])
    assert (code, "job.yaml: spec.search.budget" in shown, "weekly-income is a valid" in shown) == (2, True, True)


def test_names_outside_the_locale_are_escaped(check):
    check(manifest())
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert b"Z\\xfcrich" in subprocess.check_output([BIN / "fairautoml", "check", "job.yaml"], env=ascii_only)


def test_a_prefix_of_over_a_thousand_parts_on_s3_is_the_table(check, s3_endpoint):
    s3, frame = s3_client(s3_endpoint), loans(3600)
    for start in range(0, len(frame), 6):
        for sex, rows in frame[start : start + 6].groupby("sex"):
            key = f"spark/sex={sex}/part-{start:05}.snappy.parquet"
            s3.put_object(Bucket="tables", Key=key, Body=parquet(rows.drop(columns="sex")))
    for marker in ("_SUCCESS", "sex=male/", "sex=male/.part-0.crc", "sex=male_$folder$"):
        s3.put_object(Bucket="tables", Key=f"spark/{marker}", Body=b"")
    code, shown = check(manifest(data={"uri": "s3://tables/spark/", "s3": {"endpoint": s3_endpoint}}))
    assert (code, prepared(frame).facts.fingerprint[:16] in shown) == (0, True), shown

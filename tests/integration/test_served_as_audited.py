"""A row gets the audited answer, or an error that names the column: in every container, and beside any other row."""

import datetime as dt
import json
import os
import re
import subprocess
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from applicants import people, settings
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.registry.packaging import save_pyfunc
from requesting import BODIES, answer, post
from savings import csv, parquet, prepared_from
from tables import loans, prepared, small_config
from testbed.servers import BIN

ROWS = 1200


def _each(values):
    return lambda picks: pd.Series([values[pick % len(values)] for pick in picks], dtype=object)


def _days(picks):
    return pd.Series(pd.Timestamp("2019-12-25") + pd.to_timedelta(picks, "D"))


KINDS = {
    "whole": lambda picks: pd.Series(picks - 100, dtype="Int64"),
    "fraction": lambda picks: pd.Series(picks / 7),
    "float32": lambda picks: pd.Series(picks / 10, dtype="float32"),
    "decimal": lambda picks: pd.Series([Decimal(int(pick)) / 100 for pick in picks]),
    "eight digits": lambda picks: pd.Series(20240115 + picks % 3, dtype="Int64"),
    "minus 999": lambda picks: pd.Series(np.where(picks % 5, picks, -999), dtype="Int64"),
    "blank words": lambda picks: pd.Series(np.where(picks % 5, picks.astype(str), "?")),
    "own blank word": _each(["red", "green", "missing"]),
    "thousands": lambda picks: pd.Series([f"{pick * 37.25:,.2f}" for pick in picks]),
    "boolean": lambda picks: pd.Series(picks % 2 == 0, dtype="boolean"),
    "t and f": _each("tf"),
    "yes and no": _each(["Yes", "No"]),
    "y, n or unsure": _each("YNU"),
    "text": _each(["Zürich", "New York, NY", 'the "Hill"', " padded "]),
    "NA among words": _each(["NA", "EU", "AS"]),
    "NA and None": _each(["NA", "None", "some"]),
    "digits among words": _each(["1", "2", "3+", "true"]),
    "leading zeros": _each(["02134", "00501", "10001"]),
    "categorical": lambda picks: _each("abc")(picks).astype("category"),
    "bytes": _each([b"basic", b"plus", b"gold"]),
    "uuid": _each([str(uuid.UUID(int=number**30)) for number in range(2, 6)]),
    "declared": lambda picks: pd.Series(picks % 4 + 1, dtype="Int64"),
    "declared long": lambda picks: pd.Series(7300000000000000011 + picks % 4, dtype="Int64"),
    "declared zeros": _each(["345.1", "345.10", "250.0", "250.00", "V57"]),
    "day": lambda picks: _days(picks).dt.date,
    "moment": lambda picks: _days(picks) + pd.to_timedelta(picks * 61, "s"),
    "zoned": lambda picks: _days(picks).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "day first": lambda picks: _days(picks).dt.strftime("%d/%m/%Y"),
    "duration": lambda picks: pd.Series(pd.to_timedelta(picks * 977, "s")),
    "time of day": lambda picks: pd.Series([dt.time(pick % 24, pick % 60) for pick in picks]),
}
# Only these lose their meaning on the way: to a bare count, or to pandas' reader in MLflow's server.
MAY_BE_REFUSED = {
    "duration": {"epoch"},
    "declared long": set(BODIES),
    "declared zeros": {"csv"},
    "NA and None": {"csv"},
}


def served(prepared_table, predictor, tmp_path):
    save_pyfunc(prepared_table.model(predictor), folder := Path(tempfile.mkdtemp(dir=tmp_path), "model"))
    return str(folder)


def fitted(problem, learner):
    config = small_config(learner, problem) | ({"alpha": 1e-4} if not problem.target.classes else {})
    return Recipe(LEARNERS[learner](), config, problem, 0).fit_plain()


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_column_is_served_as_it_was_audited(tmp_path, seed):
    random, table = np.random.default_rng(seed), people(ROWS, seed)
    table["label"] = table.x
    for name, kind in KINDS.items():
        picks = random.integers(400, size=ROWS)
        table[name] = kind(picks).mask(random.random(ROWS) < random.choice([0, 0.15]))
        table["label"] += random.normal(size=60)[picks % 60] + picks / 200
    file, write, read = [("t.parquet", parquet, pd.read_parquet), ("t.csv", csv, pd.read_csv)][seed % 2]
    data = {"categorical": [name for name in KINDS if "declared" in name], "csv": {"nullValues": ["-999", "missing"]}}
    spec = settings({"metric": "BoundedGroupLoss", "maxDifference": None, "maxLoss": 100}, **data)
    ready = prepared_from(tmp_path, {file: write(table)}, file, task="Regression", **spec)
    assert {each.name for each in ready.audit_set.features} == {"x", *KINDS}

    # A linear regression, whose answer any misread cell moves.
    predictor, places = fitted(ready.problem, "Linear"), ready.audit_set.raw.index
    audited = pd.Series(predictor.predict(ready.audit_set.sample.rows), places)
    model = mlflow.pyfunc.load_model(served(ready, predictor, tmp_path))
    batches = [places, *(random.choice(places, size, replace=False) for size in (1, 1, 1, 2, 2, 3, 7))]

    def check(container, rows, ask, may_be_refused):
        try:
            answers = ask(rows)
        except ValueError as error:
            name = re.match(r"Column '(.*?)' ", str(error))[1]
        else:
            assert answers == pytest.approx(audited[rows.index].to_numpy(), abs=1e-5), container
            return
        assert may_be_refused(name), (container, name)
        if container != "csv":  # where text cannot be told from numbers
            as_text = rows.assign(**{name: _as_text(table[name][rows.index])})
            check(container, as_text, ask, lambda other: other != name and may_be_refused(other))

    own_file = read(tmp_path / file)
    for batch in batches:
        check("frame", table.loc[batch], model.predict, lambda _: False)
        check("own file", own_file.loc[batch], model.predict, lambda n: seed % 2 and "csv" in MAY_BE_REFUSED[n])
        for each in BODIES:
            rows = table.loc[batch]
            check(each, rows, lambda rows, c=each: answer(model, rows, c), lambda n, c=each: c in MAY_BE_REFUSED[n])


def _as_text(cells):
    return cells.astype(object).map(str, na_action="ignore")


@pytest.fixture
def boosted(tmp_path):
    ready = prepared()
    return served(ready, fitted(ready.problem, "XGBoost"), tmp_path)


def test_a_refused_request_names_the_cause_and_quotes_no_row(boosted):
    model, rows = mlflow.pyfunc.load_model(boosted), loans(3).assign(club="hush")
    for container, body in BODIES.items():
        for spoilt, cause in ((rows.drop(columns="age"), "age"), (rows.assign(age="hush"), "'age' held numbers")):
            with pytest.raises(mlflow.MlflowException, match=cause) as refusal:
                post(model, body(spoilt))
            assert "hush" not in refusal.value.serialize_as_json(), container
    with pytest.raises(mlflow.MlflowException, match=r"no parameters \['scores'\]"):
        post(model, BODIES["records"](rows) | {"params": {"scores": True}})


def test_a_model_does_not_load_under_a_library_that_changes_its_answers(boosted, tmp_path):
    folder = mlflow.artifacts.download_artifacts(boosted, dst_path=tmp_path / "model")
    install = [
        BIN / "uv",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--python",
        BIN / "python",
        "--target",
        tmp_path / "old",
    ]
    subprocess.run([*install, "xgboost-cpu==3.0.5"], check=True)
    loading = subprocess.run(
        [BIN / "python", "-c", f"import mlflow; mlflow.pyfunc.load_model({json.dumps(folder)})"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "old")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert re.search(r"RuntimeError: This model answers differently.*xgboost", loading.stderr)

"""A registered model in an environment made from its own requirements, through Python and over HTTP."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

from tables import loans
from testbed.manifests import PARITY
from testbed.servers import BIN, answers, free_port, running

ODD = 'pay [€], "net" <a:b>'
LOOSE = {"constraints": [PARITY | {"maxDifference": 0.2}], "search": {"maxTrials": 1}}
FRAME = loans().rename(columns={"income": ODD})
FRAME["zip"] = np.where(FRAME.club == "rowing", "02134", "00501")
FRAME["children"] = FRAME.children.astype("Int64").mask(FRAME.index % 7 == 0)
ROWS = FRAME.head(40).assign(region=["never seen", "NA", "north", "south"] * 10)
IN_PYTHON = """
import importlib.util, json, sys, mlflow, pandas
assert not importlib.util.find_spec("fairautoml_trainer")
model, rows = mlflow.pyfunc.load_model(sys.argv[1]), pandas.read_json(sys.argv[2], dtype=False)
print(json.dumps([model.predict(rows).tolist(), model.predict(model.input_example).tolist()]))
"""


@pytest.fixture
def train(run, registry, tmp_path):
    def train(frame=FRAME, **changes):
        frame.to_csv(tmp_path / "loans.csv", index=False)
        code, status = run(**LOOSE | changes)
        assert code == 0, status
        return f"models:/{status['model']['name']}@candidate"

    return train


def test_a_row_gets_one_answer_in_a_fresh_environment_through_python_json_and_csv(train, tmp_path):
    folder = Path(mlflow.artifacts.download_artifacts(train(), dst_path=tmp_path / "model"))
    assert {path.suffix for path in (folder / "data").rglob("*.*")} == {".json", ".model", ".npy"}
    here = mlflow.pyfunc.load_model(folder)
    expected, scores = here.predict(ROWS).tolist(), here.predict(ROWS, {"score": True})
    assert set(expected) == {"grant", "refuse"}
    assert (scores > 0.5).tolist() == [answer == "grant" for answer in expected]

    fresh = tmp_path / "fresh"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", fresh], check=True)
    subprocess.run(
        [BIN / "uv", "pip", "install", "-q", "--python", fresh, "-r", folder / "requirements.txt"], check=True
    )
    settings = {"MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false", "PYTHONPATH": "", "PATH": f"{fresh}/bin:{os.defpath}"}
    ROWS.to_json(tmp_path / "rows.json")
    command = [fresh / "bin/python", "-c", IN_PYTHON, folder, tmp_path / "rows.json"]
    in_python, of_example = json.loads(subprocess.check_output(command, env=os.environ | settings, cwd=tmp_path))
    assert (in_python, len(of_example)) == (expected, 2)

    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [
        fresh / "bin/mlflow",
        "models",
        "serve",
        "-m",
        folder,
        "--env-manager=local",
        "-h",
        "127.0.0.1",
        "-p",
        str(port),
    ]
    with running(command, tmp_path / "serve.log", lambda: answers(f"{url}/ping"), **settings):

        def post(body, kind="application/json"):
            body = body if isinstance(body, str) else json.dumps(body)
            return requests.post(f"{url}/invocations", body.encode(), headers={"Content-Type": kind}, timeout=30)

        split, records = (json.loads(ROWS.to_json(orient=orient, index=False)) for orient in ("split", "records"))
        assert post({"dataframe_split": split}).json()["predictions"] == expected
        assert post(ROWS[ROWS.columns[::-1]].to_csv(index=False), "text/csv").json()["predictions"] == expected
        for place, record in enumerate(records[:15]):
            assert post({"dataframe_records": [record]}).json()["predictions"] == [expected[place]]
            assert post(ROWS[place : place + 1].to_csv(index=False), "text/csv").json()["predictions"] == [
                expected[place]
            ]
        assert post({"dataframe_split": split, "params": {"score": True}}).json()["predictions"] == scores.tolist()
        assert post((folder / "serving_input_example.json").read_text()).ok
        assert post(ROWS.drop(columns="age").to_csv(index=False), "text/csv").status_code == 400


def test_types_and_the_order_of_columns_change_no_score_and_a_missing_column_is_an_error(train):
    model = mlflow.pyfunc.load_model(train())
    expected = model.predict(ROWS, {"score": True})
    variants = [
        ROWS.astype({"children": "float64", "age": "float32"}),
        ROWS.astype({"region": "category", "club": "string", "zip": object, "age": "category"}),
        ROWS.convert_dtypes(),
        ROWS.convert_dtypes(dtype_backend="pyarrow"),
        ROWS.astype({"age": str, ODD: str}),
        ROWS[ROWS.columns[::-1]].assign(extra=1).set_axis([5] * 40),
    ]
    for rows in variants:
        for each in (model, model.get_raw_model()):
            assert np.array_equal(each.predict(rows, {"score": True}), expected)
    assert len(model.predict(ROWS.assign(children=None, region=None))) == 40
    with pytest.raises(mlflow.MlflowException, match="missing inputs"):
        model.predict(ROWS.drop(columns="age"))
    assert not set(model.input_example[ODD]) - {1.0, 2.0}


def test_a_model_that_reads_groups_has_an_example_and_refuses_an_unknown_group(train):
    fairness = {"attributesAtPrediction": "Allow", "groups": [{"attribute": "age", "bins": [45]}]}
    search = {"maxTrials": 1, "strategy": "Always", "mitigation": "GroupThresholds"}
    constraints = [PARITY | {"attributes": ["sex", "age"], "maxDifference": 0.25}]
    uri = train(
        fairness=fairness | {"minimumVerdict": "Inconclusive"},
        search=search | {"maxTrials": 3},
        constraints=constraints,
    )
    model = mlflow.pyfunc.load_model(uri)
    assert len(model.predict(model.input_example)) == 2
    with pytest.raises(ValueError, match="never seen"):
        model.predict(ROWS.assign(sex="woman"))


def test_among_several_classes_the_score_has_a_column_for_each(train):
    model = mlflow.pyfunc.load_model(train(task="MulticlassClassification"))
    scores = model.predict(ROWS, {"score": True})
    pd.testing.assert_series_equal(scores.idxmax(axis=1), pd.Series(model.predict(ROWS)), check_dtype=False)
    assert scores.sum(axis=1).to_numpy() == pytest.approx(1)

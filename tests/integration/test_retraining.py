"""A new version beside the ones that hold the job's alias and champion."""

import json
import re
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest

from tables import loans, prepared
from testbed.manifests import PARITY

pytestmark = pytest.mark.faults
SETTINGS = {"constraints": [PARITY | {"maxDifference": 0.2}], "search": {"maxTrials": 1}}


def aliases(registry, status):
    return {
        alias: int(number) for alias, number in registry.get_registered_model(status["model"]["name"]).aliases.items()
    }


@pytest.fixture
def spoil_training_rows(write_job, tmp_path):
    """Keeps the audit rows, and shifts the best feature in the others. `person` keeps each row in its set."""
    frame = loans(8000).assign(person=np.arange(8000))
    frame.to_csv(tmp_path / "loans.csv", index=False)
    others = ~frame.index.isin(prepared(frame, data={"idColumn": "person"}).audit_set.frame.index)
    spoilt = frame.assign(income=frame.income.mask(others, frame.income + 0.7))
    spoilt.to_csv(tmp_path / "spoilt.csv", index=False)


@pytest.mark.usefixtures("spoil_training_rows")
def test_a_clearly_worse_retraining_is_registered_but_the_alias_stays(run, registry, card_of):
    run(**SETTINGS, data={"idColumn": "person"})
    worse = {"idColumn": "person", "uri": "spoilt.csv"}
    for reason in ("Registered", "Unchanged"):
        code, status = run(**SETTINGS, data=worse)
        assert (code, status["reason"], status["model"]["version"]) == (0, reason, "2"), status
        assert (status["model"]["holdsAlias"], aliases(registry, status)) == (False, {"candidate": 1})
        assert "@candidate stays on version 1" in status["message"]
    (holder,) = status["holders"]
    assert holder["passes"]
    assert holder["loss"] < status["loss"]
    card, page = card_of(status)
    assert card["holders"][0]["clearlyBetter"]
    assert "Beside the model in use" in page.read_text()

    _, other_settings = run(**SETTINGS | {"search": {"maxTrials": 1, "seed": 1}}, data=worse)
    assert aliases(registry, other_settings) == {"candidate": 3}


@pytest.mark.usefixtures("spoil_training_rows")
def test_a_revert_brings_its_model_back_even_from_a_better_one(run, registry):
    for uri in ("spoilt.csv", "loans.csv", "spoilt.csv"):
        _, status = run(**SETTINGS, data={"idColumn": "person", "uri": uri})
    assert (status["reason"], aliases(registry, status)) == ("Unchanged", {"candidate": 1})
    assert status["holders"][0]["loss"] < status["loss"]


def test_a_retraining_that_is_as_good_takes_the_alias_and_champion_stays_unless_it_is_named(run, registry):
    _, first = run(**SETTINGS)
    registry.set_registered_model_alias(first["model"]["name"], "champion", "1")
    _, second = run(**SETTINGS, rerunToken=2)
    assert aliases(registry, second) == {"candidate": 2, "champion": 1}
    assert [(h["alias"], h["loss"], h["replaced"]) for h in second["holders"]] == [
        ("candidate", first["loss"], True),
        ("champion", first["loss"], False),
    ]
    _, third = run(**SETTINGS, rerunToken=2, registry={"alias": "champion"})
    assert aliases(registry, third) == {"candidate": 2, "champion": 2}


def test_a_holder_that_no_longer_passes_is_named_even_when_nothing_replaces_it(run, registry, card_of, tmp_path):
    loans().assign(person=np.arange(4000)).to_csv(tmp_path / "loans.csv", index=False)
    _, first = run(**SETTINGS, data={"idColumn": "person"})
    registry.set_registered_model_alias(first["model"]["name"], "champion", "1")
    drifted = loans(seed=1).assign(person=np.arange(4000, 8000))
    drifted["income"] += 1.5 * (drifted.sex == "male")
    drifted.to_csv(tmp_path / "loans.csv", index=False)
    code, status = run(**SETTINGS | {"search": {"maxTrials": 1, "strategy": "Never"}}, data={"idColumn": "person"})
    assert (code, [(h["verdict"], h["passes"]) for h in status["holders"]]) == (3, [("Failed", False)] * 2)
    warning = "Version 1, which is still @champion, no longer passes"
    assert warning in status["message"]
    assert warning in card_of(status)[1].read_text()
    assert "On the rows that have arrived" in card_of(status)[1].read_text()
    loans().assign(person=np.arange(4000)).to_csv(tmp_path / "loans.csv", index=False)
    run(**SETTINGS, data={"idColumn": "person"}, rerunToken="on the old table, which clears nothing")
    champion = registry.get_model_version(first["model"]["name"], "1")
    assert (champion.tags["fairautoml.standing"], champion.tags["fairautoml.verdict"]) == (
        "FailedRetest",
        first["verdict"],
    )
    assert champion.description.startswith("**Now: FailedRetest.** It failed a retraining's audit")


def test_an_incumbent_is_not_judged_on_rows_that_it_saw_before_they_were_corrected(run, registry, tmp_path):
    run(**SETTINGS)
    loans().assign(age=loans().age + 1).to_csv(tmp_path / "loans.csv", index=False)
    _, status = run(**SETTINGS)
    (incumbent,) = status["holders"]
    assert ("loss" in incumbent, "data.idColumn" in incumbent["notComparable"]) == (False, True)
    assert aliases(registry, status) == {"candidate": 2}


def test_a_holder_from_another_split_or_that_will_not_load_holds_nothing_back(run, registry, tracking_folder):
    run(**SETTINGS)
    _, second = run(**SETTINGS, data={"split": {"seed": 1}})
    assert "split in another way" in second["holders"][0]["notComparable"]
    location = mlflow.get_logged_model(second["model"]["uri"].removeprefix("models:/")).artifact_location
    shutil.rmtree(Path(tracking_folder, "artifacts", location.removeprefix("mlflow-artifacts:/"), "data"))
    _, third = run(**SETTINGS, data={"split": {"seed": 1}}, rerunToken=2)
    assert "did not load" in third["holders"][0]["notComparable"]
    assert aliases(registry, third) == {"candidate": 3}


def test_on_new_data_the_search_starts_from_the_last_winner_but_not_on_the_same_data(run, registry, tmp_path):
    def first_config(status):
        return mlflow.artifacts.load_dict(f"runs:/{status['runId']}/trials.json")["trials"][0]["config"]

    _, first = run(**SETTINGS)
    name, usual = first["model"]["name"], first_config(first)
    assert json.loads(registry.get_model_version(name, "1").tags["fairautoml.config"]) == usual
    stored = {"max_leaves": 5, "learning_rate": 99, "no_hyperparameter": 1}
    registry.set_model_version_tag(name, "1", "fairautoml.config", json.dumps(stored))
    loans(seed=3).to_csv(tmp_path / "loans.csv", index=False)
    assert first_config(run(**SETTINGS)[1]) == usual | {"max_leaves": 5}
    assert first_config(run(**SETTINGS, rerunToken=2)[1]) == usual


def test_a_holders_own_code_never_runs_in_the_trainer(run, registry, tracking_folder, tmp_path):
    _, first = run(**SETTINGS)
    location = mlflow.get_logged_model(first["model"]["uri"].removeprefix("models:/")).artifact_location
    folder, trace = Path(tracking_folder, "artifacts", location.removeprefix("mlflow-artifacts:/")), tmp_path / "ran"
    (folder / "code/planted.py").write_text(f"open({str(trace)!r}, 'w')")
    (folder / "MLmodel").write_text(
        re.sub("loader_module: .*", "loader_module: planted", (folder / "MLmodel").read_text())
    )
    assert run(**SETTINGS, rerunToken=2)[1]["holders"][0]["passes"]
    assert not trace.exists()

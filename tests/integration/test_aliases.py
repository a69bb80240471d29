"""What trains, and what moves an alias."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from fairautoml_trainer.registry import permit
from tables import loans
from testbed.manifests import PARITY

pytestmark = pytest.mark.faults
QUICK = {"constraints": [PARITY | {"maxDifference": 0.6}], "search": {"maxTrials": 1}}


@pytest.fixture
def new_data(write_job, tmp_path):
    return lambda seed: loans(seed=seed).to_csv(tmp_path / "loans.csv", index=False)


@pytest.fixture
def state(registry, write_job):
    def state():
        name = write_job.model_name
        numbers = sorted(int(version.version) for version in registry.search_model_versions(f"name = '{name}'"))
        return numbers, {alias: int(number) for alias, number in registry.get_registered_model(name).aliases.items()}

    return state


def test_in_a_cluster_only_the_searchs_settings_train_whatever_happens_to_the_data(
    run, state, new_data, card_of, monkeypatch, tmp_path
):
    monkeypatch.setenv("FAIRAUTOML_PINNED", "true")
    run(**QUICK)
    new_data(1)
    _, owned = run(**QUICK, governance={"owner": "credit risk"})
    _, promoted = run(**QUICK, registry={"alias": "champion"})
    assert (owned["reason"], promoted["reason"], promoted["champion"]) == ("Unchanged", "Unchanged", "Passes")
    assert state() == ([1], {"candidate": 1, "champion": 1})
    assert run(**QUICK, rerunToken=2)[1]["reason"] == "Registered"
    (tmp_path / "loans.csv").unlink()
    _, reverted = run(**QUICK, governance={"owner": "credit risk"})
    assert (reverted["reason"], state()) == ("Unchanged", ([1, 2], {"candidate": 1, "champion": 1}))
    assert card_of(reverted)[0]["governance"]["owner"] == "credit risk"


def test_in_a_cluster_a_lowered_gate_registers_the_model_that_was_audited_not_one_of_newer_data(
    run, new_data, monkeypatch
):
    monkeypatch.setenv("FAIRAUTOML_PINNED", "true")
    settings = {"constraints": [PARITY | {"maxDifference": 0.28}], "search": {"maxTrials": 1, "strategy": "Never"}}
    _, refused = run(**settings, fairness={"margin": "None", "minimumVerdict": "Confirmed"})
    new_data(1)
    _, accepted = run(**settings, fairness={"margin": "None", "minimumVerdict": "Inconclusive"})
    assert (refused["reason"], accepted["reason"], accepted["runId"]) == ("AuditFailed", "Registered", refused["runId"])


def test_what_a_person_did_stands_until_there_is_news(run, registry, state, new_data, tracking_uri):
    name = run(**QUICK)[1]["model"]["name"]
    new_data(1)
    run(**QUICK)
    registry.set_registered_model_alias(name, "candidate", "1")
    code, status = run(**QUICK, pod={"ttlSecondsAfterFinished": 0})
    assert (code, status["reason"], state()) == (0, "Unchanged", ([1, 2], {"candidate": 1}))
    said = {"version": "2", "holdsAlias": False, "aliasVersion": "1", "trackingUri": tracking_uri}
    assert said.items() <= status["model"].items()
    assert "@candidate is on version 1" in status["message"]

    registry.delete_registered_model_alias(name, "candidate")
    assert ("@candidate is not set" in run(**QUICK)[1]["message"], state()[1]) == (True, {})
    run(**QUICK, governance={"owner": "an edit"})
    assert state()[1] == {"candidate": 2}
    registry.set_registered_model_alias(name, "candidate", "1")
    new_data(2)
    run(**QUICK, governance={"owner": "an edit"})
    assert state() == ([1, 2, 3], {"candidate": 3})


@pytest.mark.parametrize("environment", [{}, {"FAIRAUTOML_PINNED": "true"}], ids=["command", "pod"])
def test_a_deleted_version_is_a_rejected_one_but_a_deleted_model_is_made_again(
    run, registry, state, monkeypatch, environment
):
    for variable in environment.items():
        monkeypatch.setenv(*variable)
    name = run(**QUICK)[1]["model"]["name"]
    run(**QUICK, rerunToken=2)
    registry.delete_model_version(name, "2")
    registry.set_registered_model_alias(name, "candidate", "1")
    for edit in ({}, {"governance": {"owner": "an edit"}}):
        code, status = run(**QUICK, **edit, rerunToken=2)
        assert (code, status["reason"], state()) == (0, "Unchanged", ([1], {"candidate": 1}))
        assert ("was deleted" in status["message"], "version" in status["model"]) == (True, False)

    registry.delete_registered_model(name)
    _, status = run(**QUICK, rerunToken=2)
    assert (status["reason"], state(), any(status["spend"].values())) == ("Registered", ([1], {"candidate": 1}), False)


def test_without_a_permit_from_after_it_asked_a_trainer_changes_nothing(
    run, registry, state, write_job, monkeypatch, tmp_path
):
    run(**QUICK, governance={"owner": "first"})
    monkeypatch.setenv("FAIRAUTOML_PERMIT_FILE", str(file := tmp_path / "permit"))
    monkeypatch.setattr(permit, "_PATIENCE_SECONDS", 0.5)
    file.write_text(datetime.now(UTC).isoformat())
    for edit in ({"rerunToken": 2}, {"registry": {"alias": "champion"}}, {"governance": {"owner": "second"}}):
        code, status = run(**QUICK | {"governance": {"owner": "first"}} | edit)
        assert (code, status["reason"], state()) == (1, "OperatorUnavailable", ([1], {"candidate": 1}))
    assert registry.get_model_version(write_job.model_name, "1").tags["fairautoml.owner"] == "first"

    def renew():
        while not done.wait(0.05):
            (new := tmp_path / "new").write_text(datetime.now(UTC).isoformat())
            new.replace(file)

    done = threading.Event()
    threading.Thread(target=renew, daemon=True).start()
    _, status = run(**QUICK, rerunToken=2)
    done.set()
    assert (status["reason"], state(), any(status["spend"].values())) == (
        "Registered",
        ([1, 2], {"candidate": 2}),
        False,
    )


def test_a_permit_that_arrives_late_does_not_count(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRAUTOML_PERMIT_FILE", str(file := tmp_path / "permit"))
    monkeypatch.setattr(permit, "PERMIT_LIFETIME", timedelta(seconds=0.1))
    monkeypatch.setattr(permit, "_PATIENCE_SECONDS", 1)
    file.write_text("")

    def deliver_slowly():
        own.is_awaited.wait()
        (new := tmp_path / "new").write_text(datetime.now(UTC).isoformat())
        time.sleep(0.2)
        new.replace(file)

    own = permit.Permit()
    threading.Thread(target=deliver_slowly, daemon=True).start()
    with pytest.raises(Exception, match="no permit"):
        own.obtain()

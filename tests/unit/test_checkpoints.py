"""A search that is interrupted, stored, loaded and resumed, on a made-up loss surface and a fake clock."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairautoml_trainer.fairness.constraint import Assessment
from fairautoml_trainer.search import checkpoint
from fairautoml_trainer.search.budget import Budget
from fairautoml_trainer.search.history import History, Proposal, Trial
from fairautoml_trainer.search.loop import Findings, fair_automl
from fairautoml_trainer.search.searchers import SEARCHERS
from fairautoml_trainer.search.setup import build_searcher, search
from fairautoml_trainer.search.start import Start
from fairautoml_trainer.search.strategies import STRATEGIES, stopping
from fairautoml_trainer.serving import storage
from histories import CONSTANT_LOSS, score
from surfaces import Surface
from tables import job, prepared

PROBLEM = prepared().problem


@pytest.fixture(autouse=True)
def a_search_that_uses_its_budget(monkeypatch):
    monkeypatch.setattr(stopping, "worth_of_an_improvement", lambda _, budget: budget.seconds)


def search_until(stop, spec, findings, folder):
    surface, latest = Surface(workers=2), findings

    def observe(findings, budget):
        nonlocal latest
        latest = findings.copy()
        if budget.elapsed >= stop:
            raise KeyboardInterrupt

    budget = Budget(60, spec.max_trials, surface.clock, (findings.seconds, len(findings.history.trials)))
    searcher = build_searcher(PROBLEM, spec, Start(earlier=list(findings.history.trials)))
    with suppress(KeyboardInterrupt):
        fair_automl(searcher, surface, budget, findings, observe)
    checkpoint.save(latest, folder)
    return checkpoint.load(folder, PROBLEM, ()), surface.clock.now


def tried(findings):
    """The opening's mitigation of a configuration is another trial than the one that follows its plain fit."""
    ended = (trial.proposal for trial in findings.history.trials if trial.evaluation)
    return [(str(sorted(each.config.items())), each.mitigated, bool(each.source)) for each in ended]


@pytest.mark.parametrize("start", ["Auto", "LowCost"])
@pytest.mark.parametrize("searcher", SEARCHERS.built_in)
@pytest.mark.parametrize("strategy", STRATEGIES.built_in)
def test_a_resumed_search_keeps_its_trials_repeats_none_and_uses_only_what_is_left(tmp_path, strategy, searcher, start):
    settings = {"maxTrials": None, "strategy": strategy, "searcher": searcher, "start": start}
    spec = job(search=settings | ({} if strategy == "Never" else {"mitigation": "Lagrangian"})).spec.search
    first, before = search_until(15, spec, Findings(History(CONSTANT_LOSS)), tmp_path)
    earlier = tried(first)
    assert not first.finished
    second, after = search_until(99, spec, first, tmp_path)
    assert second.finished
    assert second.seconds == pytest.approx(before + after, abs=0.01)
    assert second.seconds <= 60.01
    assert tried(second)[: len(earlier)] == earlier
    assert (later := tried(second)[len(earlier) :])
    assert not set(earlier) & set(later)


def test_max_trials_counts_the_earlier_attempts(tmp_path):
    spec = job(search={"maxTrials": 9}).spec.search
    first, _ = search_until(4, spec, Findings(History(CONSTANT_LOSS)), tmp_path)
    assert 0 < len(first.history.trials) < 9
    assert len(search_until(99, spec, first, tmp_path)[0].history.trials) == 9


@pytest.mark.parametrize("settings", [{}, {"learners": ["Linear"], "mitigation": "GridSearch", "strategy": "Always"}])
def test_real_trials_and_models_come_back_whole(tmp_path, settings):
    found = search(PROBLEM, job(search={"maxTrials": 2} | settings).spec.search)
    checkpoint.save(found, tmp_path / "first")
    loaded = checkpoint.load(tmp_path / "first", PROBLEM, ())
    assert [(t.evaluation, t.proposal.training_bounds) for t in loaded.history.trials] == [
        (t.evaluation, t.proposal.training_bounds) for t in found.history.trials
    ]
    answers = [each.predictors[each.history.pick()].predict(PROBLEM.validation.rows) for each in (found, loaded)]
    assert (answers[0] == answers[1]).all()


@pytest.mark.parametrize("kind", ["subprocess:Popen", "pstats:FunctionProfile", ".storage:Path", "..run:Report"])
def test_a_stored_model_can_build_nothing_but_a_models_parts(tmp_path, kind):
    (tmp_path / "model.json").write_text(json.dumps({"formatVersion": 1, "model": {"type": kind, "fields": {}}}))
    with pytest.raises(ValueError, match=r"no extension|no part of a model"):
        storage.load(tmp_path, packages=())


def test_a_stored_model_reads_no_file_outside_its_folder(tmp_path):
    (tmp_path / "token").write_text("secret")
    (folder := tmp_path / "model").mkdir()
    (folder / "model.json").write_text(json.dumps({"formatVersion": 1, "model": {"file": "../token"}}))
    with pytest.raises(FileNotFoundError):
        storage.load(folder, packages=())


@given(st.lists(st.tuples(st.booleans(), st.floats(0.1, 0.3), st.floats(-1, 1)), max_size=12))
def test_the_spend_that_a_running_search_reports_never_falls(trials):
    history, spends = History(CONSTANT_LOSS), []
    for mitigated, loss, violation in trials:
        near = replace(score(loss, fair=True), fairness=Assessment((0.0,), violation, -1))
        history.trials.append(Trial(Proposal("XGBoost", {}, mitigated), 1.0, 0.0, near))
        spends.append(history.spend(only_settled=True))
    for earlier, later in pairwise([*spends, history.spend()]):
        assert not any(dict(earlier.beyond(later)).values())

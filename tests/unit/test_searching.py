"""The loop, the strategies and the searchers, on a made-up loss surface and a fake clock."""

import math
from collections import Counter

import pytest

from fairautoml_api.spec import SearchSpec
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.search.budget import Budget
from fairautoml_trainer.search.history import History
from fairautoml_trainer.search.loop import Findings, fair_automl
from fairautoml_trainer.search.searchers import SEARCHERS
from fairautoml_trainer.search.setup import build_proposer
from fairautoml_trainer.search.strategies import STRATEGIES
from histories import CONSTANT_LOSS
from surfaces import Surface
from tables import job, prepared

PROBLEM = prepared().problem


def search(surface=None, seconds=95, **settings):
    spec, surface = job(search={"maxTrials": None, "start": "LowCost"} | settings).spec.search, surface or Surface()
    searcher = STRATEGIES[spec.strategy](build_proposer(PROBLEM, spec))
    budget = Budget(seconds, spec.max_trials, surface.clock)
    return fair_automl(searcher, surface, budget, Findings(History(CONSTANT_LOSS)), lambda *_: None)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("searcher", SEARCHERS.built_in)
@pytest.mark.parametrize("strategy", STRATEGIES.built_in)
def test_every_strategy_uses_its_whole_budget_and_no_more_with_every_searcher(strategy, searcher, workers):
    findings = search(Surface(workers), seconds=45, strategy=strategy, searcher=searcher)
    assert findings.seconds == pytest.approx(45)
    assert sum(dict(findings.history.spend()).values()) >= 0.8 * 45 * workers
    kinds = {trial.mitigated for trial in findings.history.trials}
    assert kinds == {"Always": {True}, "Never": {False}}.get(strategy, {True, False})
    assert set(findings.predictors) == {findings.history.nearest(), findings.history.best_plain()} - {None}


def test_a_trial_that_would_overrun_is_stopped_and_wasted():
    history = search(strategy="Always", seconds=25).history
    assert [(round(trial.cost), bool(trial.evaluation)) for trial in history.trials] == [
        (10, True),
        (10, True),
        (5, False),
    ]
    assert history.spend().wasted_mitigation_seconds >= 5


def test_max_trials_ends_the_search_after_its_last_trial():
    assert [bool(trial.evaluation) for trial in search(Surface(workers=2), maxTrials=5).history.trials] == [True] * 5


def test_post_hoc_searches_for_half_the_budget_and_then_mitigates_the_best_first():
    history = search(strategy="PostHoc", seconds=60).history
    assert max(trial.ended_at for trial in history.of(False)) == pytest.approx(30, abs=1.01)
    assert [t.proposal.source.loss for t in history.of(True)][:3] == sorted(t.loss for t in history.of(False))[:3]


def test_adaptive_does_not_mitigate_where_search_alone_is_fair():
    assert search(Surface(fair_below=math.inf)).history.counts().mitigation == 0


@pytest.mark.parametrize("searcher", SEARCHERS.built_in)
def test_a_constrained_search_keeps_nearer_the_fair_region_than_a_free_one(searcher):
    def fair_trials(strategy, seconds):
        history = search(Surface(fair_below=20), seconds, strategy=strategy, searcher=searcher).history
        return sum(trial.fair for trial in history.of(False))

    assert fair_trials("Never", 60) > fair_trials("PostHoc", 120)


@pytest.mark.parametrize("searcher", SEARCHERS.built_in)
def test_a_searcher_goes_on_after_failures_and_repeats_itself_for_one_seed(searcher):
    def configs(seed):
        surface = Surface(failing=lambda proposal: proposal.config["n_estimators"] % 3 == 1)
        return [
            t.proposal.config
            for t in search(surface, 20, searcher=searcher, strategy="Never", seed=seed).history.trials
        ]

    assert len(configs(0)) >= 20
    assert configs(0) == configs(0) != configs(1)


def test_learners_start_cheapest_first_and_the_one_that_lags_gets_few_turns():
    learners = ["ExtraTrees", "XGBoost", "LightGBM"]
    tried = [t.proposal.learner for t in search(Surface(fair_below=math.inf), 150, learners=learners).history.trials]
    assert list(dict.fromkeys(tried)) == ["LightGBM", "XGBoost", "ExtraTrees"]
    turns = Counter(tried)
    assert turns["ExtraTrees"] < min(turns["XGBoost"], turns["LightGBM"]) / 2


def test_the_start_is_a_good_configuration_or_the_cheapest():
    firsts = [search(seconds=1, start=start).history.trials[0].proposal.config for start in ("Auto", "LowCost")]
    assert firsts[0] == pytest.approx(LEARNERS[SearchSpec().learners[0]].known_good[0])
    assert firsts[1]["n_estimators"] == 4

"""What the default search puts round the paper's: its opening, samples, choice of method and early end."""

from dataclasses import replace

import numpy as np
import pytest

from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.search.budget import Budget
from fairautoml_trainer.search.executor import Evaluator, Measurement
from fairautoml_trainer.search.history import History, Proposal
from fairautoml_trainer.search.loop import Findings, fair_automl
from fairautoml_trainer.search.setup import build_searcher
from fairautoml_trainer.serving.predictors import Constant
from histories import CONSTANT_LOSS, FakeClock, budget_with, history, plain, score
from tables import job, prepared

SMALL = prepared().problem
LARGE = replace(SMALL, train=SMALL.train.take(np.arange(1_000_000) % len(SMALL.train)))
SECONDS = {None: 1, "Lagrangian": 1, "GridSearch": 21, "DisparateImpactRepair": 1}


class Bench:
    """One worker. A fit of 25,000 rows or fewer takes 1 s, and `loss` says how good a mitigation is."""

    def __init__(self, problem, loss, plain_is_fair):
        self.clock, self.rows, self.loss, self.plain_is_fair = FakeClock(), len(problem.train), loss, plain_is_fair
        self.proposal, self.count = None, 0

    def has_room(self):
        return self.proposal is None

    def submit(self, proposal):
        self.proposal, self.count = proposal, self.count + 1
        self.due = self.clock.now + SECONDS[proposal.mitigation] * max((proposal.rows or self.rows) / 25_000, 1)

    def wait(self, seconds):
        self.clock.now = min(self.clock.now + seconds, self.due)
        if self.clock.now < self.due:
            return []
        ended, self.proposal = self.proposal, None
        # Plain losses keep falling a little, so that there is always a candidate.
        loss = self.loss(ended, self.count) if ended.mitigated else 0.1 - self.count * 1e-3 * (not self.plain_is_fair)
        found = score(loss, fair=ended.mitigated or self.plain_is_fair)
        return [(ended, Measurement(found, Constant(0), rounds=70, multipliers=[np.array(self.count)]))]


def search(problem=SMALL, seconds=1000, loss=lambda *_: 0.2, plain_is_fair=False, **settings):
    spec, bench = job(search={"maxTrials": None} | settings).spec.search, Bench(problem, loss, plain_is_fair)
    budget = Budget(seconds, spec.max_trials, bench.clock)
    return fair_automl(build_searcher(problem, spec), bench, budget, Findings(History(CONSTANT_LOSS)), lambda *_: None)


def proposals(findings):
    return [trial.proposal for trial in findings.history.trials]


def methods(findings):
    return [proposal.mitigation for proposal in proposals(findings) if proposal.mitigated]


def test_it_opens_with_a_mitigation_then_one_plain_trial_then_the_other_known_good_configurations():
    first, second, *others = proposals(search(maxTrials=4))
    assert [proposal.config for proposal in (first, *others)] == LEARNERS[first.learner].known_good
    assert [proposal.mitigation for proposal in (first, second, *others)] == ["Lagrangian", None, *["Lagrangian"] * 2]


def test_it_mitigates_no_more_once_a_plain_model_proves_fair():
    assert methods(search(plain_is_fair=True)) == ["Lagrangian"]


def test_each_mitigation_starts_from_the_multipliers_of_the_best_so_far():
    tried = proposals(search(maxTrials=12, loss=lambda _, count: 0.15 if count == 3 else 0.2))
    starts = [proposal.multipliers and int(proposal.multipliers[0]) for proposal in tried if proposal.mitigated]
    assert starts[:4] == [None, 1, 3, 3]


def test_auto_stays_with_lagrangian_while_it_improves():
    assert set(methods(search(seconds=80, loss=lambda _, count: 0.3 - count / 500))) == {"Lagrangian"}


def test_auto_gives_grid_search_a_turn_once_lagrangian_has_spent_as_much_in_vain():
    findings = search(
        loss=lambda proposal, count: 0.15 if proposal.mitigation == "GridSearch" else 0.2, strategy="Always"
    )
    assert methods(findings).index("GridSearch") == pytest.approx(22, abs=2)
    assert findings.history.pick().proposal.mitigation == "GridSearch"
    assert set(methods(findings)) == {"Lagrangian", "GridSearch"}


def test_a_method_that_reads_attributes_gets_a_turn_only_where_allowed_and_a_named_method_has_no_rival():
    allowed = prepared(fairness={"attributesAtPrediction": "Allow"}).problem
    repair = next(p for p in proposals(search(allowed)) if p.mitigation == "DisparateImpactRepair" and p.source)
    assert repair.config["n_estimators"] == 70
    assert set(methods(search(allowed, mitigation="Lagrangian"))) == {"Lagrangian"}


def test_a_search_that_gains_nothing_spends_little_of_its_budget_unless_it_is_the_papers():
    findings = search(mitigation="Lagrangian")
    assert findings.history.went_stale
    assert findings.seconds < 100
    assert search(seconds=100_000, mitigation="Lagrangian").seconds < 100
    assert search(seconds=60, mitigation="Lagrangian", start="LowCost").seconds == pytest.approx(60)


def test_it_goes_on_while_improvements_come_cheaply():
    findings = search(loss=lambda _, count: max(0.3 - count / 2000, 0.1), mitigation="Lagrangian", strategy="Always")
    assert findings.history.fair_loss == pytest.approx(0.1)
    assert findings.history.went_stale


def test_a_longer_budget_buys_an_improvement_that_a_shorter_one_finds_too_dear():
    late = {"loss": lambda _, count: 0.2 if count < 25 else 0.15, "mitigation": "Lagrangian", "strategy": "Always"}
    assert [search(seconds=seconds, **late).history.fair_loss for seconds in (100, 1000)] == [0.2, 0.15]


def test_before_it_ends_it_fits_the_picks_configuration_plain_to_show_what_fairness_cost():
    findings = search(seconds=20, loss=lambda _, count: 0.3 - count / 100)
    last = proposals(findings)[-1]
    assert findings.history.went_stale
    assert (last.config, last.mitigated) == (findings.history.pick().proposal.config, False)


@pytest.mark.parametrize(("strategy", "goes_on"), [("PostHoc", True), ("Adaptive", True), ("Never", False)])
def test_a_feeble_fair_model_does_not_end_it_before_a_better_one_has_been_mitigated(strategy, goes_on):
    spec = job(search={"strategy": strategy} | ({"mitigation": "GridSearch"} if goes_on else {})).spec.search
    past = history(plain(5, 0.15), plain(5, 0.35, fair=True))
    assert bool(build_searcher(SMALL, spec).suggest(past, budget_with(90))) == goes_on


def test_a_search_that_the_budget_cuts_short_does_not_claim_to_have_stopped_by_choice():
    assert not search(seconds=2.5).history.went_stale


def test_it_does_not_end_before_each_learner_has_had_a_trial():
    findings = search(seconds=20, plain_is_fair=True, learners=["XGBoost", "ExtraTrees"])
    assert {proposal.learner for proposal in proposals(findings)} == {"XGBoost", "ExtraTrees"}


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"seconds": 600}, [25_000, 100_000, 400_000, None]),
        ({"seconds": 120}, [25_000, 100_000, 400_000, None]),
        ({"maxTrials": 5}, [25_000, 100_000, 400_000, None]),
        ({"seconds": 15}, [25_000, 100_000]),
    ],
)
def test_a_large_table_is_searched_on_growing_samples_as_far_as_the_budget_reaches(settings, sizes):
    findings = search(LARGE, loss=lambda proposal, _: 0.2 + 100 / (proposal.rows or 1e6), **settings)
    assert list(dict.fromkeys(proposal.rows for proposal in proposals(findings))) == sizes
    assert findings.history.pick().proposal.rows == sizes[-1]
    assert findings.history.best_plain()


def test_a_sampled_trial_fits_only_the_first_rows():
    problem = prepared(fairness={"margin": "None"}).problem
    evaluate, config = Evaluator(problem, ["XGBoost"], None, seed=0), LEARNERS["XGBoost"].known_good[0]
    cut = Evaluator(replace(problem, train=problem.train.take(np.arange(300))), ["XGBoost"], None, seed=0)
    assert evaluate(Proposal("XGBoost", config, rows=300)).predictor == cut(Proposal("XGBoost", config)).predictor

"""Columns with many categories."""

import numpy as np
import pytest

from fairautoml_trainer.learners import LEARNERS, target_statistics
from fairautoml_trainer.learners.folds import Folds
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import Proposal
from fairautoml_trainer.serving.model import FairModel
from specs import GROUP_LOSS
from tables import loans, prepared

RANDOM = np.random.default_rng(0)
TRADE = RANDOM.integers(400, size=12_000)
MERIT = RANDOM.normal(size=400)[TRADE] + RANDOM.normal(scale=0.5, size=12_000)
NOISE = loans(12_000).assign(trade=[f"t{code}" for code in TRADE])
TRADES = NOISE.assign(
    decision=np.where(MERIT > 0, "grant", "refuse"),
    grade=np.array(["low", "mid", "top"])[np.digitize(MERIT, [-0.5, 0.5])],
    amount=MERIT,
)


def plain_trial(problem, learner="XGBoost"):
    return Evaluator(problem, [learner], None, seed=0)(Proposal(learner, LEARNERS[learner].known_good[0]))


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM"])
@pytest.mark.parametrize(
    "changes", [{}, {"task": "MulticlassClassification"}, {"task": "Regression", "constraints": [GROUP_LOSS]}]
)
def test_a_booster_learns_more_from_hundreds_of_categories_with_them(learner, changes, monkeypatch):
    problem = prepared(TRADES, fairness={"margin": "None"}, **changes).problem
    with_them = plain_trial(problem, learner).evaluation.loss
    monkeypatch.setattr(target_statistics, "_MANY_CATEGORIES", 1000)
    assert with_them < 0.97 * plain_trial(problem, learner).evaluation.loss


def test_no_rows_own_outcome_shows_in_its_statistic():
    for part in Folds.of(prepared(NOISE).problem).parts:
        fold, _ = target_statistics.with_target_statistics(part)
        for rows in (fold.problem.train, fold.held_out):
            assert abs(np.corrcoef(rows.x[:, -1], rows.y)[0, 1]) < 0.07  # with its own, about 0.2


def test_a_saved_model_takes_new_and_blank_categories(tmp_path):
    sets = prepared(TRADES)
    (model := sets.model(plain_trial(sets.problem).predictor)).save(tmp_path)
    rows = TRADES.head(50).assign(trade=["unheard of", None, *TRADES.trade[2:50]])
    scores = FairModel.load(tmp_path).predict(rows, {"score": True})
    assert (scores == model.predict(rows, {"score": True})).all()
    assert abs(scores[:2] - 0.5).max() < 0.3

"""The alternatives are real models, and the objective and the incumbent choose among them as they say."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fairautoml_trainer.audit.card import summary, words
from fairautoml_trainer.samples import Predictions
from fairautoml_trainer.search.choice import InUse, choose
from fairautoml_trainer.serving.model import FairModel
from tables import job, loans, prepare
from testbed.manifests import PARITY
from trials import FIRST, PLAIN, audit_of, audited, first_trial

NEW = loans(30_000, seed=1)
RATE = {"favorableRate": 0.5}


def gap(model):
    return np.ptp(NEW.assign(said=model.predict(NEW) == "grant").groupby("sex").said.mean())


def log_loss(model):
    chances = model.predict(NEW, {"probability": True})
    return -np.log(np.where(NEW.decision == "grant", chances, 1 - chances)).mean()


@cache
def chosen(limit=0.1, **fairness):
    own = job(decision=RATE, constraints=[PARITY | {"maxDifference": limit}], fairness=fairness)
    findings = first_trial((sets := prepare(loans(10_000), own.spec)).problem)
    return sets, choose(sets.problem, findings, own.spec), audit_of(own, sets, findings)


def test_each_alternative_can_be_saved_and_does_on_new_people_what_the_card_says(tmp_path):
    sets, choice, result = chosen()
    points = result.card.frontier
    values = [each.value for each in points]
    assert len(points) >= 10
    assert (points[0].unconstrained, sum(each.picked for each in points)) == (True, 1)
    assert values == sorted(values, reverse=True)
    assert values[-1] < 0.03
    assert -np.diff(values).min() < values[0] / 5
    for place in (1, 5, 9):
        sets.model(choice.frontier[place].predictor).save(tmp_path / str(place))
        model, point = FairModel.load(tmp_path / str(place)), points[place]
        assert point.lower <= gap(model) <= point.upper
        assert point.loss_lower - 0.01 <= log_loss(model) <= point.loss_upper


@pytest.mark.parametrize(
    "fields",
    [
        {"task": "MulticlassClassification"},
        {"task": "Regression", "constraints": [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 9e7}]},
        {"constraints": [PARITY, PARITY | {"metric": "EqualOpportunity", "maxDifference": 0.3}]},
    ],
)
def test_every_task_has_a_frontier(fields):
    points = audited(loans(), **fields)[0].card.frontier
    assert len(points) >= 10
    assert all(len(each.constraints) == len(fields.get("constraints", [1])) for each in points)


def test_a_search_without_a_fair_model_shows_the_limit_that_could_be_met():
    result, _ = audited(loans(), PLAIN)
    assert result.card.decision.reason == "NoFairModel"
    assert len(result.card.frontier) >= 10
    assert "could be met" in " ".join(summary.alternatives(result.card))


def test_fairest_spends_its_tolerance_and_no_more():
    sets, choice, _ = chosen(0.5)
    plain, gaps = sets.model(choice.unconstrained.predictor), []
    for tolerance in (0.02, 0.08):
        result = chosen(0.5, objective="Fairest", maxLossIncrease=tolerance)[2]
        assert tolerance / 3 < log_loss(result.model) / log_loss(plain) - 1 <= tolerance
        assert f"tolerates {tolerance:.0%} more loss" in " ".join(summary.alternatives(result.card))
        assert (result.model.predict(NEW.head(50), {"reasons": 1}).reason1 != "").any()
        gaps.append(gap(result.model))
    assert gap(plain) - 0.04 > gaps[0] > gaps[1] + 0.04


def test_under_fairest_the_limits_are_still_the_gate():
    card = chosen(0.05, objective="Fairest", maxLossIncrease=0.01)[2].card
    assert (card.decision.reason, "maxLossIncrease" in card.decision.message) == ("NoFairModel", True)
    assert "more than the spec tolerates" in words.verdict(card)
    assert "could be met" not in " ".join(summary.alternatives(card))


def test_of_models_that_tie_the_one_that_changes_fewest_decisions_is_taken():
    problem = prepare(loans(), (spec := job().spec)).problem
    configs = [FIRST.config, FIRST.config | {"max_leaves": 9}, FIRST.config | {"max_leaves": 2, "n_estimators": 6}]
    findings, *others = (first_trial(problem, replace(FIRST, config=each)) for each in configs)
    for each in others:
        findings.history.trials += each.history.trials
        findings.predictors |= each.predictors
    findings.keeps_runners_up, rows = True, problem.validation

    def pick_beside(trial):
        in_use = InUse(rows.places, Predictions(findings.predictors[trial].predict(rows.rows)))
        return choose(problem, findings, spec, in_use).pick.trial

    first, second, much_worse = findings.history.trials
    assert [pick_beside(first), pick_beside(second)] == [first, second]
    assert pick_beside(much_worse) is not much_worse

"""The alternatives to the pick: models that could be served, from the unconstrained one to the fairest within reach.

The best score under a multiplier is the plain one plus a multiple of a correction. So one more fit, aimed at no gap,
gives all the rest as blends, which cost no fit.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fairautoml_api.spec import SearchSpec

from ..fairness.constraint import Constraint, Margin
from ..learners import LEARNERS
from ..learners.base import as_booster
from ..learners.evaluation import Evaluation, evaluate
from ..learners.folds import Folds
from ..mitigation import abilities_of
from ..problem import Problem
from ..samples import Predictions
from ..serving.predictors import Blend, Predictor, blendable
from .executor import Evaluator
from .history import Proposal, Trial
from .loop import Findings
from .planning.held_out import LARGE_TABLE_ROWS

_SHOWN = 13
_SHARE_OF_A_LARGE_TABLE = 0.1


@dataclass(frozen=True, eq=False)
class Alternative:
    trial: Trial
    """That made it, or a blend's fairer part."""
    predictor: Predictor
    predictions: Predictions
    """On the held-out rows, as is the next."""
    evaluation: Evaluation
    gap: float
    """The largest share of a limit that it uses."""


class Frontier:
    def __init__(self, problem: Problem, findings: Findings, spec: SearchSpec) -> None:
        self._problem, self._findings, self._spec, self.folds = problem, findings, spec, Folds.of(problem)
        self._scores: dict[Trial, np.ndarray] = {}

    def of(self, trial: Trial | None, predictor: Predictor | None = None) -> Alternative | None:
        """A trial's own model, if it is at hand."""
        if not trial or not (predictor := predictor or self._findings.predictors.get(trial)):
            return None
        classes = self._problem.target.classes
        if not self.folds.speak_for(predictor):  # an earlier release's checkpoint
            assert trial.evaluation
            return Alternative(trial, predictor, Predictions(np.empty(0)), trial.evaluation, np.inf)
        if self._spec.mitigation != "Auto" and trial.mitigated and not abilities_of(self._spec.mitigation).solve:
            return self._measured(trial, predictor, self.folds.predictions_of(predictor))
        self._scores[trial] = self.folds.ask(predictor, lambda member, rows: blendable(member, rows, classes))
        return self._measured(trial, predictor, self._predictions(self._scores[trial]))

    def ends(self, plain: Alternative | None, thorough: bool) -> tuple[Alternative | None, Alternative | None]:
        """Fits the unconstrained model if the search has none, and the fairest. It takes the quickest configuration,
        unless it is to be `thorough`."""
        problem, spec, history = self._problem, self._spec, self._findings.history
        best = history.nearest()
        solves = abilities_of(spec.first_mitigation).solve and spec.strategy != "Never" and spec.start == "Auto"
        if not (best and solves and all(each.margins for each in problem.constraints)):
            return plain, None
        own, rows = best.proposal, best.proposal.rows or len(problem.train)
        rows = rows if thorough else min(rows, max(round(_SHARE_OF_A_LARGE_TABLE * rows), LARGE_TABLE_ROWS // 4))
        is_sampled = len(problem.train) > LARGE_TABLE_ROWS and rows < len(problem.train)
        booster = as_booster(LEARNERS[own.learner]())
        config = booster.known_good[0] if booster and (not thorough or "n_estimators" in own.config) else own.config
        start = Proposal(own.learner, config, rows=rows if is_sampled else None)
        fairest = replace(start, mitigated=True, mitigation=spec.first_mitigation, multipliers=best.multipliers)
        fairest = replace(fairest, kept=tuple(sorted({place for trial in history.trials for place in trial.kept})))
        at_no_gap = replace(problem, constraints=list(map(_at_no_gap, problem.constraints)))
        return plain or self._fit(problem, start), self._fit(at_no_gap, fairest)

    def between(self, anchors: list[Alternative], steps: int) -> list[Alternative]:
        """The anchors, of which the first is the unconstrained one, and blends of each with the next."""
        first, *others = anchors
        path = [first, *sorted(others, key=lambda each: -each.gap)]
        blends = (
            self._blend(one, other, share)
            for one, other in pairwise(each for each in path if each.trial in self._scores)
            for share in np.arange(1, steps) / steps
        )
        return [*path, *(each for each in blends if each.evaluation.useful)]

    def _fit(self, problem: Problem, proposal: Proposal) -> Alternative | None:
        result = Evaluator(problem, [proposal.learner], None, self._spec.seed).result_or_failure(proposal)
        found = self.of(Trial(proposal, 0, 0, result.evaluation, kept=result.kept), result.predictor)
        return found if found and found.evaluation.useful else None

    def _blend(self, one: Alternative, other: Alternative, share: float) -> Alternative:
        pairs = zip(self.folds.members_of(one.predictor), self.folds.members_of(other.predictor), strict=True)
        predictor = self.folds.averaged([Blend(*pair, float(share), self._problem.target.classes) for pair in pairs])
        scores = (1 - share) * self._scores[one.trial] + share * self._scores[other.trial]
        # It holds exactly only the directions that both its parts hold.
        trial = replace(other.trial, kept=tuple(set(one.trial.kept) & set(other.trial.kept)))
        return self._measured(trial, predictor, self._predictions(scores))

    def _predictions(self, scores: np.ndarray) -> Predictions:
        if self._problem.rule or not (classes := self._problem.target.classes):
            return self._problem.predictions(self.folds.held_out, scores)
        return Predictions(scores.argmax(axis=1) if classes > 2 else (scores > 0).astype(np.int64))

    def _measured(self, trial: Trial, predictor: Predictor, predictions: Predictions) -> Alternative:
        evaluation = evaluate(self._problem, self.folds.held_out, predictions)
        values = zip(self._problem.constraints, evaluation.fairness.values, strict=True)
        return Alternative(trial, predictor, predictions, evaluation, 1 + max(c.limit.excess(v) for c, v in values))


def evenly_spread(found: list[Alternative], needed: list[Alternative]) -> list[Alternative]:
    """Adds to those that are needed the one furthest from any, by its gap, until there are enough."""
    shown = list(dict.fromkeys([*needed, min(found, key=lambda each: each.gap)]))
    while len(shown) < _SHOWN and (others := [each for each in found if each not in shown]):
        shown.append(max(others, key=lambda each: min(abs(each.gap - own.gap) for own in shown)))
    return sorted(shown, key=lambda each: -each.gap)


def _at_no_gap(constraint: Constraint) -> Constraint:
    """Within one standard error, which is as near as the held-out rows can tell."""
    bounds = ((np.minimum(own.target, own.errors), own.errors) for own in constraint.margins or ())
    return replace(constraint, margins=[Margin(bound, bound, errors) for bound, errors in bounds])

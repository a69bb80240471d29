"""A trial as JSON: the one form that the card, trials.json and a checkpoint each store some of."""

from dataclasses import astuple, replace
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict

from fairautoml_api.status import StatusModel

from ..fairness.constraint import Assessment
from ..learners.base import Config
from ..learners.evaluation import Evaluation
from ..problem import Problem
from .history import History, Proposal, Trial
from .proposer import RECALLED


class TrialPoint(StatusModel):
    """On the held-out rows of the search, not the audit's."""

    learner: str
    mitigation: str | None = None
    ended_at: float
    seconds: float
    activity: Literal["search", "effective_mitigation", "wasted_mitigation"] = "search"
    loss: float | None = None
    values: list[float] = []
    """One for each of the search's limits."""
    useful: bool = False
    fair: bool = False
    picked: bool = False


class _Score(StatusModel):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")
    loss: float
    useful: bool
    values: tuple[float, ...]
    over_aim: float
    over_limit: float


class TrialRecord(TrialPoint):
    config: Config
    rounds: int | None
    sample_rows: int | None
    mitigated: bool
    state: Literal["Done", "Failed", "Stopped"] = "Done"
    failure: str | None
    source: int | None
    from_searcher: bool
    training_aims: list[float]
    fit_seconds: float
    score: _Score | None
    multipliers: list[list[list[float]]] | None
    kept: tuple[int, ...] = ()
    has_model: bool = False
    """In a checkpoint."""

    def restored(self, earlier: list[Trial], problem: Problem) -> Trial:
        bounds = zip(problem.constraints, self.training_aims, strict=False)
        proposal = Proposal(
            self.learner,
            self.config,
            self.mitigated,
            source=None if self.source is None else earlier[self.source],
            ticket=RECALLED if self.from_searcher else "",
            training_bounds=tuple(replace(constraint.limit, bound=bound) for constraint, bound in bounds),
            mitigation=self.mitigation,
            rows=self.sample_rows,
        )
        own = self.score
        evaluation = (
            Evaluation(own.loss, own.useful, Assessment(own.values, own.over_aim, own.over_limit)) if own else None
        )
        multipliers = None if self.multipliers is None else list(map(np.array, self.multipliers))
        details = self.failure, self.fit_seconds, self.rounds, multipliers, self.kept
        return Trial(proposal, self.seconds, self.ended_at, evaluation, *details)


def records_of(history: History) -> list[TrialRecord]:
    places, pick, effective = {t: n for n, t in enumerate(history.trials)}, history.pick(), history.effective()

    def record(trial: Trial) -> TrialRecord:
        proposal, own, score = trial.proposal, trial.evaluation, None
        if own:
            values, violation, over_limit = astuple(own.fairness)
            score = _Score(loss=own.loss, useful=own.useful, values=values, over_aim=violation, over_limit=over_limit)
        activity: Any = "effective_mitigation" if trial in effective else "wasted_mitigation"
        return TrialRecord(
            **{name: getattr(proposal, name) for name in ("learner", "config", "mitigated", "mitigation")},
            **{
                name: getattr(trial, name)
                for name in ("ended_at", "fit_seconds", "rounds", "failure", "useful", "fair", "kept")
            },
            seconds=trial.cost,
            activity=activity if trial.mitigated else "search",
            loss=own and own.loss,
            values=list(score.values) if score else [],
            picked=trial is pick,
            sample_rows=proposal.rows,
            state="Done" if own else "Failed" if trial.failure else "Stopped",
            source=proposal.source and places[proposal.source],
            from_searcher=bool(proposal.ticket),
            training_aims=[each.bound for each in proposal.training_bounds],
            score=score,
            multipliers=trial.multipliers and [each.tolist() for each in trial.multipliers],
        )

    return list(map(record, history.trials))

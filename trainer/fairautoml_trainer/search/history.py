"""The paper's H: every trial so far, and what follows from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from fairautoml_api.status import Spend, Trials

from ..fairness.limits import Limit
from ..learners import evaluation as scores
from ..learners.base import Config
from ..learners.evaluation import Evaluation
from ..mitigation.lagrangian.dual_ascent import Multipliers


@dataclass(frozen=True, eq=False)
class Proposal:
    """The paper's c and m."""

    learner: str
    config: Config
    mitigated: bool = False
    source: "Trial | None" = None
    """The plain trial of the same configuration, for a mitigation that follows one."""
    ticket: str = ""
    """What the searcher knows it by."""
    training_bounds: tuple[Limit, ...] = ()
    """What the mitigation should train towards, where that is not each constraint's own target bound."""
    mitigation: str | None = None
    """The method's name. Strategies say whether to mitigate, and `MethodChoice` fills this in."""
    multipliers: Multipliers | None = None
    """Where Lagrangian starts from."""
    rows: int | None = None
    """How many of the training rows to fit, if not all."""
    kept: tuple[int, ...] = ()
    """The features that a mitigation is to hold to their plain direction from the start."""


@dataclass(frozen=True, eq=False)
class Trial:
    proposal: Proposal
    cost: float
    ended_at: float
    evaluation: Evaluation | None = None
    failure: str | None = None
    """Why there is no score, unless the trial was stopped at the end of the budget."""
    fit_seconds: float = 0.0
    rounds: int | None = None
    """Where the held-out rows stopped a booster."""
    multipliers: Multipliers | None = None
    kept: tuple[int, ...] = ()
    """The features that it was held to their plain direction in, as it or an earlier trial had turned them round."""

    @property
    def mitigated(self) -> bool:
        return self.proposal.mitigated

    @property
    def loss(self) -> float:
        return self.evaluation.loss if self.evaluation else math.inf

    @property
    def useful(self) -> bool:
        return self.evaluation is not None and self.evaluation.useful

    @property
    def violation(self) -> float:
        return self.evaluation.fairness.violation if self.evaluation else math.inf

    @property
    def fair(self) -> bool:
        return self.evaluation is not None and self.evaluation.fair

    @property
    def fair_loss(self) -> float:
        return self.loss if self.fair else math.inf


@dataclass
class History:
    constant_loss: float
    trials: list[Trial] = field(default_factory=list)
    running: list[Proposal] = field(default_factory=list)
    went_stale: bool = False
    """Whether the search stopped before its budget, as no further trial was worth its cost."""

    def of(self, mitigated: bool) -> list[Trial]:
        return [trial for trial in self.trials if trial.mitigated == mitigated]

    @property
    def fair_loss(self) -> float:
        return min((trial.fair_loss for trial in self.trials), default=math.inf)

    def shortlist(self) -> list[Trial]:
        """Where directions bar the way to the aim, a trial gets near it by adding noise, which averaging its folds
        takes out again. So of such trials a near miss does not count."""
        return scores.shortlist(trial for trial in self.trials if trial.fair or not trial.kept)

    def pick(self) -> Trial | None:
        return scores.pick(self.shortlist())

    def nearest(self) -> Trial | None:
        """The pick, or without one the useful trial that is least beyond its target bounds."""
        return self.pick() or min((t for t in self.trials if t.useful), key=lambda trial: trial.violation, default=None)

    def best_plain(self) -> Trial | None:
        return min((trial for trial in self.of(False) if trial.evaluation), key=lambda trial: trial.loss, default=None)

    def counts(self, since: int = 0) -> Trials:
        mitigated = sum(trial.mitigated for trial in self.trials[since:])
        return Trials(search=len(self.trials) - since - mitigated, mitigation=mitigated)

    def effective(self) -> set[Trial | None]:
        return {*record_setters(self.trials), self.pick()}

    def spend(self, since: int = 0, only_settled: bool = False) -> Spend:
        """Of the trials from that place on. `only_settled` leaves out mitigations that are effective only if they are
        picked in the end, so that no figure ever falls."""
        effective, trials = self.effective(), self.trials[since:]
        unsettled = set(self.shortlist()) - set(record_setters(self.trials)) if only_settled else set()
        mitigations = [trial for trial in trials if trial.mitigated and trial not in unsettled]
        return Spend(
            search_seconds=_seconds(trial for trial in trials if not trial.mitigated),
            effective_mitigation_seconds=_seconds(trial for trial in mitigations if trial in effective),
            wasted_mitigation_seconds=_seconds(trial for trial in mitigations if trial not in effective),
        )


def record_setters(trials: list[Trial]) -> list[Trial]:
    """The trials that had the best fair loss when they ended."""
    records: list[Trial] = []
    for trial in trials:
        if trial.fair_loss < (records[-1].fair_loss if records else math.inf):
            records.append(trial)
    return records


def _seconds(trials: Iterable[Trial]) -> float:
    return round(sum(trial.cost for trial in trials), 3)

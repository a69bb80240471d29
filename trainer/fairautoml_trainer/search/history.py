"""The paper's H: every trial so far, and what follows from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from fairautoml_api.status import Spend, Trials

from ..fairness.constraint import Assessment
from ..fairness.limits import Limit
from ..learners.base import Config

# Of what the most accurate trial within the limits gains over a constant model, the share that the margin may cost.
_MOST_GAIN_FOR_MARGIN = 0.1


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
    training_aims: tuple[Limit, ...] = ()
    """What the mitigation should aim at, where that is not each constraint's own aim."""


@dataclass(frozen=True)
class Score:
    """How a model did on the validation rows."""

    loss: float
    useful: bool
    fairness: Assessment


@dataclass(frozen=True, eq=False)
class Trial:
    proposal: Proposal
    cost: float
    ended_at: float
    score: Score | None = None
    failure: str | None = None
    """Why there is no score, unless the trial was stopped at the end of the budget."""
    fit_seconds: float = 0.0

    @property
    def mitigated(self) -> bool:
        return self.proposal.mitigated

    @property
    def loss(self) -> float:
        return self.score.loss if self.score else math.inf

    @property
    def useful(self) -> bool:
        return self.score is not None and self.score.useful

    @property
    def over_aim(self) -> float:
        return self.score.fairness.over_aim if self.score else math.inf

    @property
    def fair(self) -> bool:
        """Unlike in the paper, a model that is no better than a constant does not count."""
        return self.useful and self.over_aim <= 0

    @property
    def fair_loss(self) -> float:
        return self.loss if self.fair else math.inf


@dataclass
class History:
    constant_loss: float
    trials: list[Trial] = field(default_factory=list)
    running: list[Proposal] = field(default_factory=list)

    def of(self, mitigated: bool) -> list[Trial]:
        return [trial for trial in self.trials if trial.mitigated == mitigated]

    @property
    def fair_loss(self) -> float:
        return min((trial.fair_loss for trial in self.trials), default=math.inf)

    def shortlist(self) -> list[Trial]:
        """Useful trials within the limits: the most accurate, then each next one that is nearer the aim."""
        within = (t for t in self.trials if t.score and t.useful and t.score.fairness.over_limit <= 0)
        listed: list[Trial] = []
        for trial in sorted(within, key=lambda trial: trial.loss):
            if not listed or max(trial.over_aim, 0) < listed[-1].over_aim:
                listed.append(trial)
        return listed

    def pick(self) -> Trial | None:
        """The best trial within the aim, or the nearest to it; but not a feeble one that meets it by luck."""
        if not (listed := self.shortlist()):
            return None
        worst_loss = listed[0].loss + _MOST_GAIN_FOR_MARGIN * max(self.constant_loss - listed[0].loss, 0)
        return [trial for trial in listed if trial.loss <= worst_loss][-1]

    def best_plain(self) -> Trial | None:
        return min((trial for trial in self.of(False) if trial.score), key=lambda trial: trial.loss, default=None)

    def counts(self) -> Trials:
        return Trials(search=len(self.of(False)), mitigation=len(self.of(True)))

    def spend(self) -> Spend:
        effective = {*record_setters(self.trials), self.pick()}
        return Spend(
            search_seconds=_seconds(self.of(False)),
            effective_mitigation_seconds=_seconds(trial for trial in self.of(True) if trial in effective),
            wasted_mitigation_seconds=_seconds(trial for trial in self.of(True) if trial not in effective),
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

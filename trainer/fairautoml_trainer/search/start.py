"""Where each learner's search sets out from: known good values, the last winner's, or an earlier attempt's best."""

from contextlib import suppress
from dataclasses import dataclass, field

from fairautoml_api.spec import SearchSpec

from ..learners import LEARNERS
from ..learners.base import Config, Learner, Space, as_booster
from ..problem import Problem
from .history import Proposal, Trial
from .proposer import MITIGATE
from .strategies import STRATEGIES


@dataclass(frozen=True)
class Start:
    last_winner: Proposal | None = None
    """What the latest version was made from, on other data."""
    earlier: list[Trial] = field(default_factory=list)
    """The trials of the interrupted search that this one goes on with."""

    def known_good(self, problem: Problem, spec: SearchSpec) -> list[Proposal]:
        boosters = {name: booster for name in spec.learners if (booster := as_booster(LEARNERS[name]()))}
        cheapest_first = sorted(boosters, key=lambda name: boosters[name].relative_cost)
        usual = [Proposal(name, config) for name in cheapest_first for config in boosters[name].known_good]
        if not self.last_winner or (name := self.last_winner.learner) not in spec.learners:
            return usual
        _, config = self._fresh_point(name, problem, spec)
        return [Proposal(name, config), *(each for each in usual if (each.learner, each.config) != (name, config))]

    def point(self, name: str, problem: Problem, spec: SearchSpec) -> tuple[Space, Config]:
        """The learner's space, and the first configuration for its searcher."""
        space, config = self._fresh_point(name, problem, spec)
        hears_of_fairness = STRATEGIES[spec.strategy].minds_fairness
        own = (t for t in self.earlier if t.evaluation and t.proposal.ticket and t.proposal.learner == name)
        if best := min(own, key=lambda t: (max(t.violation, 0) if hears_of_fairness else 0, t.loss), default=None):
            config |= _valid(space, best.proposal.config)
        return space, config | ({MITIGATE: best.mitigated} if best and spec.strategy == "AsHyperparameter" else {})

    def _fresh_point(self, name: str, problem: Problem, spec: SearchSpec) -> tuple[Space, Config]:
        learner: Learner = LEARNERS[name]()
        if spec.start == "Auto" and (booster := as_booster(learner)):
            space, good = booster.quick_space(), booster.known_good[0]
        else:
            space, good = learner.space(problem), learner.good_start(problem) if spec.start == "Auto" else {}
        config = {key: entry["init_value"] for key, entry in space.items() if "init_value" in entry}
        config |= _within(space, good)
        if spec.start == "Auto" and self.last_winner and self.last_winner.learner == name:
            config |= _valid(space, self.last_winner.config)
        return space, config


def _within(space: Space, config: Config) -> Config:
    """FLAML's spaces shrink with the table, so a usual value can lie above one."""
    domains = {name: space[name]["domain"] for name in config}
    return {name: value if domains[name].is_valid(value) else domains[name].upper - 1 for name, value in config.items()}


def _valid(space: Space, stored: Config) -> Config:
    """A stored configuration may come from another release, or from a larger table."""
    valid = {}
    for name, value in stored.items():
        with suppress(KeyError, TypeError):
            if space[name]["domain"].is_valid(value):
                valid[name] = value
    return valid

"""What a job comes to."""

from dataclasses import dataclass, field
from typing import Any

from fairautoml_api.errors import JobError
from fairautoml_api.spec.registry import CHAMPION
from fairautoml_api.status import Incumbent, Outcome

from ..search.history import History
from ..serving.model import FairModel
from .card import words
from .card.schema import Card, IncumbentReport
from .evidence import Evidence

CHAMPION_STANDINGS: dict[bool | None, Any] = {True: "Passes", False: "Fails", None: "NotComparable"}


@dataclass(frozen=True)
class Result:
    evidence: Evidence
    card: Card
    model: FairModel | None = None
    """The audited model, whether or not it passed the gate. A result from the registry may come without it."""
    history: History | None = None
    """Only if the search ran in this process."""
    incumbents: list[IncumbentReport] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome)
    """What the registry made of it."""


class FailedSearch(JobError):
    """No trial ended, or all failed. That says nothing of the data, but a card can show where the time went."""

    card: Card


class TooFewSinceTheShift(JobError):
    """A verdict on the whole table would be about people who no longer apply."""

    def __init__(self, refusal: JobError, rows: int, incumbents: list[IncumbentReport]) -> None:
        cause = (
            f"The population has shifted, and the {rows:,} rows since then are not enough; retrain when there are more."
        )
        failing = [words.failing(each) for each in incumbents if each.passes is False]
        super().__init__(refusal.reason, " ".join([cause, *failing, refusal.message]))
        self._incumbents = incumbents

    @property
    def outcome(self) -> Outcome:
        outcome = super().outcome
        outcome.holders = [Incumbent.model_validate(each.model_dump()) for each in self._incumbents] or None
        if champion := next((each for each in self._incumbents if each.alias == CHAMPION), None):
            outcome.champion = CHAMPION_STANDINGS[champion.passes]
        return outcome

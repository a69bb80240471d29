"""What a job comes to."""

from dataclasses import dataclass, field

from fairautoml_api.errors import JobError
from fairautoml_api.status import Outcome

from ..search.history import History
from ..serving.model import FairModel
from .card.schema import Card, IncumbentReport
from .evidence import Evidence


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

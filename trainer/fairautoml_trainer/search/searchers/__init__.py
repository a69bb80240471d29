"""What proposes configurations. To add one, write an `HPSearcher` in a file of its name, and list it in the spec."""

from dataclasses import dataclass
from typing import Protocol

from fairautoml_api.spec import search

from ...extensions import Catalogue
from ...learners.base import Config, Space


@dataclass(frozen=True)
class Feedback:
    loss: float
    """Infinite for a trial that failed."""
    cost: float
    violation: float = 0.0
    """Above 0 for an unfair trial, where the strategy asks the searcher to mind fairness."""


class HPSearcher(Protocol):
    def __init__(self, space: Space, start: Config, seed: int) -> None: ...

    def suggest(self, ticket: str) -> Config | None:
        """A configuration, or None if there is none just now. Earlier ones may still be running."""

    def update(self, ticket: str, feedback: Feedback) -> None: ...


SEARCHERS = Catalogue("searchers", __name__, search.SEARCHERS[1:], shared_file="flaml")

"""Where results are kept. This class keeps nothing; `MlflowRegistry` does."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from fairautoml_api.errors import invalid_spec
from fairautoml_api.spec import JobSpec

from ..audit.card.schema import IncumbentReport
from ..audit.incumbents import StoredModel
from ..audit.outside_model import OutsideModel
from ..audit.result import Result
from ..data.layout import DataObject
from ..data.sets import DataFacts, Sets
from ..search.history import History, Proposal
from ..search.loop import Findings


class Registry:
    def pinned_result(self) -> Result | None:
        """Returns the result that these settings keep whatever the data, as a job's in a cluster do."""
        return None

    def last_loss(self) -> str | None:
        return None

    def incumbents(self, facts: DataFacts) -> Iterable[StoredModel]:
        return ()

    def note_incumbents(self, reports: list[IncumbentReport]) -> list[IncumbentReport]:
        """Shows on their versions how they were judged, and returns them with their aliases."""
        return reports

    def outside_model(self, uri: str, spec: JobSpec) -> AbstractContextManager[OutsideModel]:
        """Opens any model, which runs its code."""
        raise invalid_spec("fit runs no other model; put its answers in a column, in place of incumbent.modelUri.")

    def earlier_result(self, facts: DataFacts, with_model: bool) -> Result | None:
        """Returns the result of a finished search with these settings, on this table."""
        return None

    def new_run(self, facts: DataFacts, parts: list[DataObject]) -> AbstractContextManager[None]:
        """Opens the record of one attempt at a search, which the next four methods use."""
        return nullcontext()

    def starting_point(self, sets: Sets) -> tuple[Findings, Proposal | None]:
        """Returns what interrupted attempts found, and the latest version's configuration."""
        return Findings(History(sets.problem.constant_loss)), None

    def checkpoint(self, findings: Findings) -> None:
        """Takes note of the search so far."""

    def keep_trials(self, findings: Findings) -> None:
        """Stores the finished search, before its model meets the audit rows."""

    def keep_result(self, result: Result) -> Result:
        return result

    def register(self, result: Result) -> Result:
        """Adds a version if the gate allows, moves the alias on news, and returns the result with its outcome."""
        return result

"""What is kept of a table once it is split: the search's problem, the audit rows, and facts about both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairautoml_api.status import EvidenceKind, StatusModel

from ..fairness.power import Power
from ..learners.finishing import calibrated_and_cut, reasons_of
from ..problem import Problem
from ..serving.groups import GroupReader
from ..serving.model import FairModel
from ..serving.predictors import Predictor
from .dataset import Dataset
from .encoding import AuditSet
from .seen import SeenRows


class DataFacts(StatusModel):
    fingerprint: str
    split_scheme: str
    train_rows: int
    validation_rows: int
    audit_rows: int
    blank_targets: int
    """Rows without an outcome. In format 1 they were left out; since then they count in selection rates."""
    duplicate_share: float
    copies: int = 0
    """Rows that were left out as copies of others."""
    past_rows: int = 0
    """Rows from before a shift of the population, on which no limit is measured."""
    audit_sketch: str = ""
    """A hash that is alike for audits of mostly the same rows."""

    @classmethod
    def of(cls, dataset: Dataset, sizes: Sequence[int] = ()) -> "DataFacts":
        split = dataset.split
        return cls(
            **dict(zip(("train_rows", "validation_rows", "audit_rows"), sizes or map(len, split.sets), strict=True)),
            fingerprint=dataset.fingerprint,
            split_scheme=split.scheme,
            blank_targets=int((~dataset.rows.has_outcome).sum()),
            duplicate_share=split.duplicate_share,
            copies=dataset.copies,
            past_rows=len(split.past),
            audit_sketch=split.audit_sketch,
        )

    @property
    def row_counts(self) -> str:
        sizes = {"training": self.train_rows, "validation": self.validation_rows, "audit": self.audit_rows}
        sizes["from before a shift"] = self.past_rows
        return (
            f"{', '.join(f'{count:,} {name}' for name, count in sizes.items() if count)}; {self.duplicate_share:.1%}"
            f" alike; {self.copies:,} copies left out; {self.blank_targets:,} with a blank target"
        )


@dataclass(frozen=True)
class Sets:
    problem: Problem
    audit_set: AuditSet
    facts: DataFacts
    power: list[Power]
    evidence: EvidenceKind
    group_reader: GroupReader
    seen: SeenRows

    def model(self, predictor: Predictor) -> FairModel:
        """Makes a predictor into a model that takes raw rows."""
        reader = self.group_reader if predictor.depends_on_groups(self.problem.validation.rows) else None
        labels, seen = self.problem.target.labels, self.seen.to_bytes()
        model = FairModel(self.audit_set.features, predictor, labels, reader, seen_rows=seen)
        model = calibrated_and_cut(model, self.problem)
        return replace(model, reasons=reasons_of(model, self.problem))

"""`spec.decision`: where the score is cut."""

from typing import Annotated

from pydantic import Field

from ..base import Rule, SpecModel
from .fairness import Fraction


class CostsSpec(SpecModel):
    false_positive: Annotated[float, Field(gt=0)]
    """What it costs to give positiveLabel wrongly."""
    false_negative: Annotated[float, Field(gt=0)]
    """What it costs to miss positiveLabel, in the same unit."""


class DecisionSpec(SpecModel):
    favorable_rate: Fraction | None = None
    """The share of applicants who get data.favorableLabel. The model holds the cut-off that gives this share on rows
    like the table's."""
    threshold: Fraction | None = None
    """The model gives positiveLabel where its calibrated probability is over this."""
    costs: CostsSpec | None = None
    """Sets the threshold that costs least: falsePositive over the sum of the two."""
    range: Annotated[list[Fraction], Field(min_length=2, max_length=2)] | None = None
    """Two favourable rates, such as [0.7, 0.9]. The constraints must also hold at every rate between them."""

    rules = (
        Rule(
            "",
            "set exactly one of favorableRate, threshold and costs",
            "[has(self.favorableRate), has(self.threshold), has(self.costs)].exists_one(given, given)",
            lambda d: [d.favorable_rate, d.threshold, d.costs].count(None) == 2,
        ),
        Rule(
            "range",
            "must give the lower rate first",
            "!has(self.range) || size(self.range) != 2 || self.range[0] < self.range[1]",
            lambda d: not d.range or d.range[0] < d.range[1],
        ),
    )

    @property
    def has_rate(self) -> bool:
        return bool(self.favorable_rate or self.range)

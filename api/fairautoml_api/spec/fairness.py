"""`spec.fairness`: who is compared, by which metric, and how far apart they may be."""

import re
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from ..base import BuiltInOrExtension, IntOrString, Rule, SpecModel, Text, is_extension

RATE_METRICS = ("DemographicParity", "EqualizedOdds", "EqualOpportunity", "FalsePositiveRateParity")
METRICS = (*RATE_METRICS, "BoundedGroupLoss")
Fraction = Annotated[float, Field(gt=0, lt=1)]


class ConstraintSpec(SpecModel):
    name: Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")] | None = None
    """The name in status, tags and metric labels. By default it is made from the metric and the attributes."""
    attributes: Annotated[list[Text], Field(min_length=1, max_length=8)]
    """The columns whose values form the groups. Several mean their intersections."""
    metric: Annotated[str, BuiltInOrExtension(METRICS)]
    """DemographicParity compares selection rates, EqualOpportunity true positive rates, FalsePositiveRateParity
    false positive rates, and EqualizedOdds both of those. BoundedGroupLoss caps each group's loss. A name with a dot
    is an extension's."""
    max_difference: Fraction | None = None
    """The largest gap allowed between any two groups."""
    min_ratio: Fraction | None = None
    """The least that the lowest group's rate may be, as a share of the highest; 0.8 is the four-fifths rule."""
    max_loss: Annotated[float, Field(gt=0)] | None = None
    """The highest loss allowed in any group: its error rate, or for regression its MSE or MAE, as in search.loss."""
    unconstrained_groups: Annotated[list[IntOrString], Field(max_length=256)] = []
    """Groups that are reported but not held to the limit: a value such as "Other", an attribute's value such as
    "race=2", or an intersection such as "Female & Other"."""
    reference_group: IntOrString | None = None
    """Compares each group with this one, such as "White" or "Male & White", and no two others with each other. The
    limit holds both ways round."""

    rules = (
        Rule(
            "",
            "set exactly one of maxDifference, minRatio and maxLoss",
            "[has(self.maxDifference), has(self.minRatio), has(self.maxLoss)].exists_one(given, given)",
            lambda c: [c.max_difference, c.min_ratio, c.max_loss].count(None) == 2,
        ),
        Rule(
            "metric",
            "BoundedGroupLoss takes maxLoss; the other metrics take maxDifference or minRatio",
            "self.metric.contains('.') || (self.metric == 'BoundedGroupLoss') == has(self.maxLoss)",
            lambda c: is_extension(c.metric) or (c.metric == "BoundedGroupLoss") == (c.max_loss is not None),
        ),
        Rule(
            "referenceGroup",
            "maxLoss compares no groups",
            "!has(self.referenceGroup) || !has(self.maxLoss)",
            lambda c: c.reference_group is None or c.max_loss is None,
        ),
        Rule(
            "attributes",
            "must not name a column twice",
            "self.attributes.all(a, self.attributes.exists_one(b, a == b))",
            lambda c: len(set(c.attributes)) == len(c.attributes),
        ),
    )


class MergeSpec(SpecModel):
    name: Text
    """The name of the merged group."""
    values: Annotated[list[IntOrString], Field(min_length=1, max_length=256)]
    """The attribute's values that belong to it."""


class GroupingSpec(SpecModel):
    attribute: Text
    """The column, as a constraint or reportedAttributes names it."""
    bins: Annotated[list[float], Field(min_length=1, max_length=64)] | None = None
    """Rising cut points for a numeric attribute: [25, 60] gives "under 25", "25 to under 60" and "60 and over"."""
    merge: Annotated[list[MergeSpec], Field(min_length=1, max_length=64)] | None = None
    """Values that count as one group."""
    rest: Text | None = None
    """The name of one group for all values that merge does not list. Without it, each stays a group of its own."""

    rules = (
        Rule(
            "",
            "set exactly one of bins and merge",
            "has(self.bins) != has(self.merge)",
            lambda grouping: (grouping.bins is None) != (grouping.merge is None),
        ),
        Rule(
            "bins",
            "must rise",
            "!has(self.bins) || self.bins.isSorted() && self.bins.all(a, self.bins.exists_one(b, a == b))",
            lambda grouping: all(low < high for low, high in pairwise(grouping.bins or [])),
        ),
        Rule(
            "rest",
            "needs merge",
            "!has(self.rest) || has(self.merge)",
            lambda grouping: grouping.rest is None or grouping.merge,
        ),
    )


class FairnessSpec(SpecModel):
    constraints: Annotated[list[ConstraintSpec], Field(min_length=1, max_length=16)]
    """The limits that the model must meet, all at once."""
    objective: Literal["MostAccurate", "Fairest"] = "MostAccurate"
    """Which model within the limits is taken: the most accurate, or the fairest within maxLossIncrease."""
    max_loss_increase: Annotated[float, Field(ge=0, le=1)] | None = None
    """How much more loss still counts as comparable, as a share: 0.02 is 2% more. Under MostAccurate it changes no
    choice, and the card names the fairest alternative within it."""
    loss_measured_from: Literal["Unconstrained", "Incumbent"] = "Unconstrained"
    """Whose loss that is a share of: the best plain model's, or that of spec.incumbent."""
    reported_attributes: Annotated[list[Text], Field(max_length=16)] = []
    """Further columns whose groups the model card reports, under no limit. No attribute is a feature."""
    groups: Annotated[list[GroupingSpec], Field(max_length=16)] = []
    """Bins or merged groups for attributes whose raw values should not be the groups."""
    minimum_verdict: Literal["Passed", "Confirmed", "Inconclusive"] = "Passed"
    """The weakest verdict that is registered. Confirmed means that the whole 95% interval is within the limit,
    Passed that the measured value is, and Inconclusive that only part of the interval is. For Confirmed the search aims
    further inside the limit."""
    evidence: Literal["Auto", "Holdout"] = "Auto"
    """What the verdict rests on. Holdout is the audit rows alone. Where those cannot measure the limits well, Auto adds
    the other rows, each decided by a model that was not fitted to it."""
    population: Literal["Auto", "Whole"] = "Auto"
    """Whom the limits are to hold for. Where a retraining finds that the population has shifted, Auto takes the rows
    since the shift. Whole takes the whole table, as suits one with seasons."""
    margin: Literal["Auto", "None"] = "Auto"
    """Auto aims inside the limit, so that the true gap is within it with 95% confidence, and cross-validates on
    small tables. None aims at the limit, on the validation rows."""
    attributes_at_prediction: Literal["Forbid", "Allow"] = "Forbid"
    """Whether a mitigation may read the attributes when the model predicts. They are never ordinary features."""
    allow_many_blanks: bool = False
    """Acknowledges that over 20% of the rows have a blank attribute, so that no constraint covers them."""

    rules = (
        Rule(
            "maxLossIncrease",
            "objective Fairest and lossMeasuredFrom Incumbent need it",
            "has(self.maxLossIncrease) || self.?objective.orValue('') != 'Fairest'"
            " && self.?lossMeasuredFrom.orValue('') != 'Incumbent'",
            lambda f: (
                f.max_loss_increase is not None or (f.objective != "Fairest" and f.loss_measured_from != "Incumbent")
            ),
        ),
        Rule(
            "constraints",
            "names must differ",
            "self.constraints.all(a, !has(a.name) || self.constraints.exists_one(b, has(b.name) && a.name == b.name))",
            lambda f: all(sum(a.name == b.name for b in f.constraints) == 1 for a in f.constraints if a.name),
        ),
        Rule(
            "groups",
            "each entry must be the only one for its attribute, and a constraint or reportedAttributes must name it",
            "!has(self.groups) || self.groups.all(g, self.groups.exists_one(h, g.attribute == h.attribute)"
            " && (self.constraints.exists(c, g.attribute in c.attributes)"
            " || has(self.reportedAttributes) && g.attribute in self.reportedAttributes))",
            lambda f: len({g.attribute for g in f.groups} & set(f.attributes)) == len(f.groups),
        ),
    )

    @property
    def aims_at_confirmed(self) -> bool:
        return self.minimum_verdict == "Confirmed" and self.margin == "Auto"

    @property
    def attributes(self) -> list[str]:
        constrained = (name for constraint in self.constraints for name in constraint.attributes)
        return list(dict.fromkeys([*constrained, *self.reported_attributes]))

    @property
    def unbinned_attributes(self) -> list[str]:
        """Those whose values are the names of groups."""
        return [name for name in self.attributes if not any(g.attribute == name and g.bins for g in self.groups)]

    def constraint_names(self) -> list[str]:
        """Each constraint's own name, or one made for it that no other has."""
        taken = {constraint.name for constraint in self.constraints}
        names = []
        for constraint in self.constraints:
            name = constraint.name
            if name is None:
                words = " ".join([re.sub(r"(?<=[a-z])(?=[A-Z])", " ", constraint.metric), *constraint.attributes])
                stem = re.sub(r"[^a-z0-9]+", "-", words.lower())[:60].strip("-")
                candidates = [stem, *(f"{stem}-{count}" for count in range(2, len(self.constraints) + 1))]
                name = next(candidate for candidate in candidates if candidate not in taken)
                taken.add(name)
            names.append(name)
        return names

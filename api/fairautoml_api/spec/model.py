"""`spec.model`: which way each feature may move the score."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Rule, SpecModel, Text


class ModelSpec(SpecModel):
    increasing: Annotated[list[Text], Field(max_length=64)] = []
    """Columns of numbers or dates, more of which never lowers the chance of positiveLabel, or in regression the
    prediction. That holds exactly, for every row."""
    decreasing: Annotated[list[Text], Field(max_length=64)] = []
    """Columns, more of which never raises it."""
    other_directions: Literal["Keep", "Free"] = "Keep"
    """Under Keep, a mitigation may not turn round a direction that the plain model clearly shows. It has no effect if
    the spec names a learner or mitigation that cannot keep directions. The card shows what turned."""

    rules = (
        Rule(
            "decreasing",
            "must not name a column that is increasing",
            "!has(self.increasing) || !has(self.decreasing) || !self.decreasing.exists(a, a in self.increasing)",
            lambda model: set(model.increasing).isdisjoint(model.decreasing),
        ),
    )

"""`spec.incumbent`: the model in use, where no job made it."""

import re
from typing import Annotated, Literal

from pydantic import Field

from ..base import IntOrString, Rule, SpecModel, Text


class IncumbentSpec(SpecModel):
    decision_column: Text | None = None
    """Its logged decisions, or in regression its predictions. Rows where this is blank are left out."""
    score_column: Text | None = None
    """Its logged scores, in a binary task. Between 0 and 1 they are probabilities of positiveLabel; any other scale is
    calibrated. Without decisionColumn, they are cut as this job's would be."""
    model_uri: Annotated[str, Field(min_length=1, max_length=2048)] | None = None
    """In place of the columns, an MLflow model such as models:/credit@champion. The trainer runs its code, with this
    job's credentials, and needs its requirements installed."""
    unseen_rows: Literal["All"] | None = None
    """Declares that it was trained on none of the table's rows."""
    unseen_since: IntOrString | None = None
    """Or on none whose data.timeColumn is this or later."""
    unseen_column: Text | None = None
    """Or on none where this column is true."""

    rules = (
        Rule(
            "",
            "set either modelUri, or decisionColumn or scoreColumn or both",
            "has(self.modelUri) != (has(self.decisionColumn) || has(self.scoreColumn))",
            lambda own: bool(own.model_uri) != bool(own.decision_column or own.score_column),
        ),
        Rule(
            "",
            "say which rows it never saw, by exactly one of unseenRows, unseenSince and unseenColumn",
            "[has(self.unseenRows), has(self.unseenSince), has(self.unseenColumn)].exists_one(given, given)",
            lambda own: [own.unseen_rows, own.unseen_since, own.unseen_column].count(None) == 2,
        ),
        Rule(
            "modelUri",
            "must not hold credentials: put them in the Secret that registry.secretName names",
            "!has(self.modelUri) || !self.modelUri.matches('://[^/]*@')",
            lambda own: not re.search(r"://[^/]*@", own.model_uri or ""),
        ),
    )

    @property
    def columns(self) -> dict[str, str]:
        """By their fields. None of them is a feature."""
        named = {
            "decisionColumn": self.decision_column,
            "scoreColumn": self.score_column,
            "unseenColumn": self.unseen_column,
        }
        return {f"incumbent.{field}": name for field, name in named.items() if name}

"""`spec.governance`: what the model card tells a reviewer that the data cannot."""

from typing import Annotated

from pydantic import Field

from ..base import SpecModel, Text

Paragraphs = Annotated[str, Field(min_length=1, max_length=4000)]


class GovernanceSpec(SpecModel):
    owner: Text | None = None
    """The team or person who answers for the model."""
    intended_use: Paragraphs | None = None
    """Which decisions the model is for, and about whom."""
    limits: Paragraphs | None = None
    """What it must not be used for, and what is known to be wrong with it or its data."""

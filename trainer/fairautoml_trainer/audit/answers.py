"""Reads what a model answers, which may be anything, as class codes, numbers or probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason

from ..fairness.constraint import Policy
from ..samples import Predictions, Target
from ..serving.grammar import casefold, numbers, spell, spellings
from ..serving.model import FairModel
from ..serving.predictors import log_odds_of

_SAME_AS = {"0": "false", "1": "true", "false": "0", "true": "1"}


class UnreadableAnswers(JobError):
    def __init__(self, cause: str) -> None:
        """The cause must quote no answer."""
        super().__init__(Reason.INVALID_MODEL, f"The model cannot be audited: {cause}.")


def one_each(answers: Any, rows: int) -> pd.Series:
    table = pd.DataFrame(answers)
    if table.shape != (rows, 1):
        raise UnreadableAnswers(f"it gave {len(table):,} by {table.shape[1]} answers for {rows:,} rows, not one each")
    return table.iloc[:, 0]


def decisions_of(answers: Any, target: Target, rows: int) -> np.ndarray:
    """Class codes, or numbers. Under two labels of other names, 1 and true stand for the positive one."""
    column = one_each(answers, rows)
    if not target.classes:
        values = numbers(column)
        if values is None or not np.isfinite(values).all():
            raise UnreadableAnswers("some of its answers are not numbers")
        return values
    codes, distinct = spellings(column)
    distinct = list(map(casefold, distinct))
    for names in readable_labels(target):
        if (decisions := pd.Index(names).get_indexer(distinct)[codes]).min() >= 0:
            return decisions
    raise UnreadableAnswers("some of its answers are not labels of the target, as scores would not be")


def readable_labels(target: Target) -> list[list[str]]:
    """Each way in which a model may spell them, casefolded and in the order of their codes."""
    labels = [casefold(spell(label)) for label in target.labels]
    if set(labels) <= _SAME_AS.keys():
        return [labels, [_SAME_AS[label] for label in labels]]
    is_ambiguous = not _SAME_AS.keys().isdisjoint(labels)  # under the labels 1 and 2, a 1 could mean either
    return [labels] if target.classes != 2 or is_ambiguous else [labels, ["0", "1"], ["false", "true"]]


def probabilities_of(answers: Any, target: Target, rows: int) -> np.ndarray:
    """The positive label's: one column, or one of two, which are named by the labels or in their sorted order."""
    table = pd.DataFrame(answers)
    if table.shape == (rows, 2):
        names = sorted(target.labels) if isinstance(table.columns, pd.RangeIndex) else list(table.columns)
        try:
            table = table.iloc[:, decisions_of(names, target, 2) == 1]
        except UnreadableAnswers:
            raise UnreadableAnswers("its two columns are not named by the target's labels") from None
    values = numbers(one_each(table, rows))
    if values is None or not ((values >= 0) & (values <= 1)).all() or np.isin(values, (0, 1)).all():
        raise UnreadableAnswers(
            "the spec's decision or loss needs probabilities, and it gives none; have it give those of"
            " data.positiveLabel, or to audit its own decisions take that field out"
        )
    return values.astype(np.float64)


def predictions_of(model: FairModel, raw: pd.DataFrame, policy: Policy) -> Predictions:
    """Asks a model of any release of ours as a user would. One without probabilities is judged by its score."""
    target = policy.loss.target
    decisions = decisions_of(model.predict(raw), target, len(raw))
    if policy.rule is None:
        return Predictions(decisions)
    scores = np.asarray(model.predict(raw, {"score": True}))
    chances = np.asarray(model.predict(raw, {"probability": True})) if getattr(model, "calibrator", None) else scores
    if decisions_of(model.labels, target, 2)[0]:  # its positive label is the other one
        scores, chances = 1 - scores, 1 - chances
    return Predictions(decisions, log_odds_of(scores), chances)

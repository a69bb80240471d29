"""Codes the target, and keeps the user's own labels to answer in."""

from typing import Any

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..refusals import Refusal, choosing, for_each
from ..samples import Target
from ..serving.grammar import casefold, is_numeric, number_of, numbers, spell, spellings, text_of
from ..wording import listing
from .layout import Layout

MAX_CLASSES = 100
# The variance of a squared error takes the fourth power, which must stay finite.
_LARGEST_TARGET = 1e30
_NO_AND_YES = ["0", "1"], ["false", "true"]


def is_filled(column: pd.Series) -> np.ndarray:
    return column.notna().to_numpy() if is_numeric(column) else spellings(column)[0] > 0


def has_target(table: pd.DataFrame, spec: JobSpec, layout: Layout) -> np.ndarray:
    column = table[spec.data.target]
    if spec.task != "Regression":
        return is_filled(column)
    if (values := numbers(column)) is None:
        codes, distinct = spellings(column)
        where = layout.first(np.array([number_of(value) is None for value in distinct])[codes])
        message = f"The target {column.name!r} holds text, as in {where}, but task is Regression"
        raise invalid_data(f"{message}; write its numbers as in 1234.5, or choose a classification task.")
    if (is_huge := np.isfinite(values) & (np.abs(values) > _LARGEST_TARGET)).any():
        message = f"The target {column.name!r} is beyond {_LARGEST_TARGET:g} in {layout.first(is_huge)}"
        raise invalid_data(f"{message}; blank it if it stands for no value, or use a larger unit.")
    return np.isfinite(values)


def code_target(column: pd.Series, has_outcome: np.ndarray, spec: JobSpec) -> tuple[Target, np.ndarray]:
    """Rows without an outcome get 0."""
    target, known = _code_outcomes(column[has_outcome], spec)
    y = np.zeros(len(column), known.dtype)
    y[has_outcome] = known
    return target, y


def target_of_answers(answers: pd.Series, spec: JobSpec) -> Target:
    """Where a table has no outcomes, a model's answers show the labels."""
    _, (_blank, *given) = spellings(answers)
    if len(given) < 2:
        raise JobError(
            Reason.NO_USEFUL_MODEL, "The model gives everyone the same answer, so its fairness means nothing."
        )
    positive, favorable = (
        label if label is None else spell(label) for label in (spec.data.positive_label, spec.data.favorable_label)
    )
    if given in _NO_AND_YES and positive not in (None, *_NO_AND_YES[0], *_NO_AND_YES[1]):  # they stand for the labels
        answers = pd.Series([positive, f"not {positive}" if favorable in (None, positive) else favorable])
    return _code_outcomes(answers.rename("the model's answers"), spec)[0]


def _code_outcomes(column: pd.Series, spec: JobSpec) -> tuple[Target, np.ndarray]:
    if spec.task == "Regression" and len(y := np.asarray(numbers(column))) and y.min() < y.max():
        return Target(), y
    codes, (_blank, *spelled) = spellings(column)
    if len(spelled) < 2:
        found = f"only the value {listing(spelled)}" if spelled else "no values"
        raise invalid_data(f"The target {column.name!r} has {found}; a model needs at least two classes or values.")
    _check_class_count(column.name, spelled, spec)
    y, data = codes - 1, spec.data
    # The rarest label is the hardest to measure, so what is advised for it holds for any choice.
    choices = [spelled[code] for code in np.argsort(np.bincount(y), kind="stable")]

    def find(field: str, label: int | str | None) -> int | None:
        if label is not None and casefold(spell(label)) not in map(casefold, spelled):
            message = f"data.{field} is {label!r}, which {column.name!r} never holds; set it to one of"
            raise Refusal(Reason.LABEL_NOT_FOUND, f"{message} {listing(spelled)}.", *choosing(f"data.{field}", choices))
        return None if label is None else list(map(casefold, spelled)).index(casefold(spell(label)))

    given = ("positiveLabel", data.positive_label), ("favorableLabel", data.favorable_label)
    positive, favorable = for_each(lambda each: find(*each), given)
    favorable = positive if favorable is None else favorable
    if len(spelled) == 2:
        if positive is None and spelled not in _NO_AND_YES:
            message = f"Set data.positiveLabel to one of the labels of {column.name!r}: {listing(spelled)}."
            raise Refusal(Reason.LABEL_NOT_FOUND, message, *choosing("data.positiveLabel", choices))
        has_ratio = any(c.metric == "DemographicParity" and c.min_ratio for c in spec.fairness.constraints)
        has_rate = spec.decision and spec.decision.has_rate
        if favorable is None and (has_ratio or has_rate):
            what = "A ratio of selection rates" if has_ratio else "A favourable rate"
            raise Refusal(
                Reason.LABEL_NOT_FOUND,
                f"{what} is taken on the label that people want to get, which {column.name!r} does"
                f" not show; set data.favorableLabel to one of {listing(spelled)}.",
                *choosing("data.favorableLabel", choices),
            )
        if positive == 0:
            y, spelled, favorable = 1 - y, spelled[::-1], 1 - (favorable or 0)
        positive = 1
    labels = [_as_given(column.iloc[np.argmax(y == code)], name) for code, name in enumerate(spelled)]
    if len({type(label) for label in labels}) > 1:  # parts can differ, as where only one of them holds "3+"
        labels = list(spelled)
    return Target(labels, positive, favorable), y


def _check_class_count(name: str, spelled: list[str], spec: JobSpec) -> None:
    if len(spelled) > MAX_CLASSES:
        advice = "set task to Regression, or correct data.target"
        raise invalid_data(f"The target {name!r} has {len(spelled)} labels, over the limit of {MAX_CLASSES}; {advice}.")
    if len(spelled) > 2 and spec.task == "BinaryClassification":
        advice = "clean them up, or set task to MulticlassClassification"
        message = f"A binary task needs two labels, but {name!r} has {len(spelled)}: {listing(spelled)}; {advice}."
        raise invalid_data(message)


def _as_given(label: Any, commonest: str) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, bool | int) or (isinstance(label, float) and np.isfinite(label)):
        return label
    return text_of(label) if spell(label) == commonest else commonest

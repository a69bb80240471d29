"""Rules that turn scores into decisions: a class's code, or for regression a number."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .bits import float_bits, mix, unit_interval

_DRAW_SALT = np.uint64(int.from_bytes(b"lottery1"))
_SUREST = 1e-15


@dataclass
class Rows:
    """What a predictor may read. `group` is the first constraint's, for predictors that declare `reads_groups`."""

    x: np.ndarray
    group: np.ndarray | None = None

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.x[chosen], None if self.group is None else self.group[chosen])

    def draw(self) -> np.ndarray:
        """A number in [0, 1) from a row's features alone, so that a row always meets the same luck."""
        state = np.full(len(self.x), _DRAW_SALT)
        for column in self.x.T:
            state = mix(state, float_bits(column))
        return unit_interval(state)


class Scorer(Protocol):
    def score(self, x: np.ndarray) -> np.ndarray:
        """Per row: a number (regression), the probability of class 1 (binary), or a score for each class."""


def is_additive(scorer: Scorer) -> bool:
    """A scorer that declares this has `contributions(x)`, as a predictor has."""
    return getattr(scorer, "is_additive", False)


def contributions_of(scorer: Any, x: np.ndarray) -> np.ndarray:
    return scorer.contributions(x)


def probabilities(logits: np.ndarray) -> np.ndarray:
    if logits.ndim == 1:
        return (1 + np.tanh(logits / 2)) / 2
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def log_odds_of(scores: np.ndarray) -> np.ndarray:
    odds = np.clip(scores.astype(np.float64), _SUREST, 1 - _SUREST)
    return np.log(odds / (1 - odds))


def _most_likely(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0.5).astype(np.int64)


class Predictor:
    """Subclasses are dataclasses, which `storage` can save. A row's decision must not depend on the other rows."""

    reads_groups = False

    @property
    def is_randomized(self) -> bool:
        return False

    def predict(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def depends_on_groups(self, rows: Rows) -> bool:
        """By what it does on these rows, whatever it declares."""
        if self.reads_groups or rows.group is None:
            return self.reads_groups
        decisions = self.predict(rows)
        try:
            return any(
                not np.array_equal(self.predict(Rows(rows.x, other)), decisions) for other in (None, rows.group[::-1])
            )
        except Exception:  # whatever it makes of having no groups
            return True

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        """As a `Scorer` gives it. A predictor that has no score is sure of each decision."""
        decisions = self.predict(rows)
        return np.eye(classes)[decisions] if classes > 2 else decisions.astype(np.float64)

    @property
    def is_additive(self) -> bool:
        """Whether it has `contributions`."""
        return False

    def log_odds(self, rows: Rows) -> np.ndarray:
        """Of two classes, the score on the scale on which it is calibrated and cut."""
        return log_odds_of(self.score(rows, 2))

    def contributions(self, rows: Rows) -> np.ndarray:
        """Each feature's part of the log-odds, and in a last column the part that all rows share."""
        raise NotImplementedError


@dataclass
class Classifier(Predictor):
    scorer: Scorer

    def predict(self, rows: Rows) -> np.ndarray:
        return _most_likely(self.scorer.score(rows.x))

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        return self.scorer.score(rows.x)

    @property
    def is_additive(self) -> bool:
        return is_additive(self.scorer)

    def contributions(self, rows: Rows) -> np.ndarray:
        return contributions_of(self.scorer, rows.x)


@dataclass
class Regressor(Predictor):
    """The scorer learned a standardised target."""

    scorer: Scorer
    center: float
    scale: float

    def predict(self, rows: Rows) -> np.ndarray:
        return self.center + self.scale * self.scorer.score(rows.x).astype(np.float64)


@dataclass
class Constant(Predictor):
    decision: float

    def predict(self, rows: Rows) -> np.ndarray:
        return np.full(len(rows.x), self.decision)


@dataclass
class Average(Predictor):
    """The mean of its members' scores, which are those of the folds of a cross-validation. Where it can, it takes
    the mean of their log-odds, so that their contributions still add up."""

    members: list[Predictor]
    classes: int
    folds: str
    """A hash of the rows in each fold. Where it matches, it is known which member never saw which row."""

    @property
    def reads_groups(self) -> bool:  # type: ignore[override]
        return any(member.reads_groups for member in self.members)

    def depends_on_groups(self, rows: Rows) -> bool:
        return self.members[0].depends_on_groups(rows)  # one method made them all

    def predict(self, rows: Rows) -> np.ndarray:
        scores = self.score(rows, self.classes)
        return _most_likely(scores) if self.classes else scores

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        if classes == 2 and self.is_additive:
            return probabilities(self._mean(member.log_odds(rows) for member in self.members))
        return self._mean(member.score(rows, classes) for member in self.members)

    @property
    def is_additive(self) -> bool:
        return all(member.is_additive for member in self.members)

    def contributions(self, rows: Rows) -> np.ndarray:
        return self._mean(member.contributions(rows) for member in self.members)

    def _mean(self, answers: Iterable[np.ndarray]) -> np.ndarray:
        return sum(answers, np.float64(0)) / len(self.members)  # type: ignore[return-value]


def blendable(predictor: Predictor, rows: Rows, classes: int) -> np.ndarray:
    return predictor.log_odds(rows) if classes == 2 else predictor.score(rows, classes)


@dataclass
class Blend(Predictor):
    """Part of the way from one model's scores to another's; of two classes, in log-odds."""

    first: Predictor
    second: Predictor
    share: float
    classes: int

    @property
    def reads_groups(self) -> bool:  # type: ignore[override]
        return self.first.reads_groups or self.second.reads_groups

    @property
    def is_additive(self) -> bool:
        return self.first.is_additive and self.second.is_additive

    def predict(self, rows: Rows) -> np.ndarray:
        scores = self.score(rows, self.classes)
        return _most_likely(scores) if self.classes else scores

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        scores = self._mix(lambda part: blendable(part, rows, classes))
        return probabilities(scores) if classes == 2 else scores

    def contributions(self, rows: Rows) -> np.ndarray:
        return self._mix(lambda part: part.contributions(rows))

    def _mix(self, question: Callable[[Predictor], np.ndarray]) -> np.ndarray:
        return (1 - self.share) * question(self.first) + self.share * question(self.second)


@dataclass
class RandomizedPredictor(Predictor):
    """Each row is answered by one member, drawn with the given chances."""

    members: list[Predictor]
    chances: list[float]

    @property
    def is_randomized(self) -> bool:
        return len(self.members) > 1

    def predict(self, rows: Rows) -> np.ndarray:
        return self._ask(rows, lambda member, own: member.predict(own))

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        return self._ask(rows, lambda member, own: member.score(own, classes))

    def _ask(self, rows: Rows, question: Callable[[Predictor, Rows], np.ndarray]) -> np.ndarray:
        drawn = np.searchsorted(np.cumsum(self.chances[:-1]), rows.draw(), side="right")
        answers = [question(self.members[index], rows.take(drawn == index)) for index in np.unique(drawn)]
        decisions = np.concatenate(answers)
        decisions[np.argsort(drawn, kind="stable")] = decisions.copy()
        return decisions

"""What may be shown of a group without giving away the few."""

import hashlib

import numpy as np

from ..samples import Sample
from .estimates import MIN_REPORTED_PEOPLE, Estimates, estimate

LEFT_OUT = 5


def head_counts(cells: np.ndarray, count: int, people: np.ndarray | None) -> np.ndarray:
    """Of the first `count` cells. A value in one person's many rows is still rare."""
    once = cells if people is None else np.unique(people * (count + 1) + np.minimum(cells, count)) % (count + 1)
    return np.bincount(once, minlength=count)[:count]


def hides_any(groups: np.ndarray, count: int, sample: Sample, classes: int) -> bool:
    """Whether some of these groups, or those of them that have one label, are too few to show."""
    kinds = sample.y if classes else np.zeros(len(sample), np.int64)
    kinds = kinds if sample.has_outcome is None else np.where(sample.has_outcome, kinds, classes or 1)
    heads = head_counts(groups * (classes + 2) + kinds, count * (classes + 2), sample.people)
    return bool(((heads > 0) & (heads < MIN_REPORTED_PEOPLE)).any())


def shown(values: np.ndarray, cells: np.ndarray, count: int, sample: Sample, is_blurred: bool) -> np.ndarray:
    """Returns the cells, with `count` for the rows that are to be in no figure.

    A hidden figure is a total less the shown ones. So where any is hidden, each shown one leaves out a few of its
    people. They are drawn by a hash of the values, which a reader lacks, and anew for each figure.
    """
    cells, heads = np.minimum(cells, count), head_counts(cells, count, sample.people)
    is_out = np.append(heads < MIN_REPORTED_PEOPLE, True)[cells]
    if is_blurred:
        secret = hashlib.sha256(np.ascontiguousarray(values).tobytes() + cells.tobytes()).digest()
        people = np.arange(len(cells)) if sample.people is None else sample.people
        turns = np.random.default_rng(list(secret)).permutation(len(cells))[people]
        pairs, pair_of_row = np.unique(cells * len(cells) + turns, return_inverse=True)
        own = pairs // len(cells)
        spare = np.append(np.clip(heads - MIN_REPORTED_PEOPLE, 0, LEFT_OUT), 0)
        is_out |= (np.arange(len(pairs)) - np.searchsorted(own, own) < spare[own])[pair_of_row]
    return np.where(is_out, count, cells)


def reported(
    values: np.ndarray, cells: np.ndarray, count: int, sample: Sample, is_rate: bool, is_blurred: bool
) -> list[Estimates | None]:
    """Estimates each cell alone, or gives None where so few people are in it that its mean would say too much."""
    cells = shown(values, cells, count, sample, is_blurred)
    with np.errstate(invalid="ignore", divide="ignore"):
        whole = estimate(values, cells, count, sample, is_rate)
    return [whole.of(cell) if rows else None for cell, rows in enumerate(np.bincount(cells, minlength=count)[:count])]

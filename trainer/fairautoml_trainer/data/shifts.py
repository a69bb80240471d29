"""The three sets of a table whose population has shifted. They hold only rows since the shift; earlier ones still help
to fit, and are never measured on."""

from dataclasses import replace

import numpy as np

from fairautoml_api.spec import JobSpec

from ..serving.bits import mix, unit_interval
from .dataset import Dataset
from .split import Split

_MOST_EARLIER_ROWS = 100_000


def outside_the_audit(split: Split, spec: JobSpec) -> np.ndarray:
    """The rows in which a shift is looked for. An audit of the latest rows may hold all of it, so lends half."""
    return np.concatenate([split.train, split.validation, split.audit[_draws(split)[split.audit] < _lent_share(spec)]])


def since_the_shift(dataset: Dataset, is_past: np.ndarray, spec: JobSpec) -> Dataset:
    split, shares = dataset.split, spec.data.split
    train, validation, audit = (rows[~is_past[rows]] for rows in split.sets)
    scheme, share = split.scheme, _lent_share(spec)
    if share and len(train) + len(validation) < len(audit):
        draws = _draws(split)[audit] / share
        is_validation = draws < shares.validation / (1 - shares.audit)
        train = np.append(train, audit[~is_validation & (draws < 1)])
        validation, audit, scheme = np.append(validation, audit[is_validation]), audit[draws >= 1], f"half of {scheme}"
    earlier = np.append(split.train, split.validation)
    earlier = earlier[is_past[earlier] & dataset.rows.has_outcome[earlier]]
    if split.people is not None:  # or a trial would be scored on people whom it was fitted to
        earlier = earlier[~np.isin(split.people[earlier], split.people[~is_past])]
    note = (
        f"The population has shifted, so the limits are for the {(~is_past).sum():,} rows since then, of which"
        f" {len(audit):,} are the audit's. The {is_past.sum():,} before only help to fit the model."
    )
    earlier, past = earlier[:_MOST_EARLIER_ROWS], np.flatnonzero(is_past)
    notes = [*split.notes[bool(spec.data.time_column) :], note]  # the first says which rows the audit would have had
    split = replace(split, train=train, validation=validation, audit=audit, earlier=earlier, past=past)
    return replace(dataset, split=replace(split, scheme=scheme, notes=notes))


def _lent_share(spec: JobSpec) -> float:
    return 0.5 if spec.data.time_column else 0


def _draws(split: Split) -> np.ndarray:
    """From 0 to 1, and the same for one person's rows."""
    return unit_interval(
        mix(split.identities if split.people is None else split.people.astype(np.uint64), np.uint64(1))
    )

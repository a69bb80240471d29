"""The three sets of a table whose population has shifted. The limits are measured on the rows since the shift;
earlier ones are in no group, and still help to fit."""

from dataclasses import replace

import numpy as np

from fairautoml_api.spec import JobSpec

from ..serving.bits import mix, unit_interval
from .dataset import Dataset
from .split import Split

_MOST_EARLIER_ROWS = 100_000
_OUTCOMES_TO_MEASURE_A_LOSS = 500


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
    may_help = is_past & dataset.rows.has_outcome & _takes_rows_in_no_group(spec)
    if split.people is not None:  # or a trial would be scored on people whom it was fitted to
        may_help &= ~np.isin(split.people, split.people[~is_past])
    helpers, use = [rows[may_help[rows]] for rows in split.sets], "only help to fit the model"
    audited = len(audit)
    if dataset.rows.has_outcome[~is_past].sum() < _OUTCOMES_TO_MEASURE_A_LOSS:  # as where they take months to come
        pairs = list(zip((train, validation, audit), helpers, strict=True))
        train, validation, audit = (np.append(own, more[: len(own)]) for own, more in pairs)
        helpers, use = [more[len(own) :] for own, more in pairs], "give the outcomes, to fit and to measure the loss on"
    note = (
        f"The population has shifted, so the limits are for the {(~is_past).sum():,} rows since then, of which"
        f" {audited:,} are the audit's. The {is_past.sum():,} before {use}."
    )
    earlier, past = np.concatenate(helpers[:2])[:_MOST_EARLIER_ROWS], np.flatnonzero(is_past)
    notes = [*split.notes[bool(spec.data.time_column) :], note]  # the first says which rows the audit would have had
    split = replace(split, train=train, validation=validation, audit=audit, earlier=earlier, past=past)
    return replace(dataset, split=replace(split, scheme=scheme, notes=notes))


def _takes_rows_in_no_group(spec: JobSpec) -> bool:
    """The other mitigations have no lever long enough for limits on half the rows, or read the groups."""
    return spec.search.first_mitigation == "Lagrangian" and spec.fairness.attributes_at_prediction == "Forbid"


def _lent_share(spec: JobSpec) -> float:
    return 0.5 if spec.data.time_column else 0


def _draws(split: Split) -> np.ndarray:
    """From 0 to 1, and the same for one person's rows."""
    return unit_interval(
        mix(split.identities if split.people is None else split.people.astype(np.uint64), np.uint64(1))
    )

"""Which features give an attribute away, alone and together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...data.encoding import AuditSet
from ...data.groups import BLANK, MIN_AUDIT_ROWS, RARE
from ...data.partitions import Partition
from ...learners.base import TrainingSet
from ...learners.xgboost import XGBoost
from ...losses import OneMinusAUC
from ...samples import Sample, Target
from ...serving.categories import Category
from ...serving.grammar import numbers, spellings
from .schema import JointProxy, Proxy

_ROWS_TO_ASSOCIATE, _ROWS_TO_FIT = 20_000, 6000
_LEVELS = 20
_WORTH_LISTING = 0.1
_CONFIG = {"n_estimators": 20, "max_leaves": 8, "learning_rate": 0.3, "native_categories": True}
_GROUPS_TO_TRY, _MOST_OF_THE_GAIN = 4, 0.8


def proxies(audit_set: AuditSet, columns: list[str]) -> list[Proxy]:
    found = (proxy for proxy in _associations(audit_set, columns) if proxy.association >= _WORTH_LISTING)
    return sorted(found, key=lambda proxy: -proxy.association)


def joint_proxies(audit_set: AuditSet, columns: list[str]) -> Iterator[JointProxy]:
    """For each attribute, how well a small booster tells its most recognisable group from the others."""
    places = [place for place, feature in enumerate(audit_set.features) if feature.name in columns]
    features, rows = [audit_set.features[place] for place in places], audit_set.sample
    categories = [len(each.categories) + 1 if isinstance(each, Category) else 0 for each in features]
    for partition in _alone(audit_set) if places else ():
        real = [code for code, name in enumerate(partition.names) if name not in (BLANK, RARE)]
        sample = rows.take(chosen := np.flatnonzero(np.isin(partition.codes, real))[:_ROWS_TO_FIT])
        x, codes, weights = sample.x[:, places], partition.codes[chosen], sample.weighted(np.ones(len(sample)))
        fits = (np.arange(len(sample)) if sample.people is None else sample.people) % 2 == 0
        sizes, found = (
            np.minimum(*(np.bincount(codes[each], minlength=len(partition.names)) for each in (fits, ~fits))),
            [],
        )
        large = [code for code in np.argsort(-sizes) if sizes[code] >= MIN_AUDIT_ROWS / 2]
        for code in large[len(large) <= 2 : _GROUPS_TO_TRY]:  # of two, each is told by the other
            y = (codes == code).astype(np.int64)
            scorer = XGBoost().fit(_CONFIG, TrainingSet(x[fits], y[fits], weights[fits], categories, 2, "Error", 0))
            others = Sample(x[~fits], y[~fits], [], weights=weights[~fits])
            gains = pd.Series(scorer.booster.get_score(importance_type="total_gain")).sort_values(ascending=False)
            leading = gains.index[gains.cumsum() - gains < _MOST_OF_THE_GAIN * gains.sum()]
            found.append(
                JointProxy(
                    attribute=partition.attributes[0],
                    group=partition.names[code],
                    auc=1 - OneMinusAUC(Target([0, 1], 1))(others, scorer.score(others.x)),
                    features=[features[int(name[1:])].name for name in leading],
                )
            )
        yield from sorted(found, key=lambda each: -each.auc)[:1]


def _alone(audit_set: AuditSet) -> list[Partition]:
    return [partition for partition in audit_set.partitions if len(partition.attributes) == 1]


def _associations(audit_set: AuditSet, columns: list[str]) -> Iterator[Proxy]:
    weights = audit_set.sample.weighted(np.ones(len(audit_set.sample)))[:_ROWS_TO_ASSOCIATE]
    for name in columns:
        levels = _levels(audit_set.frame[name].head(_ROWS_TO_ASSOCIATE))
        for partition in _alone(audit_set):
            association = _cramers_v(levels, partition.codes[:_ROWS_TO_ASSOCIATE], weights)
            yield Proxy(attribute=partition.attributes[0], feature=name, association=association)


def _levels(column: pd.Series) -> np.ndarray:
    """A number with many values is cut at its quantiles. Blank is a level of its own."""
    values = numbers(column)
    if values is None:
        return spellings(column)[0]
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= _LEVELS:
        return np.unique(values, return_inverse=True)[1]
    cuts = np.quantile(known, np.linspace(0, 1, _LEVELS + 1)[1:-1])
    return np.where(np.isnan(values), _LEVELS, np.searchsorted(cuts, values))


def _cramers_v(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    """With Bergsma's (2013) correction, without which a feature of many values would seem to give anything away."""
    rows, by_first, by_second = (
        weights.sum() ** 2 / (weights**2).sum(),
        *(np.bincount(e, weights) for e in (first, second)),
    )
    cells, cell_of_row = np.unique(first * len(by_second) + second, return_inverse=True)
    expected = by_first[cells // len(by_second)] * by_second[cells % len(by_second)]
    phi_squared = (np.bincount(cell_of_row, weights) ** 2 / expected).sum() - 1
    freedoms = np.array([np.count_nonzero(by_first), np.count_nonzero(by_second)]) - 1
    room = (freedoms - freedoms**2 / (rows - 1)).min()
    return float(np.sqrt(np.clip((phi_squared - freedoms.prod() / (rows - 1)) / room, 0, 1))) if room > 0 else 0.0

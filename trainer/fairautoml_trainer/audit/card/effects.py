"""Each leading feature's partial dependence, before and after mitigation."""

from collections.abc import Iterator

import numpy as np

from ...data.encoding import AuditSet
from ...fairness.estimates import MIN_REPORTED_PEOPLE
from ...serving.categories import Category
from ...serving.model import FairModel
from ...serving.schema import Column, Date, Quantity
from .schema import FeatureEffect

_FEATURES, _VALUES, _ROWS = 6, 7, 120


def feature_effects(
    audit_set: AuditSet, names: list[str], model: FairModel, plain: FairModel | None
) -> Iterator[FeatureEffect]:
    """`names` has the most important first."""
    sample = audit_set.sample.take(np.arange(len(audit_set.sample))[:_ROWS])
    places = {feature.name: place for place, feature in enumerate(audit_set.features)}

    def means(own: FairModel | None, place: int, values: np.ndarray) -> list[float]:
        if own is None:
            return []
        rows = sample.rows.take(np.tile(np.arange(len(sample)), len(values)))
        rows.x[:, place] = np.repeat(values, len(sample))
        answers = own.probabilities(rows) if own.calibrator else own.scores(rows)
        return list(map(sample.mean, answers.reshape(len(values), -1)))

    for name in names[:_FEATURES] if len(model.labels) <= 2 else ():
        feature = audit_set.features[place := places[name]]
        values, labels = _grid(feature, audit_set.sample.x[:, place])
        if len(values) > 1:
            ours, theirs = (means(each, place, values) for each in (model, plain))
            is_ordered = isinstance(feature, Quantity)
            yield FeatureEffect(feature=name, values=labels, is_ordered=is_ordered, model=ours, unconstrained=theirs)


def _grid(feature: Column, cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The commonest categories, or quantiles that are rounded so as to be nobody's value."""
    cells = cells[~np.isnan(cells)]
    if isinstance(feature, Category):
        counts = np.bincount(cells.astype(int), minlength=len(feature.categories))[: len(feature.categories)]
        codes = np.argsort(-counts, kind="stable")[:_VALUES]
        return codes, [feature.categories[code] for code in codes]
    assert isinstance(feature, Quantity)
    if len(cells) < _VALUES * MIN_REPORTED_PEOPLE:
        return np.empty(0), []
    quantiles = np.quantile(cells.astype(float), np.linspace(0.02, 0.98, _VALUES), method="nearest") + feature.origin
    digits = 2 - int(np.floor(np.log10(np.ptp(quantiles) or 1)))
    values = np.unique(quantiles.round(digits))
    is_date = isinstance(feature, Date)
    return values - feature.origin, [str(feature.cell(v))[:10] if is_date else f"{v:z,.12g}" for v in values]

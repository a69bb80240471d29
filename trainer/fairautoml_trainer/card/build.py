"""Gathers a card from the audit rows, a model's decisions on them, and the search."""

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Literal

import numpy as np
from scipy import special

from fairautoml_api.pod_link import IMAGE_VARIABLE
from fairautoml_api.resource import FairAutoMLJob

from ..audit import data_facts
from ..audit.evidence import Audit, DataFacts
from ..data.features import feature_columns
from ..data.sources.parts import Part
from ..fairness.limits import TAIL
from ..prepare import Prepared, Unseen
from ..search.history import Trial
from ..search.loop import Findings
from ..serving.predictors import Predictor
from .features import Shuffled, drivers, proxies
from .groups import breakdowns
from .schema import Card, DataObject, Governance, Lineage, Resolution, Search, SearchLimit, TrialPoint

_LIBRARIES = (
    *("fair-automl-operator", "fairlearn", "flaml", "lightgbm", "mlflow-skinny", "numpy", "pandas", "scikit-learn"),
    *("xgboost", "xgboost-cpu"),
)


def card_of(
    job: FairAutoMLJob,
    parts: list[Part],
    unseen: Unseen,
    data: DataFacts,
    features: list[str],
    decisions: np.ndarray | None,
    plain: np.ndarray | None = None,
) -> Card:
    """What any model's card has."""
    return Card(
        model_name=job.model_name,
        governance=governance_of(job),
        target=job.spec.data.target,
        loss_name=unseen.policy.loss.name,
        data=data,
        breakdowns=list(breakdowns(unseen, decisions, plain)),
        proxies=proxies(unseen, features),
        resolution=[] if decisions is None else list(_resolution(unseen, decisions)),
        lineage=_lineage(job, parts),
    )


def card_of_search(
    job: FairAutoMLJob, parts: list[Part], prepared: Prepared, findings: Findings, audit: Audit | None
) -> Card:
    unseen, history = prepared.unseen, findings.history
    pick, plain = (findings.predictors[trial] if trial else None for trial in (history.pick(), history.best_plain()))
    decisions = (predictor.predict(unseen.sample.rows) if predictor else None for predictor in (pick, plain))
    features = [feature.name for feature in unseen.features]
    card = card_of(job, parts, unseen, data_facts(prepared), features, *decisions)
    card.audit, card.unused_columns = audit, sorted(set(feature_columns(unseen.frame, job.spec)) - set(features))
    if pick:
        card.drivers = drivers(unseen, features, _shuffler(unseen, pick))
    card.search = Search(
        seconds=findings.seconds,
        budget_seconds=job.spec.search.budget_seconds,
        went_stale=history.went_stale,
        cross_validated=prepared.problem.cross_validated,
        limits=[
            SearchLimit(constraint=c.name, limit=c.limit.bound, ideal=c.limit.ideal) for c in unseen.policy.constraints
        ],
        trials=list(_trials(findings)),
    )
    return card


def governance_of(job: FairAutoMLJob) -> Governance:
    return Governance(**dict(job.spec.governance))


def _shuffler(unseen: Unseen, predictor: Predictor) -> Shuffled:
    """Works on the encoded rows, so that a wide table is not encoded or copied again for each of its columns."""
    places = {feature.name: place for place, feature in enumerate(unseen.features)}
    first = cache(lambda count: unseen.sample.rows.take(np.arange(count)))

    def shuffled(name: str | None, order: np.ndarray) -> np.ndarray:
        rows, column = first(len(order)), [] if name is None else [places[name]]
        own = rows.x[:, column]
        rows.x[:, column] = own[order]
        decisions = predictor.predict(rows)
        rows.x[:, column] = own
        return decisions

    return shuffled


def _trials(findings: Findings) -> Iterator[TrialPoint]:
    pick, effective = findings.history.pick(), findings.history.effective()

    def activity(trial: Trial) -> Literal["search", "effective_mitigation", "wasted_mitigation"]:
        return (
            "search" if not trial.mitigated else "effective_mitigation" if trial in effective else "wasted_mitigation"
        )

    for trial in findings.history.trials:
        yield TrialPoint(
            learner=trial.proposal.learner,
            mitigation=trial.proposal.mitigation,
            ended_at=round(trial.ended_at, 3),
            seconds=round(trial.cost, 3),
            activity=activity(trial),
            loss=trial.score.loss if trial.score else None,
            values=list(trial.score.fairness.values) if trial.score else [],
            useful=trial.useful,
            fair=trial.fair,
            picked=trial is pick,
        )


def _resolution(unseen: Unseen, decisions: np.ndarray) -> Iterator[Resolution]:
    for constraint in unseen.policy.constraints:
        count, rows = constraint.constrained, constraint.rows_by_group(unseen.sample)
        errors = []
        for estimates in constraint.estimates(unseen.sample, decisions):
            if estimates.spreads is None:  # a rate of 0 or 1 in few rows is not free of noise
                estimates = replace(estimates, means=(estimates.means * estimates.sizes + 2) / (estimates.sizes + 4))
            by_pair = constraint.limit.errors_by_pair(estimates)
            errors.append(by_pair.max() if by_pair.shape[1] == 1 else by_pair[~np.eye(count, dtype=bool)].max())
        yield Resolution(
            constraint=constraint.name,
            smallest_group=constraint.groups[rows.argmin()],
            smallest_group_rows=int(rows.min()),
            noise=special.ndtri(1 - TAIL) * max(errors),
        )


def _lineage(job: FairAutoMLJob, parts: list[Part]) -> Lineage:
    return Lineage(
        resource=f"{job.metadata.namespace}/{job.metadata.name}",
        spec=job.spec.for_the_record(),
        git_revision=job.metadata.git_revision,
        image=os.environ.get(IMAGE_VARIABLE),
        libraries={"python": platform.python_version()} | dict(_installed()),
        objects=[DataObject(uri=p.uri, size=p.size, sha256=p.sha256, version=p.version) for p in parts],
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _installed() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):  # XGBoost has one name or the other
            yield name, version(name)

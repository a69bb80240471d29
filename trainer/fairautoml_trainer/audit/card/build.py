"""Gathers a card from the audit rows, a model's decisions on them, and the search."""

import logging
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import numpy as np
from scipy import special

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import IMAGE_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from ...data.encoding import AuditSet
from ...data.features import feature_columns
from ...data.layout import DataObject
from ...data.sets import Sets
from ...fairness.constraint import Policy
from ...fairness.limits import TAIL
from ...samples import Predictions
from ...search.choice import Choice
from ...search.loop import Findings
from ...search.records import records_of
from ...serving.model import FairModel
from ..evidence import Evidence
from ..gate import describe, refusal
from ..judging import Observations
from .alternatives import frontier_of
from .effects import feature_effects
from .features import Shuffled, importances
from .groups import breakdowns
from .proxies import joint_proxies, proxies
from .schema import Card, Decision, Governance, Lineage, Precision, Search, SearchLimit
from .scores import overall, ratio_curves

logger = logging.getLogger(__name__)
_LEADING_FEATURES = 15
_LIBRARIES = (
    *("fair-automl-operator", "fairlearn", "flaml", "lightgbm", "mlflow-skinny", "numpy", "pandas", "scikit-learn"),
    *("xgboost", "xgboost-cpu"),
)


def card_of(
    job: FairAutoMLJob,
    parts: list[DataObject],
    evidence: Evidence,
    fill: Callable[[Card], None],
    failure: JobError | None = None,
) -> Card:
    """Makes a card with the verdict, to which `fill` adds the figures. If that fails, the verdict stands."""
    card = Card(
        model_name=job.model_name,
        decision=decision_of(evidence, job, failure),
        governance=governance_of(job),
        target=job.spec.data.target,
        **{name: getattr(evidence, name) for name in ("loss_name", "data", "audit")},
        breakdowns=[],
        proxies=[],
        lineage=_lineage(job, parts),
    )
    try:
        fill(full := card.model_copy())
    except Exception as error:  # its text can quote the rows
        logger.warning("The card has only the verdict, as its figures failed (%s)", type(error).__name__)
        return card
    return full


def decision_of(evidence: Evidence, job: FairAutoMLJob, failure: JobError | None = None) -> Decision:
    fairness, audit = job.spec.fairness, evidence.audit
    refused = (failure.reason, failure.message) if failure else refusal(evidence, fairness)
    reason, message = refused or (Reason.AUDIT_PASSED, f"{audit.verdict}: {describe(audit)}." if audit else "")
    return Decision(passed=not refused, reason=reason, message=message, minimum_verdict=fairness.minimum_verdict)


def add_figures(
    card: Card,
    audit_set: AuditSet,
    features: list[str],
    model: Predictions | None,
    plain: Predictions | None,
    judged: Observations | None,
) -> None:
    """Adds what any model's card has. `plain` are the unconstrained model's, and `judged` what the verdict rests on."""
    sample, target = audit_set.sample, audit_set.policy.loss.target
    card.breakdowns = list(breakdowns(audit_set, model, plain))
    card.ratio_curves = list(ratio_curves(audit_set, model, plain))
    card.proxies, card.joint_proxies = proxies(audit_set, features), list(joint_proxies(audit_set, features))
    card.overall, card.unconstrained_overall = (overall(sample, target, own) if own else None for own in (model, plain))
    if judged:
        card.resolution = list(_precisions(audit_set.policy, judged))


def add_search(card: Card, job: FairAutoMLJob, sets: Sets, findings: Findings, choice: Choice) -> None:
    rows, history = sets.audit_set, findings.history
    card.unused_columns = sorted(set(feature_columns(rows.frame, job.spec)) - {each.name for each in rows.features})
    card.frontier = list(frontier_of(sets.problem, choice))
    limits = [SearchLimit(constraint=c.name, limit=c.limit.bound, ideal=c.limit.ideal) for c in rows.policy.constraints]
    card.search = Search(
        seconds=findings.seconds,
        budget_seconds=job.spec.search.budget_seconds,
        went_stale=history.went_stale,
        cross_validated=sets.problem.cross_validated,
        limits=limits,
        trials=[
            record.model_copy(update={"picked": choice.pick is not None and trial is choice.pick.trial})
            for trial, record in zip(history.trials, records_of(history), strict=True)
        ],
    )


def add_features(card: Card, audit_set: AuditSet, model: FairModel, plain: FairModel | None) -> None:
    card.drivers = importances(audit_set, [each.name for each in audit_set.features], _shuffler(audit_set, model))
    if plain:
        proxied = {each.feature for each in card.proxies}
        leading = {each.feature: each for each in card.drivers[:_LEADING_FEATURES] if each.feature in proxied}
        for each in importances(audit_set, list(leading), _shuffler(audit_set, plain)):
            leading[each.feature].unconstrained_loss_increase = each.loss_increase
    card.effects = list(
        feature_effects(audit_set, [each.feature for each in card.drivers if each.change], model, plain)
    )


def governance_of(job: FairAutoMLJob) -> Governance:
    return Governance(**dict(job.spec.governance))


def _shuffler(audit_set: AuditSet, model: FairModel) -> Shuffled:
    """Works on the encoded rows, so that a wide table is not encoded again for each of its columns."""
    places = {feature.name: place for place, feature in enumerate(audit_set.features)}
    first = cache(lambda count: audit_set.sample.rows.take(np.arange(count)))
    before = cache(lambda count: model.decide(first(count)))

    def shuffled(name: str | None, order: np.ndarray) -> np.ndarray:
        rows, decisions = first(len(order)), before(len(order)).copy()
        if name is not None:
            column = rows.x[:, places[name]]
            if (is_moved := column != column[order]).any():  # most rows of a lopsided column keep their value
                moved = rows.take(is_moved)
                moved.x[:, places[name]] = column[order][is_moved]
                decisions[is_moved] = model.decide(moved)
        return decisions

    return shuffled


def _precisions(policy: Policy, judged: Observations) -> Iterator[Precision]:
    for constraint, own in zip(policy.constraints, judged.estimates(policy), strict=True):
        count, rows = constraint.constrained, constraint.rows_by_group(judged.sample)
        errors = []
        for estimates in own:
            if estimates.spreads is None:  # a rate of 0 or 1 in few rows is not free of noise
                estimates = replace(estimates, means=(estimates.means * estimates.sizes + 2) / (estimates.sizes + 4))
            by_pair = constraint.limit.errors_by_pair(estimates)
            errors.append(by_pair.max() if by_pair.shape[1] == 1 else by_pair[~np.eye(count, dtype=bool)].max())
        yield Precision(
            constraint=constraint.name,
            smallest_group=constraint.groups[rows.argmin()],
            smallest_group_rows=int(rows.min()),
            noise=special.ndtri(1 - TAIL) * max(errors),
        )


def _lineage(job: FairAutoMLJob, parts: list[DataObject]) -> Lineage:
    return Lineage(
        resource=f"{job.metadata.namespace}/{job.metadata.name}",
        spec=job.spec.for_the_record(),
        git_revision=job.metadata.git_revision,
        image=os.environ.get(IMAGE_VARIABLE),
        libraries={"python": platform.python_version()} | dict(_installed()),
        objects=parts,
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _installed() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):  # XGBoost has one name or the other
            yield name, version(name)

"""Audits a search's chosen model, once, on rows that the search never saw."""

import math
import tempfile
from collections.abc import Iterator

import numpy as np

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from ..data.layout import DataObject
from ..data.sets import Sets
from ..search.history import Trial
from ..search.loop import Findings
from ..serving.model import FairModel
from ..wording import figure
from .card.build import add_figures, add_search, card_of
from .card.schema import Card
from .evidence import Audit, Evidence
from .judging import Observations, decisions_of, judge
from .pooling import judge_cross_fitted
from .result import FailedSearch, Result


def audit_search(job: FairAutoMLJob, parts: list[DataObject], sets: Sets, findings: Findings) -> Result:
    """Gathers the evidence and the card. Raises FailedSearch if the trials themselves went wrong."""
    history, pick, model = findings.history, findings.history.pick(), None
    evidence = Evidence(
        data=sets.facts,
        loss_name=sets.problem.loss.name,
        trials=history.counts(),
        spend=history.spend(),
        search_seconds=findings.seconds,
        cross_validated=sets.problem.cross_validated,
        went_stale=history.went_stale,
    )
    rows, plain, judged = sets.audit_set.sample, history.best_plain(), None
    decisions, plain_decisions = (
        findings.predictors[each].predict(rows.rows) if each else None for each in (pick, plain)
    )
    if pick and decisions is not None:
        with tempfile.TemporaryDirectory() as folder:  # the copy that is audited is the one that users would load
            sets.model(findings.predictors[pick]).save(folder)
            model = FairModel.load(folder)
        audit, judged = _audit(sets, pick, model, decisions)
        audit.unconstrained_loss = None if plain_decisions is None else sets.problem.loss(rows, plain_decisions)
        audit.notes += [*_sample_notes(pick, plain), *sets.audit_set.notes]
        evidence.audit, evidence.config = audit, pick.proposal.config
    else:
        evidence.nearest_miss = _nearest_miss(sets, history.trials)
    failure = None if pick else _failure_of(history.trials)

    def fill(card: Card) -> None:
        add_figures(
            card, sets.audit_set, [each.name for each in sets.audit_set.features], decisions, plain_decisions, judged
        )
        add_search(job, sets, findings, card)

    card = card_of(job, parts, evidence, fill, failure)
    if failure:
        failure.card = card
        raise failure
    return Result(evidence, card, model, history)


def _audit(sets: Sets, pick: Trial, model: FairModel, validated: np.ndarray) -> tuple[Audit, Observations]:
    """Returns the audit, and what its verdict rests on."""
    rows = sets.audit_set
    decisions = decisions_of(model.predict(rows.raw), sets.problem.target, len(rows.raw))
    if not np.allclose(decisions, validated, rtol=1e-6, atol=0):
        raise JobError(Reason.INTERNAL_ERROR, "The saved model answers differently from the one that was validated.")
    observed = Observations(rows.sample, decisions, model.group_reader is not None)
    if sets.evidence == "CrossFitted":
        audit, observed = judge_cross_fitted(observed, rows.policy, sets.problem, model.predictor)
    else:
        audit = judge(observed, rows.policy)
    audit.learner, audit.mitigation = pick.proposal.learner, pick.proposal.mitigation
    audit.lottery = model.predictor.is_randomized
    return audit, observed


def _sample_notes(pick: Trial, plain: Trial | None) -> Iterator[str]:
    if rows := pick.proposal.rows:
        yield f"The model was fitted to {rows:,} of the training rows, as no fit of more did better within the budget."
    if plain and plain.proposal.rows and plain.proposal.rows < (rows or math.inf):
        yield f"The unconstrained model had only {plain.proposal.rows:,} rows, so fairness may cost more than it shows."


def _failure_of(trials: list[Trial]) -> FailedSearch | None:
    for mitigated, kind in ((False, "trial"), (True, "mitigation")):
        ended = [trial for trial in trials if trial.mitigated == mitigated and (trial.evaluation or trial.failure)]
        if ended and all(trial.failure for trial in ended):
            return FailedSearch(Reason.TRIALS_FAILED, f"Every {kind} failed; the last one said: {ended[-1].failure}.")
    if not any(trial.evaluation for trial in trials):
        return FailedSearch(Reason.NO_TRIAL_FINISHED, "The budget ran out before any trial ended; raise search.budget.")
    return None


def _nearest_miss(sets: Sets, trials: list[Trial]) -> str | None:
    if not (useful := [trial.evaluation.fairness for trial in trials if trial.evaluation and trial.useful]):
        return None
    nearest = min(useful, key=lambda fairness: fairness.over_limit)
    measured = zip(sets.problem.constraints, nearest.values, strict=True)
    constraint, value = max(measured, key=lambda pair: pair[0].limit.excess(pair[1]))
    return f"{constraint.name} {figure(value)}, against {constraint.limit.field} {constraint.limit.bound:g}"

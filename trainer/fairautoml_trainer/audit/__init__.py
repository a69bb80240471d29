"""Judges the chosen model, once, on rows that the search never saw."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason

from ..prepare import Prepared
from ..search.history import Trial
from ..search.loop import Findings
from ..serving.model import FairModel
from ..wording import figure
from .evidence import Audit, DataFacts, Evidence
from .judging import Observations, decisions_of, judge

Predict = Callable[[pd.DataFrame], object]


def gather_evidence(prepared: Prepared, findings: Findings, save_and_load: Callable[[FairModel], Predict]) -> Evidence:
    """`save_and_load` must store the model and load it back as a user would: that copy is the one audited."""
    history = findings.history
    if (pick := history.pick()) is None:
        _refuse_failed_search(history.trials)
    return Evidence(
        data=data_facts(prepared),
        loss_name=prepared.problem.loss.name,
        trials=history.counts(),
        spend=history.spend(),
        search_seconds=findings.seconds,
        cross_validated=prepared.problem.cross_validated,
        went_stale=history.went_stale,
        audit=_audit(prepared, findings, pick, save_and_load) if pick else None,
        nearest_miss=None if pick else _nearest_miss(prepared, history.trials),
        config=pick.proposal.config if pick else None,
    )


def data_facts(prepared: Prepared) -> DataFacts:
    split = prepared.split
    return DataFacts(
        fingerprint=prepared.fingerprint,
        split_scheme=split.scheme,
        train_rows=len(split.train),
        validation_rows=len(split.validation),
        audit_rows=len(split.audit),
        blank_targets=prepared.blank_targets,
        duplicate_share=split.duplicate_share,
        copies=prepared.copies,
    )


def _audit(prepared: Prepared, findings: Findings, pick: Trial, save_and_load: Callable[[FairModel], Predict]) -> Audit:
    sample, loss = prepared.audit, prepared.problem.loss
    predictor, plain = findings.predictors[pick], findings.history.best_plain()
    answers = save_and_load(model := prepared.model(predictor))(prepared.unseen.raw)
    decisions = decisions_of(answers, loss.target, len(sample))
    if not np.allclose(decisions, predictor.predict(sample.rows), rtol=1e-6, atol=0):
        raise JobError(Reason.INTERNAL_ERROR, "The saved model answers differently from the one that was validated.")
    audit = judge(Observations(sample, decisions, model.group_reader is not None), prepared.unseen.policy)
    audit.unconstrained_loss = loss(sample, findings.predictors[plain].predict(sample.rows)) if plain else None
    audit.notes += [*_sample_notes(pick, plain), *prepared.notes]
    audit.learner, audit.mitigation = pick.proposal.learner, pick.proposal.mitigation
    audit.lottery = predictor.is_lottery
    return audit


def _sample_notes(pick: Trial, plain: Trial | None) -> Iterator[str]:
    if rows := pick.proposal.rows:
        yield f"The model was fitted to {rows:,} of the training rows, as no fit of more did better within the budget."
    if plain and plain.proposal.rows and plain.proposal.rows < (rows or math.inf):
        yield f"The unconstrained model had only {plain.proposal.rows:,} rows, so fairness may cost more than it shows."


def _refuse_failed_search(trials: list[Trial]) -> None:
    """Crashes and starved trials say nothing about the data, so they must not be stored as a finding."""
    for mitigated, kind in ((False, "trial"), (True, "mitigation")):
        ended = [trial for trial in trials if trial.mitigated == mitigated and (trial.score or trial.failure)]
        if ended and all(trial.failure for trial in ended):
            raise JobError(Reason.TRIALS_FAILED, f"Every {kind} failed; the last one said: {ended[-1].failure}.")
    if not any(trial.score for trial in trials):
        raise JobError(Reason.NO_TRIAL_FINISHED, "The budget ran out before any trial ended; raise search.budget.")


def _nearest_miss(prepared: Prepared, trials: list[Trial]) -> str | None:
    useful = [trial.score.fairness for trial in trials if trial.score and trial.useful]
    if not useful:
        return None
    nearest = min(useful, key=lambda fairness: fairness.over_limit)
    measured = zip(prepared.problem.constraints, nearest.values, strict=True)
    constraint, value = max(measured, key=lambda pair: pair[0].limit.excess(pair[1]))
    return f"{constraint.name} {figure(value)}, against {constraint.limit.field} {constraint.limit.bound:g}"

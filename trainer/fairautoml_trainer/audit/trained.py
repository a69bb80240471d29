"""Audits a search's chosen model, once, on rows that the search never saw."""

import math
import tempfile
from collections.abc import Iterator, Mapping

import numpy as np

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from ..data.layout import DataObject
from ..data.seen import Arrivals
from ..data.sets import Sets
from ..learners.evaluation import Evaluation
from ..learners.finishing import calibrated_and_cut
from ..samples import Predictions, Sample
from ..search.choice import Choice
from ..search.history import Trial
from ..search.loop import Findings
from ..serving.calibrators import RisingMap
from ..serving.model import FairModel
from ..wording import figure, listing
from .answers import predictions_of
from .arrivals import judge_arrivals
from .card.build import add_features, add_figures, add_search, card_of
from .card.schema import Card
from .directions import directions_of
from .evidence import Audit, Evidence
from .judging import Observations, judge
from .pooling import judge_cross_fitted
from .result import FailedSearch, Result


def audit_search(
    job: FairAutoMLJob,
    parts: list[DataObject],
    sets: Sets,
    findings: Findings,
    choice: Choice,
    arrivals: Mapping[str, Arrivals | None],
) -> Result:
    """Gathers the evidence and the card. Raises FailedSearch if the trials themselves went wrong.

    `arrivals` are by each incumbent's version.
    """
    history, pick, problem, rows = findings.history, choice.pick, sets.problem, sets.audit_set
    evidence = Evidence(
        data=sets.facts,
        loss_name=problem.loss.name,
        trials=history.counts(),
        spend=history.spend(),
        search_seconds=findings.seconds,
        frontier_seconds=choice.seconds,
        cross_validated=problem.cross_validated,
        went_stale=history.went_stale,
    )
    names, model, ours, judged, plain = [each.name for each in rows.features], None, None, None, None
    if choice.unconstrained:
        plain = calibrated_and_cut(
            FairModel(rows.features, choice.unconstrained.predictor, problem.target.labels), problem
        )
    theirs = _predictions(plain, rows.sample) if plain else None
    if pick:
        with tempfile.TemporaryDirectory() as folder:  # the copy that is audited is the one that users would load
            (validated := sets.model(pick.predictor)).save(folder)
            model = FairModel.load(folder)
        audit, judged = _audit(sets, pick.trial, model, (ours := _predictions(validated, rows.sample)).decisions)
        audit.unconstrained_loss = problem.loss.of(rows.sample, theirs) if theirs else None
        recent = (judge_arrivals(judged, rows.policy, number, own) for number, own in arrivals.items() if own)
        audit.recent = list(filter(None, recent))
        if arrivals and not job.spec.data.time_column and not any(own and own.is_certain for own in arrivals.values()):
            audit.notes.append(
                "Nothing shows which rows are the latest, so a shift would be missed; set data.timeColumn."
            )
        audit.directions = list(directions_of(problem, names, pick.trial, model.predictor))
        if turned := [each.feature for each in audit.directions if each.turned]:
            audit.notes.append(f"Mitigation turned round the direction of {listing(turned)}.")
        audit.notes += [
            *_sample_notes(pick.trial, choice.unconstrained.trial if choice.unconstrained else None),
            *rows.notes,
        ]
        evidence.audit, evidence.config = audit, pick.trial.proposal.config
    else:
        evidence.beyond_tolerance = job.spec.fairness.objective == "Fairest" and history.pick() is not None
        models = choice.affordable or [] if evidence.beyond_tolerance else choice.frontier
        trials = [] if evidence.beyond_tolerance else [each.evaluation for each in history.trials]
        evidence.nearest_miss = _nearest_miss(sets, trials + [each.evaluation for each in models])
        evidence.kept_directions = sorted({names[place] for trial in history.trials for place in trial.kept})
    failure = None if history.pick() else _failure_of(history.trials)

    def fill(card: Card) -> None:
        add_figures(card, rows, names, ours, theirs, judged)
        add_search(card, job, sets, findings, choice)
        if model:
            add_features(card, rows, model, plain if choice.unconstrained is not pick else None)

    card = card_of(job, parts, evidence, fill, failure)
    if failure:
        failure.card = card
        raise failure
    return Result(evidence, card, model, history)


def _predictions(model: FairModel, sample: Sample) -> Predictions:
    if not isinstance(model.calibrator, RisingMap):
        return Predictions(model.decide(sample.rows))
    log_odds = model.predictor.log_odds(sample.rows)
    past = None if model.threshold is None else log_odds - (model.cut_off or 0)  # not if each group has its own
    return Predictions(model.decide(sample.rows), past, model.calibrator.at(log_odds))


def _audit(sets: Sets, pick: Trial, model: FairModel, validated: np.ndarray) -> tuple[Audit, Observations]:
    """Returns the audit, and what its verdict rests on."""
    rows = sets.audit_set
    predictions = predictions_of(model, rows.raw, rows.policy)
    if not np.allclose(predictions.decisions, validated, rtol=1e-6, atol=0):
        raise JobError(Reason.INTERNAL_ERROR, "The saved model answers differently from the one that was validated.")
    observed = Observations(rows.sample, predictions, model.group_reader is not None, threshold=model.threshold)
    if sets.evidence == "CrossFitted":
        audit, observed = judge_cross_fitted(observed, rows.policy, sets.problem, model.predictor)
    else:
        audit = judge(observed, rows.policy)
    audit.learner, audit.mitigation = pick.proposal.learner, pick.proposal.mitigation
    audit.lottery = model.predictor.is_randomized
    audit.no_reasons = model.reasons if isinstance(model.reasons, str) else None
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


def _nearest_miss(sets: Sets, evaluations: list[Evaluation | None]) -> str | None:
    if not (useful := [each.fairness for each in evaluations if each and each.useful]):
        return None
    nearest = min(useful, key=lambda fairness: fairness.over_limit)
    measured = zip(sets.problem.constraints, nearest.values, strict=True)
    constraint, value = max(measured, key=lambda pair: pair[0].limit.excess(pair[1]))
    return f"{constraint.name} {figure(value)}, against {constraint.limit.field} {constraint.limit.bound:g}"

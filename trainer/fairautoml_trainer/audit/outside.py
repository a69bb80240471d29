"""Audits a model that was trained elsewhere or earlier, on whichever rows of a table it cannot have seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec
from fairautoml_api.spec.fairness import METRICS

from ..data.dataset import Dataset, understand
from ..data.encoding import EncodedTable, encode_table
from ..data.layout import Table
from ..data.sets import DataFacts
from ..data.target import target_of_answers
from ..decision import at_every_cut_off
from ..fairness.constraint import Policy
from ..fairness.power import check_power, without_a_gap
from ..refusals import with_all_refusals
from ..samples import Predictions, Sample
from ..search.planning import plan_search
from ..serving.grammar import casefold
from ..serving.predictors import log_odds_of
from .answers import decisions_of, one_each, predictions_of, probabilities_of
from .card.build import add_figures, card_of
from .card.features import importances
from .card.schema import Card
from .evidence import Audit, Evidence
from .judging import Observations, judge
from .outside_model import OutsideModel
from .pooling import judge_cross_fitted
from .result import Result


def audit_outside(job: FairAutoMLJob, table: Table, model: OutsideModel, all_rows: bool) -> Result:
    """Gathers the evidence and the card. `all_rows` is the user's word that the model was trained on none of them."""
    return with_all_refusals(
        lambda spec: _audit(job.model_copy(update={"spec": spec}), table, model, all_rows), job.spec
    )


def _audit(job: FairAutoMLJob, table: Table, model: OutsideModel, all_rows: bool) -> Result:
    spec, frame = job.spec, table.frame
    needs_outcomes = any(c.metric in METRICS and c.metric != "DemographicParity" for c in spec.fairness.constraints)
    if not needs_outcomes and casefold(spec.data.target) not in map(casefold, frame.columns):
        frame = frame.assign(**{spec.data.target: np.nan})
    dataset = understand(frame, spec, table.layout)
    rows, parsed = _rows_to_judge(model, dataset, spec, all_rows), dataset.rows
    inputs, target = model.inputs(parsed.raw.iloc[rows], parsed.frame.iloc[rows], spec), None
    if not needs_outcomes and not parsed.has_outcome.any():
        stand_ins = spec.cuts_a_score and not model.own  # probabilities show no labels
        target = target_of_answers(pd.Series([0, 1]) if stand_ins else one_each(model.answers(inputs), len(rows)), spec)
    share = spec.data.drawn_audit_share if np.array_equal(rows, dataset.split.audit) else None
    audit_set = (encoded := encode_table(dataset, spec, model.loss_name, target)).audit_set([rows], share, spec)
    policy, sample, attributes = audit_set.policy, audit_set.sample, spec.fairness.attributes
    is_cut_alike = getattr(model.own, "decision", None) == (policy.rule and policy.rule.cut_by)
    is_own_decision = not policy.rule or bool(model.own and (not spec.decision or is_cut_alike))
    ask, threshold = _as_it_decides(model, policy) if is_own_decision else _cut_here(model, policy, sample, inputs)
    observed = Observations(sample, ask(inputs), any(name in inputs for name in attributes), threshold=threshold)
    may_pool = share and is_cut_alike  # the other rows are decided as this spec says
    audit, judged = _judge(observed, encoded, model, spec) if may_pool else (judge(observed, policy), observed)
    if audit.cut_off:
        audit.cut_off.is_the_models_own = is_own_decision
    if audit.verdict != "Failed":  # which few rows can show, however fine the limit
        everywhere = at_every_cut_off(policy.rule and policy.rule.in_long_steps(), sample, observed.predictions)
        expected = without_a_gap(policy.constraints, sample, everywhere, scale=1)
        check_power(
            policy.constraints,
            expected,
            spec.fairness.minimum_verdict,
            len(parsed.frame),
            share if audit.holdout else None,
        )
    audit.notes += [_rows_note(model, len(rows), dataset)] * (audit.evidence == "Holdout") + audit_set.notes

    def shuffled(name: str | None, order: np.ndarray) -> np.ndarray:
        first: pd.DataFrame = inputs.head(len(order)).copy()
        if name is not None:
            first[name] = first[name].array[order]
        return ask(first).decisions

    def fill(card: Card) -> None:
        features = [name for name in inputs if name not in attributes]
        add_figures(card, audit_set, features, observed.predictions, None, judged)
        # Shuffling one attribute could make up an intersection, which our own models refuse.
        card.drivers = importances(audit_set, features if model.own else list(inputs), shuffled)

    evidence = Evidence(data=DataFacts.of(dataset, (0, 0, len(rows))), loss_name=policy.loss.name, audit=audit)
    return Result(evidence, card_of(job, table.parts, evidence, fill))


Ask = Callable[[pd.DataFrame], Predictions]


def _as_it_decides(model: OutsideModel, policy: Policy) -> tuple[Ask, float | None]:
    """Returns what gives the model's predictions, and the probability at its cut-off."""

    def ask(inputs: pd.DataFrame) -> Predictions:
        if own := model.own:
            return model.answers(inputs, lambda rows: predictions_of(own, rows, policy))
        return Predictions(decisions_of(model.answers(inputs), policy.loss.target, len(inputs)))

    is_same_positive = model.own and str(model.own.labels[1:]) == str(policy.loss.target.labels[1:])
    return ask, getattr(model.own, "threshold", None) if is_same_positive else None


def _cut_here(model: OutsideModel, policy: Policy, sample: Sample, judged: pd.DataFrame) -> tuple[Ask, float]:
    """The same for its probabilities as they are, cut as the spec says. A rate is that of the judged rows."""

    def chances(inputs: pd.DataFrame) -> np.ndarray:
        if model.own:
            return np.asarray(_as_it_decides(model, policy)[0](inputs).probabilities)
        return probabilities_of(model.answers(inputs, model.predict_proba), policy.loss.target, len(inputs))

    rule = policy.rule
    assert rule
    rate = rule.spec.favorable_rate
    threshold = float(rule.cut_offs(sample, chances(judged), [rate])[0]) if rate else rule.threshold

    def ask(inputs: pd.DataFrame) -> Predictions:
        own = chances(inputs)
        return Predictions((own > threshold).astype(np.int64), log_odds_of(own), own)

    return ask, min(max(threshold, 0), 1)


def _judge(
    observed: Observations, encoded: EncodedTable, model: OutsideModel, spec: JobSpec
) -> tuple[Audit, Observations]:
    """On the table that it was made from, a model of ours gets the evidence that its job had."""
    if model.cross_fitted and model.fingerprint == encoded.dataset.fingerprint:
        problem, audit_rows = encoded.problem(spec)
        # Any verdict, so that a limit too fine to measure does not hide one that has failed.
        fairness = spec.fairness.model_copy(update={"minimum_verdict": "Inconclusive"})
        plan = plan_search(problem, spec.model_copy(update={"fairness": fairness}), audit_rows)
        if plan.evidence == "CrossFitted":
            return judge_cross_fitted(observed, encoded.policy, plan.problem, model.cross_fitted)
    return judge(observed, encoded.policy), observed


def _rows_to_judge(model: OutsideModel, dataset: Dataset, spec: JobSpec, all_rows: bool) -> np.ndarray:
    split, is_kept_apart, seen = dataset.split, spec.data.time_column or spec.data.audit_uri, model.seen
    rows = split.audit if is_kept_apart and not all_rows else np.concatenate(split.sets)
    if not model.own:
        return rows
    is_its_table = model.fingerprint == dataset.fingerprint
    if all_rows and is_its_table:
        advice = "leave out --all-rows, or use new data"
        raise invalid_data(f"The model was trained on this very table; {advice}.")
    unseen = rows[seen.never_seen(dataset, spec, all_rows)[rows]] if seen else rows[: len(rows) * all_rows]
    if seen and (arrivals := seen.arrivals(dataset, spec)) and arrivals.is_past.any():  # its verdict was not of those
        rows, unseen = (each[~arrivals.is_past[each]] for each in (rows, unseen))
    if not len(unseen) or (seen and not seen.is_enough(len(unseen), len(rows))):
        advice = "use new data" if all_rows or is_its_table else "add --all-rows if it was trained on none of them"
        raise invalid_data(f"Nothing proves of enough of these rows that the model never saw them; {advice}.")
    return unseen


def _rows_note(model: OutsideModel, judged: int, dataset: Dataset) -> str:
    if judged == (total := len(dataset.rows.frame)):
        return "All rows were used, so the verdict holds only if the model was trained on none of them."
    which = "that it is known never to have seen" if model.own else "that the spec keeps for the audit"
    return f"Of {total:,} rows, the {judged:,} {which} were used; if all are new, add --all-rows."

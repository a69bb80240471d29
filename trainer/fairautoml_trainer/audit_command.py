"""`fairautoml audit`: the verdict and the card for any MLflow pyfunc model, on a manifest's data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.logs import without_query
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec
from fairautoml_api.spec.fairness import METRICS
from fairautoml_api.status import ModelRef, Outcome, Reason

from .audit.evidence import Audit, DataFacts, Evidence
from .audit.gate import describe, outcome_of, shortcoming
from .audit.judging import Observations, judge
from .card import page
from .card.build import card_of
from .card.features import drivers
from .card.schema import Decision
from .data.dataset import Dataset, understand
from .data.refusals import with_all_refusals
from .data.sources import Table, read_table
from .data.target import target_of_answers
from .prepare import Coded, Unseen, code_table
from .prepare.resolution import check_measurable, without_a_gap
from .progress import Progress
from .register import tags
from .register.outside import OutsideModel
from .register.server import Server
from .serving.grammar import fold


@dataclass(frozen=True)
class AuditRequest:
    model_uri: str
    card_folder: Path
    all_rows: bool


@dataclass(frozen=True)
class _Judged:
    coded: Coded
    unseen: Unseen
    inputs: pd.DataFrame
    decisions: np.ndarray
    audit: Audit


def audit_model(job: FairAutoMLJob, base: Path, request: AuditRequest, progress: Progress) -> tuple[Outcome, Evidence]:
    shown_uri, spec = without_query(request.model_uri), job.spec
    progress.step(f"Loading {shown_uri}")
    model = OutsideModel.load(request.model_uri, lambda: Server.of(spec))
    progress.step(f"Reading {without_query(spec.data.uri)}")
    table = read_table(spec, base)
    progress.step("Auditing the model")
    judged = with_all_refusals(lambda tried: _judge(model, table, tried, request.all_rows), spec)
    dataset, unseen, inputs, audit = judged.coded.dataset, judged.unseen, judged.inputs, judged.audit
    audit.notes += [_rows_note(model, len(unseen.sample), dataset), *judged.coded.notes]
    facts = DataFacts(
        fingerprint=dataset.fingerprint,
        split_scheme=dataset.split.scheme,
        train_rows=0,
        validation_rows=0,
        audit_rows=len(unseen.sample),
        blank_targets=int((~dataset.rows.has_outcome).sum()),
        duplicate_share=dataset.split.duplicate_share,
        copies=dataset.copies,
    )

    def shuffled(name: str | None, order: np.ndarray) -> np.ndarray:
        first: pd.DataFrame = inputs.head(len(order)).copy()
        if name is not None:
            first[name] = first[name].array[order]
        return model.decide(first, unseen.policy.loss.target)

    refused = shortcoming(audit, spec.fairness)
    reason, message = refused or (Reason.AUDIT_PASSED, f"{audit.verdict}: {describe(audit.worst)}.")
    features = [name for name in inputs if name not in spec.fairness.attributes]
    card = card_of(job, table.parts, unseen, facts, features, judged.decisions)
    card.model_name = card.lineage.model_uri = shown_uri
    # Shuffling one attribute could make up an intersection, which our own models refuse.
    card.audit, card.drivers = audit, drivers(unseen, features if model.is_ours else list(inputs), shuffled)
    card.decision = Decision(
        passed=not refused, reason=reason, message=message, minimum_verdict=spec.fairness.minimum_verdict
    )
    _write(page.files(card), request.card_folder)

    evidence = Evidence(data=facts, loss_name=unseen.policy.loss.name, audit=audit)
    outcome = outcome_of(evidence, reason, message)
    outcome.model = ModelRef(uri=shown_uri, name=job.model_name)
    return outcome, evidence


def _judge(model: OutsideModel, table: Table, spec: JobSpec, all_rows: bool) -> _Judged:
    frame, target = table.frame, None
    needs_outcomes = any(c.metric in METRICS and c.metric != "DemographicParity" for c in spec.fairness.constraints)
    if not needs_outcomes and fold(spec.data.target) not in map(fold, frame.columns):
        frame = frame.assign(**{spec.data.target: np.nan})
    dataset = understand(frame, spec, table.layout)
    rows, kept = _rows_to_judge(model, dataset, spec, all_rows), dataset.rows
    inputs = model.inputs(kept.raw.iloc[rows], kept.frame.iloc[rows], spec)
    answers = model.answers(inputs)
    if not needs_outcomes and not kept.has_outcome.any():
        target = target_of_answers(answers, spec)
    coded = code_table(dataset, spec, model.facts.get(tags.LOSS_NAME), target)
    is_the_audit_set = np.array_equal(rows, dataset.split.audit)
    unseen = coded.unseen(rows, [rows], spec.data.drawn_audit_share if is_the_audit_set else None, spec)
    policy, decisions = unseen.policy, model.decisions(answers, unseen.policy.loss.target)
    audit = judge(
        Observations(unseen.sample, decisions, any(name in inputs for name in spec.fairness.attributes)), policy
    )
    if audit.verdict != "Failed":  # which few rows can show, however fine the limit
        expected = without_a_gap(policy.constraints, unseen.sample, decisions, scale=1)
        check_measurable(policy.constraints, expected, spec.fairness.minimum_verdict, len(kept.frame))
    return _Judged(coded, unseen, inputs, decisions, audit)


def _rows_to_judge(model: OutsideModel, dataset: Dataset, spec: JobSpec, all_rows: bool) -> np.ndarray:
    split, is_kept_apart = dataset.split, spec.data.time_column or spec.data.audit_uri
    rows = split.audit if is_kept_apart and not all_rows else np.concatenate(split.sets)
    if not model.is_ours:
        return rows
    is_its_table, seen = model.facts.get(tags.FINGERPRINT) == dataset.fingerprint, model.seen_rows(spec)
    if all_rows and is_its_table:
        raise JobError(
            Reason.INVALID_DATA, "The model was trained on this very table; leave out --all-rows, or use new data."
        )
    unseen = rows[seen.never_seen(dataset, spec, all_rows)[rows]] if seen else rows[: len(rows) * all_rows]
    if not len(unseen) or (seen and not seen.is_enough(len(unseen), len(rows))):
        advice = "use new data" if all_rows or is_its_table else "add --all-rows if it was trained on none of them"
        raise JobError(
            Reason.INVALID_DATA, f"Nothing proves of enough of these rows that the model never saw them; {advice}."
        )
    return unseen


def _rows_note(model: OutsideModel, judged: int, dataset: Dataset) -> str:
    if judged == (total := len(dataset.rows.frame)):
        return "All rows were used, so the verdict holds only if the model was trained on none of them."
    which = "that it is known never to have seen" if model.is_ours else "that the spec keeps for the audit"
    return f"Of {total:,} rows, the {judged:,} {which} were used; if all are new, add --all-rows."


def _write(files: dict[str, str], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise JobError(
            Reason.INVALID_SPEC, f"Cannot write the card to {folder}: {error.strerror}; set --card."
        ) from None

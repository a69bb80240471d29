"""The same search and audit on a DataFrame, with no manifest, object store or registry."""

import tempfile
import time
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.resource import validate
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from .audit import Predict, gather_evidence
from .audit.evidence import Evidence
from .audit.gate import refusal
from .prepare import prepare
from .search.budget import Clock
from .search.history import History
from .search.setup import search
from .serving.model import FairModel


@dataclass(frozen=True)
class Fitted:
    model: FairModel | None
    """The audited model, if it passed the gate that a job's model must pass to be registered."""
    refusal: str | None
    """Why there is no model, as a job's reason and message."""
    evidence: Evidence
    history: History
    """Every trial, with its figures on the validation rows."""


def fit(frame: pd.DataFrame, spec: dict[str, Any], clock: Clock = time.monotonic) -> Fitted:
    """`spec` is a FairAutoMLJob's, without `data.uri`. Raises JobError if it or the data must change."""
    parsed = validate(JobSpec, spec | {"data": {"uri": "DataFrame"} | spec.get("data", {})})
    if not frame.columns.is_unique or not all(isinstance(name, str) for name in frame.columns):
        raise JobError(Reason.INVALID_DATA, "The columns' names must be distinct strings; rename them.")
    if parsed.data.validation_uri or parsed.data.audit_uri:
        raise JobError(Reason.INVALID_SPEC, "fit reads no files; remove data.validationUri and data.auditUri.")
    prepared = prepare(frame, parsed)
    findings = search(prepared.problem, parsed.search, clock=clock)
    loaded = None

    def save_and_load(model: FairModel) -> Predict:
        nonlocal loaded
        with tempfile.TemporaryDirectory() as folder:
            model.save(folder)
            loaded = FairModel.load(folder)
        return loaded.predict

    evidence = gather_evidence(prepared, findings, save_and_load)
    refused = refusal(evidence, parsed.fairness)
    return Fitted(None if refused else loaded, ": ".join(refused) if refused else None, evidence, findings.history)

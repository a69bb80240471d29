"""The pipeline on a DataFrame, with no manifest or object store."""

import html
import os
import time
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import pandas as pd

from fairautoml_api import API_VERSION, KIND
from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_api.status import Outcome, Reason

from .. import QUIET_LIBRARIES
from ..audit.card import words
from ..audit.card.page import page_of
from ..audit.card.schema import Card
from ..audit.evidence import Evidence
from ..audit.gate import refusal
from ..audit.result import Result
from ..data.layout import Table
from ..pipeline import Progress, train
from ..registry import Registry
from ..search.budget import Clock
from ..search.history import History
from ..search.loop import Findings
from ..serving.model import FairModel


@dataclass(frozen=True)
class Fitted:
    """What `fit` returns. In a notebook it shows its model card."""

    model: FairModel | None
    """The audited model, if it passed the gate that a job's model must pass to be registered."""
    refusal: str | None
    """Why there is no model, as a job's reason and message."""
    evidence: Evidence
    history: History
    """Every trial, with its figures on the held-out rows."""
    card: Card

    def __repr__(self) -> str:
        lines = (
            self.card.decision.message if self.card.decision else "",
            words.decision(self.card),
            words.cost(self.card),
        )
        return "<Fitted: {}>".format("\n  ".join(filter(None, lines)))

    def _repr_html_(self) -> str:
        page = html.escape(page_of(self.card))  # in a frame, so that its styles stay out of the notebook's
        return f'<iframe sandbox title="Model card" srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'

    def register(
        self, model_name: str, tracking_uri: str | None = None, alias: str = "candidate", namespace: str = "default"
    ) -> Outcome:
        """Adds the model to MLflow's registry with a job's tags, card and evidence, and returns a job's status.

        Without `tracking_uri`, the server is MLFLOW_TRACKING_URI, or else SQLite under ./.fairautoml/. Raises JobError
        if the gate refused the model, or the registered model is another namespace's.
        """
        if why := self.refusal:
            raise JobError(Reason.named(why.partition(":")[0]), f"There is no model to register. {why}")
        place = {"modelName": model_name, "trackingUri": tracking_uri, "alias": alias}
        job = _job(self.card.lineage.spec | {"registry": place}, namespace)
        card = self.card.model_copy(update={"model_name": model_name}, deep=True)
        card.lineage.spec, card.lineage.resource = job.spec.for_the_record(), f"{namespace}/{job.metadata.name}"
        with patch.dict(os.environ, QUIET_LIBRARIES):
            from ..registry.mlflow_registry import MlflowRegistry

            # Two fits of the same inputs can differ, and it is this one that must be registered.
            with MlflowRegistry.opened(job, variant=self.evidence.model_dump_json()) as registry:
                if (result := registry.earlier_result(self.evidence.data, with_model=False)) is None:
                    with registry.new_run(self.evidence.data, []):
                        registry.keep_trials(Findings(self.history, self.evidence.search_seconds))
                        result = registry.keep_result(Result(self.evidence, card, self.model, incumbents=card.holders))
                return registry.register(result).outcome


def fit(frame: pd.DataFrame, spec: dict[str, Any], clock: Clock = time.monotonic) -> Fitted:
    """Searches, audits and gates a model of a table, as a job would, and registers nothing.

    `spec` is a FairAutoMLJob's, without `data.uri`. Raises JobError if it or the table must change.
    """
    job = _job(spec | {"data": {"uri": "DataFrame"} | spec.get("data", {})})
    if not frame.columns.is_unique or not all(isinstance(name, str) for name in frame.columns):
        raise invalid_data("The columns' names must be distinct strings; rename them.")
    if job.spec.data.validation_uri or job.spec.data.audit_uri:
        raise invalid_spec("fit reads no files; remove data.validationUri and data.auditUri.")
    result = train(job, lambda: Table(frame), Registry(), Progress(), clock)
    refused, result.card.model_name = refusal(result.evidence, job.spec.fairness), job.spec.data.target
    assert result.history
    return Fitted(
        None if refused else result.model, refused and ": ".join(refused), result.evidence, result.history, result.card
    )


def _job(spec: dict[str, Any], namespace: str = "default") -> FairAutoMLJob:
    metadata = {"name": "python", "namespace": namespace}
    return validate(FairAutoMLJob, {"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": spec})

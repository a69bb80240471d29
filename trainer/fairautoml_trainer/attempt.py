"""One process's share of a search and its audit. It goes on from where an earlier one was stopped."""

import logging
import time
from dataclasses import dataclass

import mlflow

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob

from .audit import Predict, gather_evidence
from .audit.evidence import Audit
from .card.build import card_of_search
from .card.schema import Decision
from .data.sources.parts import Part
from .prepare import Prepared
from .progress import Progress
from .register import tags
from .register.checkpoints import Checkpoints
from .register.packaging import log_model
from .register.runs import Runs
from .register.server import FAILURES, Server
from .search.budget import Budget
from .search.history import History, Proposal
from .search.loop import Findings
from .search.setup import search
from .serving.model import FairModel

logger = logging.getLogger(__name__)


@dataclass
class Attempt:
    job: FairAutoMLJob
    parts: list[Part]
    prepared: Prepared
    server: Server
    runs: Runs
    checkpoints: Checkpoints
    run_id: str
    progress: Progress
    _model_uri: str | None = None

    def search(self, last_winner: Proposal | None) -> Findings:
        problem, spec = self.prepared.problem, self.job.spec.search
        findings = self.checkpoints.furthest(problem, self.run_id) or Findings(History(problem.constant_loss))
        if findings.finished:  # its pick may have met the audit rows, so no other model gets a turn
            self.progress.step("An earlier attempt finished the search")
            return findings
        self.progress.step(f"Searching for up to {spec.budget} on {len(problem.train):,} training rows", "Searching")
        if findings.seconds:
            trials = len(findings.history.trials)
            self.progress.step(f"Going on from a checkpoint of {trials} trials and {findings.seconds:.0f} s")
        elif last_winner and spec.start == "Auto":
            self.progress.step("Starting from the configuration of the latest version")
        with self.checkpoints.written_to(self.run_id) as writer:
            with self.progress.searching(findings) as show:

                def observe(findings: Findings, budget: Budget) -> None:
                    writer.offer(findings)
                    show(findings, budget)

                search(problem, spec, observe, findings=findings, last_winner=last_winner)
            try:
                self.server.patiently(writer.write)
            except FAILURES as error:  # the chosen model alone may still get through
                logger.warning("The finished search has no checkpoint (%s)", type(error).__name__)
        return findings

    def audit(self, findings: Findings) -> None:
        began = time.time() - findings.seconds  # fixed here, as MLflow takes a metric twice unless its time is equal
        try:
            self.server.patiently(lambda: self._audit_and_record(findings, began))
        except JobError:
            self.checkpoints.discard()  # with more memory, say, the same key must search afresh
            raise

    def _audit_and_record(self, findings: Findings, began: float) -> None:
        with mlflow.start_run(self.run_id):
            self.runs.log_trials(self.run_id, findings.history.trials, began)
            try:
                evidence = gather_evidence(self.prepared, findings, self._save_and_load)
            except JobError as error:
                if findings.history.pick() is None:  # no trial ended, or all failed: the card shows where the time went
                    minimum = self.job.spec.fairness.minimum_verdict
                    decision = Decision(
                        passed=False, reason=error.reason, message=error.message, minimum_verdict=minimum
                    )
                    self._log_card(findings, None, decision)
                raise
            evidence.model_uri = self._model_uri
            self._log_card(findings, evidence.audit, None)
            self.runs.log_evidence(self.run_id, evidence)

    def _save_and_load(self, model: FairModel) -> Predict:
        prepared = self.prepared
        self.progress.step(f"Auditing the chosen model on {len(prepared.audit):,} unseen rows", "Auditing")
        facts = {tags.SPLIT_SCHEME: prepared.split.scheme, tags.FINGERPRINT: prepared.fingerprint}
        self._model_uri = self._model_uri or log_model(
            model, prepared.seen, facts | {tags.LOSS_NAME: prepared.problem.loss.name}
        )
        return mlflow.pyfunc.load_model(self._model_uri).predict

    def _log_card(self, findings: Findings, audit: Audit | None, decision: Decision | None) -> None:
        card = card_of_search(self.job, self.parts, self.prepared, findings, audit)
        card.decision, card.lineage.run_id, card.lineage.model_uri = decision, self.run_id, self._model_uri
        self.runs.log_card(self.run_id, card)

"""The gate, the version, the alias and the card. This runs every time, so that a revert brings its model back."""

import json
from dataclasses import dataclass
from typing import Any

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Holder, ModelRef, Outcome, Reason

from ..audit.evidence import Evidence
from ..audit.gate import describe, outcome_of, refusal, short
from ..card import words
from ..card.build import governance_of
from ..card.schema import Card, Decision, HolderReport
from ..wording import figure
from . import tags
from .incumbents import Incumbents
from .runs import Runs
from .versions import Versions


@dataclass(frozen=True)
class Publisher:
    job: FairAutoMLJob
    incumbents: Incumbents
    runs: Runs
    versions: Versions
    identity: dict[str, str]

    def publish(self, run_id: str) -> tuple[Outcome, Evidence]:
        evidence, alias = self.runs.evidence(run_id), self.job.spec.registry.alias
        refused = refusal(evidence, self.job.spec.fairness)
        version = self.versions.winner(self.identity[tags.KEY])
        if version and version.run_id != run_id:  # another attempt with the same key got there first
            return self.publish(version.run_id)
        holders = self.incumbents.reports(run_id, evidence.model_uri)
        own = next((holder for holder in holders if holder.alias == alias), None)
        # Going back to an earlier version's inputs is a revert, and a person's decision.
        is_revert = own and version and int(version.version) < int(own.version)
        keeper = own if own and own.same_settings and own.passes and own.clearly_better and not is_revert else None
        if own and not refused and not keeper:
            own.replaced = True

        if version:
            self._update_governance(run_id, version)
        else:
            card = self._finish_card(run_id, refused, holders, keeper)
            if not refused and (version := self._add_version(run_id, card, evidence)).run_id != run_id:
                return self.publish(version.run_id)
        if refused:
            outcome = outcome_of(evidence, refused[0], refused[1] + self._still_in_use(version))
        else:
            if not keeper:
                self.versions.point_alias_at(str(version.version))
            # It is this request's even if the reply to its creation was lost, or the pod that made it.
            is_new = version.tags.get(tags.REQUEST) == self.identity[tags.REQUEST]
            reason = Reason.REGISTERED if is_new else Reason.UNCHANGED
            outcome = outcome_of(evidence, reason, self._success(evidence, version, is_new, keeper))
        outcome.run_id = run_id
        outcome.message = " ".join([outcome.message or "", *(words.failing(h) for h in holders if h.passes is False)])
        outcome.holders = [_for_status(holder) for holder in holders] or None
        if evidence.model_uri:
            outcome.model = ModelRef(uri=evidence.model_uri, name=self.job.model_name)
            if not refused:
                outcome.model.version, outcome.model.holds_alias = str(version.version), not keeper
        return outcome, evidence

    def _finish_card(
        self, run_id: str, refused: tuple[Reason, str] | None, holders: list[HolderReport], keeper: HolderReport | None
    ) -> Card:
        """Before the version is made, so that none is ever without its card."""
        card, alias = self.runs.card(run_id), self.job.spec.registry.alias
        verdicts = self.runs.verdicts_on(card.data.fingerprint, self.identity[tags.AUDIT_SKETCH])
        placed = (
            f", but version {keeper.version} stays @{alias}: it is clearly more accurate" if keeper else f" as @{alias}"
        )
        card.governance, card.holders = governance_of(self.job), holders
        card.decision = Decision(
            passed=not refused,
            reason=refused[0] if refused else Reason.REGISTERED,
            message=f"Nothing was registered. {refused[1]}" if refused else f"It was registered{placed}.",
            minimum_verdict=self.job.spec.fairness.minimum_verdict,
            audits_on_this_data=len(verdicts),
            failed_audits_on_this_data=sum(verdict in ("Inconclusive", "Failed") for verdict in verdicts),
        )
        self.runs.log_card(run_id, card)
        return card

    def _add_version(self, run_id: str, card: Card, evidence: Evidence) -> Any:
        assert card.lineage.model_uri
        lines = words.verdict(card), words.cost(card), f"[Open the model card]({self.runs.card_link(run_id)})"
        description = f"**{card.audit and card.audit.verdict}.** " + " ".join(filter(None, lines))
        version_tags = self.identity | tags.result_tags(card) | {tags.CONFIG: json.dumps(evidence.config)}
        return self.versions.add(card.lineage.model_uri, run_id, version_tags, description)

    def _update_governance(self, run_id: str, version: Any) -> None:
        """The rest of a version's card stays as the reviewer saw it."""
        card = self.runs.card(run_id)
        if card.governance != (governance := governance_of(self.job)):
            card.governance = governance
            self.versions.set_tag(version, tags.OWNER, governance.owner)
            self.runs.log_card(run_id, card)

    def _still_in_use(self, version: Any) -> str:
        """Something may be serving it, so the alias is not ours to take away."""
        alias = self.job.spec.registry.alias
        if version and self.versions.holds_alias(version):
            return f" It was registered earlier as version {version.version}, and is still @{alias}."
        return ""

    def _success(self, evidence: Evidence, version: Any, is_new: bool, keeper: HolderReport | None) -> str:
        audit, alias = evidence.audit, self.job.spec.registry.alias
        assert audit
        subject, finding = (
            f"Version {version.version} of {self.job.model_name}",
            f"{audit.verdict}: {describe(audit.worst)}.",
        )
        if keeper:
            return (
                f"{subject} is registered, but @{alias} stays on version {keeper.version}, which has the same settings,"
                f" still passes and is clearly more accurate ({figure(keeper.loss or 0)} against"
                f" {figure(keeper.new_loss or 0)}); {finding}"
            )
        return f"{subject} {'is now' if is_new else 'has these inputs already, and is'} @{alias}; {finding}"


def _for_status(report: HolderReport) -> Holder:
    return Holder(
        **{name: getattr(report, name) for name in Holder.model_fields} | {"loss": report.loss and short(report.loss)}
    )

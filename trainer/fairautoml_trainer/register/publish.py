"""The gate, the version, the alias and the card. This runs every time, so that a revert brings its model back."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Holder, ModelRef, Outcome, Reason

from ..audit.evidence import Evidence
from ..audit.gate import describe, outcome_of, refusal, short
from ..card import words
from ..card.build import governance_of
from ..card.schema import Card, Decision, HolderReport
from ..permit import Permit
from ..wording import figure
from . import tags
from .aliases import Alias
from .incumbents import CHAMPION
from .runs import Runs
from .versions import Versions

_STANDING: dict[bool | None, Literal["Passes", "Fails", "NotComparable"]] = {
    True: "Passes",
    False: "Fails",
    None: "NotComparable",
}


@dataclass(frozen=True)
class Publisher:
    job: FairAutoMLJob
    runs: Runs
    versions: Versions
    alias: Alias
    permit: Permit
    request_tags: dict[str, str]
    incumbents: Callable[[str, str | None], list[HolderReport]]
    """From a run, and the URI of its model."""

    def publish(self, run_id: str) -> tuple[Outcome, Evidence]:
        alias, search_tags = self.job.spec.registry.alias, self.runs.search_tags(run_id)
        version = self.versions.winner(search_tags[tags.KEY])
        if version and version.run_id != run_id:  # another attempt with the same key got there first
            return self.publish(version.run_id)
        evidence = self.runs.evidence(run_id)
        refused, holders = refusal(evidence, self.job.spec.fairness), self.incumbents(run_id, evidence.model_uri)
        own = next((holder for holder in holders if holder.alias == alias), None)
        # Going back to an earlier version's inputs is a revert, and a person's decision.
        is_revert = own and version and int(version.version) < int(own.version)
        keeper = own if own and own.same_settings and own.passes and own.clearly_better and not is_revert else None

        if version:
            self._update_governance(run_id, version)
        elif not self.runs.registered_in(search_tags[tags.KEY], self.versions.model_identity()):
            if own:
                own.replaced = not refused and not keeper
            card = self._finish_card(run_id, search_tags, refused, holders, keeper)
            if not refused and (version := self._add_version(run_id, search_tags, card, evidence)).run_id != run_id:
                return self.publish(version.run_id)
        number = str(version.version) if version else None
        if version:
            self.runs.mark(run_id, tags.REGISTERED, self.versions.model_identity() or "")
        self.alias.follow(int(number) if number and not refused else None, may_move=not keeper)

        holding = {name: str(each.version) for name, each in self.versions.holding([alias, CHAMPION]).items()}
        if own:
            own.replaced = holding.get(alias) != own.version
        if refused:  # something may be serving it, so the alias is not ours to take away
            in_use = f" It was registered earlier as version {number}, and is still @{alias}."
            outcome = outcome_of(evidence, refused[0], refused[1] + in_use * (holding.get(alias, "") == number))
        else:
            # It is this request's even if the reply to its creation was lost, or the pod that made it.
            is_new = bool(version) and version.tags.get(tags.REQUEST) == self.request_tags[tags.REQUEST]
            message = self._success(evidence, number, is_new, holding.get(alias), keeper)
            outcome = outcome_of(evidence, Reason.REGISTERED if is_new else Reason.UNCHANGED, message)
        outcome.run_id = run_id
        outcome.message = " ".join([outcome.message or "", *(words.failing(h) for h in holders if h.passes is False)])
        outcome.holders = [_for_status(holder) for holder in holders] or None
        if CHAMPION in holding:
            passes = {holder.version: holder.passes for holder in holders} | {number or "": not refused}
            outcome.champion = _STANDING[passes.get(holding[CHAMPION])]
        if evidence.model_uri:
            outcome.model = ModelRef(uri=evidence.model_uri, name=self.job.model_name, alias_version=holding.get(alias))
            if not refused:
                outcome.model.version, outcome.model.holds_alias = number, holding.get(alias, "") == number
        return outcome, evidence

    def _finish_card(
        self,
        run_id: str,
        search_tags: dict[str, str],
        refused: tuple[Reason, str] | None,
        holders: list[HolderReport],
        keeper: HolderReport | None,
    ) -> Card:
        """Before the version is made, so that none is ever without its card."""
        card, alias = self.runs.card(run_id), self.job.spec.registry.alias
        verdicts = self.runs.verdicts_on(card.data.fingerprint, search_tags.get(tags.AUDIT_SKETCH, ""))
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

    def _add_version(self, run_id: str, search_tags: dict[str, str], card: Card, evidence: Evidence) -> Any:
        assert card.lineage.model_uri
        lines = words.verdict(card), words.cost(card), f"[Open the model card]({self.runs.card_link(run_id)})"
        description = f"**{card.audit and card.audit.verdict}.** " + " ".join(filter(None, lines))
        version_tags = search_tags | self.request_tags | tags.result_tags(card)
        version_tags[tags.CONFIG] = json.dumps(evidence.config)
        return self.versions.add(card.lineage.model_uri, run_id, version_tags, description)

    def _update_governance(self, run_id: str, version: Any) -> None:
        """The rest of a version's card stays as the reviewer saw it."""
        card = self.runs.card(run_id)
        if card.governance != (governance := governance_of(self.job)):
            card.governance = governance
            self.permit.obtain()
            self.versions.set_tag(version, tags.OWNER, governance.owner)
            self.runs.log_card(run_id, card)

    def _success(
        self, evidence: Evidence, number: str | None, is_new: bool, holder: str | None, keeper: HolderReport | None
    ) -> str:
        audit, alias, name = evidence.audit, self.job.spec.registry.alias, self.job.model_name
        assert audit
        subject, finding = f"Version {number} of {name}", f"{audit.verdict}: {describe(audit.worst)}."
        place = f"@{alias} is on version {holder}" if holder else f"@{alias} is not set"
        if number is None:
            return (
                f"The version of {name} with these inputs was deleted, so it is not registered again, and {place}."
                " A new rerunToken searches again."
            )
        if keeper:
            return (
                f"{subject} is registered, but @{alias} stays on version {keeper.version}, which has the same settings,"
                f" still passes and is clearly more accurate ({figure(keeper.loss or 0)} against"
                f" {figure(keeper.new_loss or 0)}); {finding}"
            )
        if holder != number:
            return (
                f"{subject} has these inputs, but {place}, and stays so until there is a new version or an edit;"
                f" {finding}"
            )
        return f"{subject} {'is now' if is_new else 'has these inputs already, and is'} @{alias}; {finding}"


def _for_status(report: HolderReport) -> Holder:
    return Holder(
        **{name: getattr(report, name) for name in Holder.model_fields} | {"loss": report.loss and short(report.loss)}
    )

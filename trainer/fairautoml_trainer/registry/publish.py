"""The gate, the version and the alias. This runs every time, so that a revert brings its model back."""

import json
from dataclasses import dataclass, replace
from typing import Any

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec.registry import CHAMPION
from fairautoml_api.status import Incumbent, ModelRef, Outcome, Reason, short

from ..audit.card import words
from ..audit.card.build import decision_of, governance_of
from ..audit.card.schema import DECLARED, Card, IncumbentReport
from ..audit.gate import describe, outcome_of, refusal
from ..audit.result import CHAMPION_STANDINGS, Result
from ..wording import figure
from . import tags
from .aliases import Alias
from .permit import Permit
from .runs import Runs
from .versions import Versions


@dataclass(frozen=True)
class Publisher:
    job: FairAutoMLJob
    runs: Runs
    versions: Versions
    permit: Permit
    request_tags: dict[str, str]

    def publish(self, key: str, result: Result) -> Result:
        run_id, version = result.card.lineage.run_id or "", self.versions.winner(key)
        refused = refusal(result.evidence, self.job.spec.fairness)
        if not version and not self.runs.registered_in(key, self.versions.model_identity()):
            if (card := self.decided_card(result)) != result.card:  # the gate or an alias has changed since the search
                self.runs.log_card(card)
            result = replace(result, card=card)
            version = None if refused else self._add_version(key, result)
        if version and version.run_id != run_id:  # another attempt with the same key got there first
            incumbents = [
                each.model_copy(update={"new_loss": None, "clearly_better": False}) for each in result.incumbents
            ]
            return self.publish(key, replace(self.runs.result(version.run_id), incumbents=incumbents))
        incumbents, number = self._incumbents(result), str(version.version) if version else None
        better = self._better_incumbent(incumbents, number)
        if version:
            self._update_card(result.card, version)
            self.runs.mark(run_id, tags.REGISTERED, self.versions.model_identity() or "")
        alias = Alias(self.runs.client, self.job, self.permit)
        alias.follow(int(number) if number and not refused else None, may_move=not better)
        return replace(result, outcome=self._outcome(result, version, incumbents, better))

    def decided_card(self, result: Result) -> Card:
        """Returns the card with what only the registry knows. It is stored before the version, which links to it."""
        alias, incumbents = self.job.spec.registry.alias, self._incumbents(result)
        decision, better = decision_of(result.evidence, self.job), self._better_incumbent(incumbents, None)
        verdicts = self.runs.verdicts_on(result.evidence.data)
        decision.audits_on_this_data = len(verdicts)
        decision.failed_audits_on_this_data = sum(verdict in ("Inconclusive", "Failed") for verdict in verdicts)
        if decision.passed:
            stays = better and f", but version {better.version} stays @{alias}: it is clearly more accurate"
            decision.reason, decision.message = Reason.REGISTERED, f"It passed the gate{stays or f' for @{alias}'}."
        else:
            decision.message = f"Nothing was registered. {decision.message}"
        for each in incumbents:
            each.replaced = each.alias == alias and decision.passed and not better
        changes = {"decision": decision, "holders": incumbents, "governance": governance_of(self.job)}
        return result.card.model_copy(update=changes)

    def _incumbents(self, result: Result) -> list[IncumbentReport]:
        """Those that hold the aliases now, other than the result's own version."""
        known, reports = {report.version: report for report in result.incumbents}, []
        declared = next((report for report in result.incumbents if report.source), None)
        for alias, version in self.versions.holding().items():
            why = "the table was not at hand while it had the alias"
            report = known.get(
                number := str(version.version), IncumbentReport(alias="", version=number, not_comparable=why)
            )
            if declared and alias == CHAMPION and tags.SPLIT_SCHEME not in version.tags:  # so it is the one in use
                report, declared = declared.model_copy(update={"version": number}), None
            if version.run_id != result.card.lineage.run_id:
                reports.append(report.model_copy(update={"alias": alias, "replaced": False}))
        return [*reports, *([declared.model_copy(update={"alias": DECLARED, "version": ""})] if declared else [])]

    def _better_incumbent(self, incumbents: list[IncumbentReport], number: str | None) -> IncumbentReport | None:
        """The one that keeps the job's alias, unless this is a revert to an earlier version: a person's choice."""
        for each in incumbents:
            is_better = each.alias == self.job.spec.registry.alias and each.same_settings and each.clearly_better
            if is_better and each.passes and not (number and int(number) < int(each.version)):
                return each
        return None

    def _add_version(self, key: str, result: Result) -> Any:
        card, run_id = result.card, result.card.lineage.run_id or ""
        link = f"[Open the model card]({self.runs.card_link(run_id)})"
        lines = words.verdict(card), words.decision(card), words.cost(card), link
        description = f"**{card.audit and card.audit.verdict}.** " + " ".join(filter(None, lines))
        own = tags.search_tags(self.job, key, card.data) | self.request_tags | tags.result_tags(card)
        own[tags.CONFIG] = json.dumps(result.evidence.config)
        return self.versions.add(card.lineage.model_uri or "", run_id, own, description)

    def _update_card(self, card: Card, version: Any) -> None:
        """Gives it its version and any new governance. The rest stays as the reviewer saw it."""
        is_edited, number = card.governance != (governance := governance_of(self.job)), str(version.version)
        if is_edited:
            self.permit.obtain()
            self.versions.set_tag(version, tags.OWNER, governance.owner)
        if is_edited or (card.version != number and card.format_version > 1):
            self.runs.log_card(card.model_copy(update={"governance": governance, "version": number}))

    def _outcome(
        self, result: Result, version: Any, incumbents: list[IncumbentReport], better: IncumbentReport | None
    ) -> Outcome:
        evidence, alias, name = result.evidence, self.job.spec.registry.alias, self.job.model_name
        holding = {each: str(held.version) for each, held in self.versions.holding().items()}
        number, refused = str(version.version) if version else None, refusal(evidence, self.job.spec.fairness)
        holds_alias = holding.get(alias, "") == number
        # It is this request's even if the reply to its creation was lost, or the pod that made it.
        is_new = bool(version) and version.tags.get(tags.REQUEST) == self.request_tags[tags.REQUEST]
        subject = f"Version {number} of {name}"
        place = f"@{alias} is on version {holding[alias]}" if alias in holding else f"@{alias} is not set"
        if refused:  # something may be serving it, so the alias is not ours to take away
            message = (
                refused[1] + f" It was registered earlier as version {number}, and is still @{alias}." * holds_alias
            )
        elif not version:
            message = f"The version of {name} with these inputs was deleted, so it is not registered again, and {place}"
        elif better:
            message = (
                f"{subject} is registered, but @{alias} stays on version {better.version}, which has the same settings,"
                f" still passes and is clearly more accurate ({figure(better.loss or 0)} against"
                f" {figure(better.new_loss or 0)})"
            )
        elif holds_alias:
            message = f"{subject} {'is now' if is_new else 'has these inputs already, and is'} @{alias}"
        else:
            message = f"{subject} has these inputs, but {place}, and stays so until there is a new version or an edit"
        if evidence.audit and not refused:
            message += f"; {evidence.audit.verdict}: {describe(evidence.audit)}."
        outcome = outcome_of(
            evidence, refused[0] if refused else Reason.REGISTERED if is_new else Reason.UNCHANGED, message
        )
        for each in incumbents:
            each.replaced, each.loss = holding.get(each.alias, "") != each.version, each.loss and short(each.loss)
            each.changed = each.changed and short(each.changed)
        warnings = [words.failing(each) for each in incumbents if each.passes is False]
        warnings += ["Its card could not be drawn in full."] * (not result.card.breakdowns)
        outcome.message, outcome.run_id = " ".join([outcome.message or "", *warnings]), result.card.lineage.run_id
        outcome.holders = [Incumbent.model_validate(each.model_dump()) for each in incumbents] or None
        if CHAMPION in holding:
            passes = {each.version: each.passes for each in incumbents} | {number or "": not refused}
            outcome.champion = CHAMPION_STANDINGS[passes.get(holding[CHAMPION])]
        if evidence.model_uri:
            outcome.model = ModelRef(uri=evidence.model_uri, name=name, tracking_uri=self.runs.server.shown)
            outcome.model.alias_version = holding.get(alias)
            if not refused:
                outcome.model.version, outcome.model.holds_alias = number, holds_alias
        return outcome

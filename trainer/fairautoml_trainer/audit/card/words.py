"""The sentences that open a card, and a version's description."""

from fairautoml_api.status import ConstraintResult

from ...losses import LOSSES, Error
from ...wording import figure
from .schema import Card, IncumbentReport

_VERDICTS = {
    "Confirmed": "within its fairness limits, by more than chance could explain",
    "Passed": "within its fairness limits as measured, but these rows cannot rule out a true figure outside one",
    "Inconclusive": "outside a fairness limit as measured, but these rows cannot rule out a true figure within it",
    "Failed": "outside a fairness limit, by more than chance could explain",
}


def headline(card: Card) -> str:
    if card.audit is None or card.audit.is_no_better_than_a_constant:
        return "No model to use"
    if card.decision and not card.decision.passed and card.audit.verdict in ("Confirmed", "Passed"):
        if card.audit.reads_attributes and card.lineage.spec["fairness"]["attributesAtPrediction"] == "Forbid":
            return "Refused, as it reads an attribute"
        return "Passed, but the spec asks for Confirmed"
    return card.audit.verdict


def is_beyond_tolerance(card: Card) -> bool:
    """Of a search that gave no model."""
    is_fairest = card.lineage.spec["fairness"].get("objective") == "Fairest"
    return is_fairest and card.search is not None and any(each.fair for each in card.search.trials)


def verdict(card: Card) -> str:
    if card.audit is None and is_beyond_tolerance(card):
        return "The models that meet the fairness limits lose more than the spec tolerates."
    if card.audit is None:
        return "The search found no model that was both useful and within the fairness limits."
    if card.audit.is_no_better_than_a_constant:
        return "The model is no better than giving everyone the same answer, so its fairness means nothing."
    rows = "rows that it never saw" if card.search else "the audit rows"
    if card.audit.evidence == "CrossFitted":
        rows = "all the rows, each decided without having been trained on (CrossFitted)"
    rows += ", of those since the population shifted" * bool(card.data.past_rows)
    return f"On {rows}, the model is {_VERDICTS[card.audit.verdict]}."


def decision(card: Card) -> str | None:
    """Which decision the verdict is for."""
    if (audit := card.audit) is None:
        return None
    if (cut := audit.cut_off) is None:
        return "The verdict is for the model's own answers, as predict gives them, and for no cut-off on its scores."
    spec, whose = card.lineage.spec.get("decision", {}), "the model's own decision"
    if not cut.is_the_models_own:
        whose = "the spec's decision, made from the model's probabilities"
    asked = f" (the spec asks for {spec['favorableRate'] * 100:g}%)" if "favorableRate" in spec else ""
    text = f"The verdict is for {whose}, which gives the label {cut.label} to {cut.rate:.1%} of the audit rows{asked}"
    if cut.threshold is not None:
        text += f", and the label {cut.positive_label} where its probability is over {cut.threshold:.4g}"
    if not audit.range:
        return f"{text}. It says nothing of any other cut-off."
    low, high = (audit.range[end].favorable_rate * 100 for end in (0, -1))
    return f"{text}; and for every favourable rate from {low:g}% to {high:g}%. It says nothing of other rates."


def cost(card: Card) -> str | None:
    if (audit := card.audit) is None:
        return None
    if audit.loss is None or audit.constant_loss is None:
        return "The table has no outcomes, so nothing here shows how accurate the model is."
    own = f"Its {LOSSES[card.loss_name].description} is {figure(audit.loss)}"
    constant = f"Giving everyone the same answer would have {figure(audit.constant_loss)}."
    if audit.unconstrained_loss is None:
        return f"{own}. There is no unconstrained model to show what fairness cost. {constant}"
    extra = audit.loss - audit.unconstrained_loss
    if not LOSSES[card.loss_name].is_for_regression:  # so that the figures add up as they are shown
        extra = round(round(audit.loss, 3) - round(audit.unconstrained_loss, 3), 3)
    sentence = f"fairness cost about {figure(extra)}" if extra > 0 else "fairness cost nothing that these rows show"
    if extra > 0 and LOSSES[card.loss_name] is Error:
        sentence += f", or {extra * 1000:.0f} more wrong decisions in 1,000"
    return f"{own}, against {figure(audit.unconstrained_loss)} without the limits: {sentence}. {constant}"


def limit(result: ConstraintResult) -> str:
    kind = "gap at most" if result.max_difference else "ratio at least" if result.min_ratio else "group loss at most"
    return f"{kind} {result.limit:,.12g}"


def failing(incumbent: IncumbentReport) -> str:
    why = (
        f"its verdict is {incumbent.verdict}"
        if incumbent.verdict in ("Inconclusive", "Failed")
        else "the gate would refuse it"
    )
    if incumbent.source:
        return f"The model in use ({incumbent.source}) does not pass: on the audit rows {why}."
    held = "was" if incumbent.replaced else "is still"
    where = f"on the new audit rows {why}"
    if incumbent.recent_verdict == "Failed":
        where = f"it fails on the {incumbent.recent_rows:,} rows that have arrived since it was trained"
    return f"Version {incumbent.version}, which {held} @{incumbent.alias}, no longer passes: {where}."

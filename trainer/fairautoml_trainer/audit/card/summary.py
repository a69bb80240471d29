"""The answers on a card's first screen: whom the verdict leaves out, what else was to be had, what changes, and what
a reviewer should be wary of."""

from collections.abc import Iterator

import numpy as np

from fairautoml_api.status import ConstraintResult

from ...data.groups import BLANK
from ...losses import LOSSES
from ...wording import figure, listing
from .schema import DECLARED, Card, FrontierPoint, IncumbentReport
from .words import is_beyond_tolerance

# Of a feature that is shuffled: the share of decisions that change, and how many of those were right on balance.
_MANY_DECISIONS, _NO_ACCURACY = 0.05, 0.1
_A_PROXY, _GIVEN_AWAY = 0.3, 0.9
# As a share of the strongest feature's effect; and the correlation of an effect with the plain model's.
_A_REAL_EFFECT, _OPPOSITE = 0.05, -0.5


def not_covered(card: Card) -> Iterator[str]:
    audit = card.audit
    for result in audit.constraints if audit else ():
        groups = [each for each in audit.groups if each.constraint == result.name] if audit else []
        if exempt := {each.group: None for each in groups if not each.constrained and each.rows}:
            share = sum(each.rows for each in groups if not each.constrained) / sum(each.rows for each in groups)
            named = [f"the groups {listing(own)}"] if (own := [name for name in exempt if name != BLANK]) else []
            who = " or ".join([*named, *["people whose attribute is blank"] * (BLANK in exempt)])
            yield f"{result.name} does not cover {who}: {_share(share)} of the rows."
    if blanks := card.data.blank_targets:
        needing = [each.name for each in audit.constraints if each.coverage] if audit else []
        counted = "every figure" if card.format_version == 1 else " and ".join(["the loss", *needing])
        yield f"{blanks:,} applicants have no outcome, and are left out of {counted}."
    fairness = card.lineage.spec["fairness"]
    limited = dict.fromkeys(name for each in fairness["constraints"] for name in each["attributes"])
    if reported := [name for name in fairness.get("reportedAttributes", []) if name not in limited]:
        yield f"Groups by {listing(reported)} are reported, but held to no limit."
    yield f"No attribute but {listing(limited)} has a limit, and people unlike the table's were not examined."


def alternatives(card: Card) -> Iterator[str]:
    if not (points := card.frontier):
        return
    best = None
    pick, fairest = next((each for each in points if each.picked), None), points[-1]
    if (tolerance := card.lineage.spec["fairness"].get("maxLossIncrease")) is not None:
        fairness = card.lineage.spec["fairness"]
        base = "the model in use" if fairness["lossMeasuredFrom"] == "Incumbent" else "the unconstrained model"
        best = next((each for each in reversed(points) if each.affordable), None)
        if best is None:
            found = "No model is surely within that"
        else:
            found = f"Within that, {'this is the fairest' if best is pick else f'the fairest has {_value(card, best)}'}"
        yield f"The spec tolerates {tolerance * 100:g}% more loss than {base} has. {found}."
    elif pick:
        best = [each for each in points if each.extra_loss.lower <= 0][-1]
        if _worst(card, best).severity[1] < _worst(card, pick).severity[1]:
            own = f"{_value(card, best)}, against this one's {figure(pick.value)}"
            yield f"The fairest alternative that is not measurably less accurate has {own}."
        else:
            yield (
                "Every fairer alternative is measurably less accurate."
                if fairest is not pick
                else "The search found no fairer model."
            )
    if fairest is not pick and (fairest is not best or not pick):
        if pick and len(fairer := points[points.index(pick) + 1 :]) > 1:
            middle = fairer[len(fairer) // 2 - 1]
            yield f"Halfway to the fairest, {figure(middle.value)} costs {_price(card, middle)}."
        base, result = "this model" if pick else "the unconstrained model", _worst(card, fairest)
        yield f"The fairest that was found has {_value(card, fairest)}, for {_price(card, fairest)} than {base}."
        if not pick and is_beyond_tolerance(card):
            within = [each for each in points if all(own.verdict == "Confirmed" for own in each.constraints)]
            yield from (f"Meeting the limits surely costs {_price(card, each)}." for each in within[:1])
        elif not pick:
            yield f"So a limit of about {figure(result.lower if result.min_ratio else result.upper)} could be met."
    if card.search:
        learners = " and ".join(dict.fromkeys(each.learner for each in card.search.trials))
        yield f"These come from {len(card.search.trials):,} trials of {learners}."


def name_of(incumbent: IncumbentReport) -> str:
    if incumbent.alias == DECLARED and not incumbent.version:
        return f"The model in use ({incumbent.source})"
    return f"Version {incumbent.version} (@{incumbent.alias})"


def beside(card: Card) -> Iterator[str]:
    for each in card.holders:
        if each.not_comparable or each.loss is None:
            text = f"is not comparable: {each.not_comparable}."
        else:
            worst = max(each.constraints, key=lambda result: result.severity)
            loss = f"{LOSSES[each.loss_name or card.loss_name].description} {figure(each.loss)}"
            ours = "" if each.new_loss is None else f", against this model's {figure(each.new_loss)} on the same rows"
            text = f"is {each.verdict}, with {worst.name} {figure(worst.value)}, and has {loss}{ours}."
        if each.recent_rows:
            text += (
                f" On the {each.recent_rows:,} rows that have arrived since its training, it is {each.recent_verdict}."
            )
        if each.changed is not None and card.breakdowns and card.breakdowns[0].positive_label is None:
            text += f" Predictions move by {figure(each.changed)} on average."
        elif each.changed is not None:
            gained, lost = each.changes[0].gained, each.changes[0].lost
            both = (
                f": {gained.value:.1%} gain the favourable label, and {lost.value:.1%} lose it"
                if gained and lost
                else ""
            )
            text += f" {each.changed:.1%} of its decisions would change{both}."
        yield f"{name_of(each)} {text}"


def red_flags(card: Card) -> Iterator[str]:
    directions = card.audit.directions if card.audit else []
    if turned := dict.fromkeys([*(each.feature for each in directions if each.turned), *_reversed_effects(card)]):
        yield f"Mitigation turned round the direction of {listing(turned)}."
    is_rate = bool(card.breakdowns and card.breakdowns[0].positive_label is not None)
    for each in card.drivers if is_rate else ():
        proxy = next((own for own in card.proxies if own.feature == each.feature and own.association >= _A_PROXY), None)
        worth = each.loss_increase if each.unconstrained_loss_increase is None else each.unconstrained_loss_increase
        is_idle = worth is not None and worth < _NO_ACCURACY * each.change
        if proxy and is_idle and each.change >= _MANY_DECISIONS:
            moves = f"{listing([each.feature])} moves {each.change:.0%} of the decisions"
            yield f"{moves}, adds almost no accuracy, and is a proxy for {listing([proxy.attribute])}."
    for joint in card.joint_proxies or ():
        if joint.auc >= _GIVEN_AWAY:
            told = f"they tell {listing([joint.group])} from the others with an AUC of {joint.auc:.2f}"
            by = f"mostly by {listing(joint.features, 4)}"
            yield f"The features give {listing([joint.attribute])} away: {told}, {by}."


def _reversed_effects(card: Card) -> Iterator[str]:
    """Categories have no direction to keep, but their order can be reversed all the same."""
    both = [each for each in card.effects if each.unconstrained]
    least = _A_REAL_EFFECT * max((np.ptp(each.unconstrained) for each in both), default=0)
    for each in both:
        is_real = min(np.ptp(each.model), np.ptp(each.unconstrained)) > least
        if is_real and np.corrcoef(each.model, each.unconstrained)[0, 1] < _OPPOSITE:
            yield each.feature


def _worst(card: Card, point: FrontierPoint) -> ConstraintResult:
    """The constraint that the frontier's `value` is of."""
    first = card.frontier[0]
    return point.constraints[[each.value for each in first.constraints].index(first.value)]


def _value(card: Card, point: FrontierPoint) -> str:
    return f"{_worst(card, point).name} {figure(point.value)} ({figure(point.lower)} to {figure(point.upper)})"


def _price(card: Card, point: FrontierPoint) -> str:
    extra = point.extra_loss.value / ((point.loss - point.extra_loss.value) or 1)
    return f"{abs(extra):.1%} {'more' if extra > 0 else 'less'} {LOSSES[card.loss_name].description}"


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"

"""With a reference, each group is compared with it, and no two others with each other."""

import numpy as np
import pytest

from fairautoml_api.errors import JobError
from tables import judged, loans, prepared
from trials import FIRST, audited, by


def three_groups(rows, seed=0):
    """`mid` lies between the others, which are twice as far from each other."""
    table, random = loans(rows, seed, advantage=0), np.random.default_rng(seed + 50)
    level = random.integers(3, size=rows)
    merit = table.income + 0.7 * level + random.normal(scale=0.5, size=rows)
    return table.assign(
        sex=np.array(["low", "mid", "top"])[level],
        club=level + random.normal(scale=0.3, size=rows),
        decision=np.where(merit > 0.7, "grant", "refuse"),
    )


def limit(reference, **bound):
    named = {"referenceGroup": reference} if reference else {}
    return [{"attributes": ["sex"], "metric": "DemographicParity"} | bound | named]


@pytest.mark.parametrize("bound", [{"maxDifference": 0.3}, {"minRatio": 0.45}])
def test_the_audit_measures_only_against_the_reference(bound):
    results = {}
    for reference in (None, "MID"):
        rows = prepared(three_groups(12_000), constraints=limit(reference, **bound)).audit_set
        decisions = (rows.frame.income + 0.7 * rows.frame.club > 0.7) * 1
        (results[reference],) = judged(rows, decisions.to_numpy()).constraints
    low, mid, top = decisions.groupby(rows.frame.sex).mean()
    expected = (min(low / mid, mid / top), low / top) if "minRatio" in bound else (max(mid - low, top - mid), top - low)
    assert (results["MID"].value, results[None].value) == pytest.approx(expected)
    assert results["MID"].lower < results["MID"].value < results["MID"].upper
    assert (results["MID"].verdict in ("Passed", "Confirmed"), results[None].verdict) == (True, "Failed")


@pytest.mark.parametrize("proposal", [FIRST, by("XGBoost", "ExponentiatedGradient")])
def test_mitigation_closes_only_the_gaps_to_the_reference(proposal):
    fields = {"constraints": limit("mid", maxDifference=0.15), "search": {"mitigation": proposal.mitigation}}
    result, _ = audited(three_groups(12_000), proposal, **fields)
    new = three_groups(30_000, seed=1)
    low, mid, top = new.assign(said=result.model.predict(new) == "grant").groupby("sex").said.mean()
    assert max(mid - low, top - mid) <= 0.15 < top - low
    assert [group.model.is_reference for group in result.card.breakdowns[0].groups] == [False, True, False]
    assert result.card.breakdowns[0].groups[2].model.impact_ratio.value > 1


def test_a_reference_that_is_no_group_is_refused_with_the_groups():
    with pytest.raises(JobError, match="set it to one of 'female', 'male'"):
        prepared(constraints=limit("men", maxDifference=0.2))

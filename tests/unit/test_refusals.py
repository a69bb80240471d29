"""One round of edits is enough, and advice never leads to a weaker verdict."""

import re

import numpy as np
import pytest
from ruamel.yaml import YAML

from applicants import any_of, labelled, people, settings
from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_trainer.audit.gate import shortcoming
from tables import job, judged, prepare, prepared
from testbed.manifests import manifest


def pasted(document, fields):
    if not isinstance(fields, dict):
        return fields
    return document | {name: pasted(document.get(name, {}), value) for name, value in fields.items()}


def test_all_refusals_come_at_once_with_fields_that_settle_them():
    table = people(3000).assign(sex=np.where(np.arange(3000) < 12, "X", any_of(["F", "M"], 3000)))
    table = labelled(table, table.x).assign(
        ratio=np.where(np.arange(3000) % 50, table.x.abs().astype(str), "Exempt"),
        opened=any_of(["01/02/2024", "03/04/2024", "05/06/2024"], 3000),
    )
    document = manifest(**settings({"maxDifference": None, "minRatio": 0.99}))
    with pytest.raises(JobError) as refusal:
        prepare(table, validate(FairAutoMLJob, document).spec)
    message, fields = refusal.value.message.split("into the job:\n")
    for cause in ("'ratio'", "'opened'", "favorableLabel", "GroupTooSmall", "LimitNotMeasurable"):
        assert cause in message
    assert re.search(r"would be Passed 9\d% of the time", message)
    assert "minimumVerdict" not in message

    chosen = YAML(typ="safe").load(re.sub('"<(.*?) or .*?>"', r'"\1"', fields))
    assert prepare(table, validate(FairAutoMLJob, pasted(document, chosen)).spec).power[0].chance > 0.7


@pytest.mark.parametrize(("men_more", "verdict"), [(0.5, "Failed"), (0.14, "Inconclusive")])
def test_a_refused_model_is_not_told_to_loosen_the_limit_or_the_gate(men_more, verdict):
    unseen = prepared().audit_set
    is_man, turn = unseen.sample.groups[0] == 1, np.arange(len(unseen.sample)) % 100 / 100
    audit = judged(unseen, (turn < 0.3 + men_more * is_man) * 1).model_copy(update={"loss": 0.1})
    _, message = shortcoming(audit, job().spec.fairness)
    assert audit.verdict == verdict
    assert not re.search("loosen|lower|raise|set ", message.partition(";")[2])

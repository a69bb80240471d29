"""What every learner must do under every mitigation. A new entry in either table is tested here by itself."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_api.spec.fairness import RATE_METRICS
from fairautoml_api.spec.mitigations import MITIGATIONS as TAKES
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.mitigation import MITIGATIONS
from fairautoml_trainer.serving.by_group import GroupCutoffs
from fairautoml_trainer.serving.model import FairModel
from tables import job, loans, prepared, small_config, validate_on
from testbed.manifests import TARGETS

FRAME = loans(1500)
FRAME.loc[::17, "income"] = FRAME.loc[::19, "region"] = FRAME.loc[::23, "sex"] = None
GROUP_LOSS = {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 6e7}
ON_CLASSES = [
    *({"metric": metric} | limit for metric in RATE_METRICS for limit in ({"maxDifference": 0.1}, {"minRatio": 0.8})),
    GROUP_LOSS | {"maxLoss": 0.4},
]


def settings(task, mitigation):
    """Those of the first job that the mitigation takes, if any."""
    fairness = {"attributesAtPrediction": "Allow", "minimumVerdict": "Inconclusive", "margin": "None"}
    for constraint in [GROUP_LOSS] if task == "Regression" else ON_CLASSES:
        tried = {"task": task, "constraints": [{"attributes": ["sex"]} | constraint], "fairness": fairness}
        with suppress(JobError):
            job(**tried, search={"mitigation": mitigation})
            return tried | {"search": {"mitigation": mitigation}}
    return None


@pytest.mark.parametrize("mitigation", TAKES)
def test_some_job_can_use_it(mitigation):
    assert any(settings(task, mitigation) for task in TARGETS)


@pytest.mark.parametrize("learner", LEARNERS.built_in)
@pytest.mark.parametrize(
    ("task", "mitigation"),
    [(task, name) for task in TARGETS for name in (None, *TAKES) if settings(task, name)],
)
def test_it_fits_saves_loads_and_answers_a_row_alike_alone_in_a_batch_and_shuffled(task, mitigation, learner, tmp_path):
    data = prepared(FRAME, **settings(task, mitigation))
    recipe = Recipe(LEARNERS[learner](), small_config(learner, data.problem), data.problem, seed=0)
    predictor = MITIGATIONS[mitigation](recipe) if mitigation else recipe.fit_plain()
    assert validate_on(data.problem, predictor).useful

    data.model(predictor).save(tmp_path)
    model, rows = FairModel.load(tmp_path), data.audit_set.frame
    assert ("sex" in model.columns) == bool(mitigation and TAKES[mitigation].reads_attributes)
    answers = pd.Series(model.predict(rows[model.columns]), rows.index)
    decisions, labels = predictor.predict(data.audit_set.sample.rows), data.problem.target.labels
    assert np.array_equal(answers, np.array(labels)[decisions] if labels else decisions)
    scores = np.asarray(model.predict(rows, {"score": True}))
    if not isinstance(predictor, GroupCutoffs):  # whose cut-offs differ by group
        assert np.array_equal(
            scores.argmax(axis=1) if scores.ndim == 2 else scores > 0.5 if labels else scores, decisions
        )
    shuffled = rows.sample(frac=1, random_state=0)
    assert np.array_equal(model.predict(shuffled), answers[shuffled.index])
    for index, row in shuffled[:15].iterrows():
        assert model.predict(pd.DataFrame([row.to_dict()]))[0] == answers[index]

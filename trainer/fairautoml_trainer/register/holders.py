"""Judges the versions that hold the job's alias and champion on this run's audit rows."""

from collections.abc import Callable
from functools import cache
from typing import Any

import mlflow
import numpy as np

from fairautoml_api.resource import FairAutoMLJob

from ..audit.gate import shortcoming
from ..audit.judging import UnreadableAnswers, decisions_of, judge
from ..card.schema import HolderReport
from ..prepare import Prepared
from ..prepare.unseen import Unseen
from . import tags
from .key import settings_key
from .versions import Versions

CHAMPION = "champion"


class _NotComparable(Exception):
    pass


def judge_holders(
    job: FairAutoMLJob, prepared: Prepared, versions: Versions, run_id: str, model_uri: str | None
) -> list[HolderReport]:
    """This run's own version is left out."""
    unseen, new_decisions = (
        prepared.unseen,
        cache(lambda: _decisions(model_uri, prepared.unseen) if model_uri else None),
    )
    reports: dict[str, HolderReport] = {}
    holders = []
    for alias, version in versions.holding([job.spec.registry.alias, CHAMPION]).items():
        if version.run_id != run_id:
            if version.version not in reports:
                reports[version.version] = _report(job, unseen, prepared.split.scheme, version, new_decisions)
            holders.append(reports[version.version].model_copy(update={"alias": alias}))
    return holders


def _report(
    job: FairAutoMLJob, unseen: Unseen, scheme: str, version: Any, new_decisions: Callable[[], np.ndarray | None]
) -> HolderReport:
    report = HolderReport(alias="", version=str(version.version))
    try:
        decisions = _comparable_decisions(job, unseen, scheme, version)
    except _NotComparable as why:
        report.not_comparable = str(why)
        return report
    audit, new = judge(unseen, decisions), new_decisions()
    report.loss, report.verdict, report.constraints = audit.loss, audit.verdict, audit.constraints
    report.passes = shortcoming(audit, job.spec.fairness.minimum_verdict) is None
    report.same_settings = version.tags.get(tags.SETTINGS) == settings_key(job)
    report.clearly_better = new is not None and unseen.loss.clearly_beats(unseen.sample, decisions, new)
    return report


def _comparable_decisions(job: FairAutoMLJob, unseen: Unseen, scheme: str, version: Any) -> np.ndarray:
    if tags.SPLIT_SCHEME not in version.tags:
        raise _NotComparable("no FairAutoMLJob made it, so it may have been trained on these audit rows")
    if version.tags[tags.SPLIT_SCHEME] != scheme:
        raise _NotComparable("its rows were split in another way, so it may have been trained on these audit rows")
    if version.tags.get(tags.TARGET) != job.spec.data.target:
        raise _NotComparable("it predicts another column")
    try:
        return _decisions(f"models:/{version.name}/{version.version}", unseen)
    except UnreadableAnswers as error:
        raise _NotComparable(str(error)) from None
    except Exception as error:  # its text can quote the rows
        raise _NotComparable(f"it did not load, or did not take these rows ({type(error).__name__})") from None


def _decisions(model_uri: str, unseen: Unseen) -> np.ndarray:
    answers = mlflow.pyfunc.load_model(model_uri).get_raw_model().predict(unseen.frame)
    return decisions_of(answers, unseen.loss.target, len(unseen.sample))

"""Ten months of applicants, of whom the last three differ. The champion knows seven; does retraining answer?"""

import argparse
import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize
from sklearn.ensemble import HistGradientBoostingClassifier

from fairautoml_api import API_VERSION, KIND
from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_trainer.audit.card.schema import IncumbentReport
from fairautoml_trainer.audit.gate import refusal
from fairautoml_trainer.audit.incumbents import StoredModel
from fairautoml_trainer.audit.result import Result
from fairautoml_trainer.data.layout import Table
from fairautoml_trainer.data.sets import DataFacts
from fairautoml_trainer.pipeline import Progress, train
from fairautoml_trainer.registry import Registry

from . import markdown
from .population.cells import Limit
from .population.populations import POPULATIONS
from .population.truth import judge

_ROWS_A_MONTH, _SHIFT_AFTER, _ROWS_OF_THE_TRUTH = 4000, 7, 60_000
_FALL = 0.3
"""By this share, the least favoured group's mean chance of the favourable label falls."""
_CELLS = {"income": ("parity", 0.05), "employment": ("parity", 0.05), "hmda": ("ratio", 0.8)}
_OUTPUT = Path(__file__).with_name("output") / "shift.jsonl"


@dataclass
class Aliases(Registry):
    """The versions behind candidate and champion, without a server."""

    versions: dict[str, Result] = field(default_factory=dict)

    def incumbents(self, facts: DataFacts) -> Iterator[StoredModel]:
        for number, own in reversed(self.versions.items()):
            verdict = own.evidence.audit.verdict if own.evidence.audit else None
            yield StoredModel(
                IncumbentReport(alias="", version=number), own.model, own.evidence.data.split_scheme, verdict
            )


def _months(name: str, folder: Path, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Nine months of a table, and many applicants of the tenth. Nobody is in both, or in two months."""
    own, random = POPULATIONS[name], np.random.default_rng(seed)
    people = own.read(folder).sample(frac=1, random_state=seed).reset_index(drop=True)
    features = people.drop(columns=[own.target, own.attribute])
    features = features.apply(lambda cells: cells if cells.dtype.kind in "if" else pd.factorize(cells)[0])
    is_favored, before = people[own.target] == own.favorable, _SHIFT_AFTER * _ROWS_A_MONTH
    merit = HistGradientBoostingClassifier(random_state=0).fit(features[:before], is_favored[:before])
    chances, others = merit.predict_proba(features[before:])[:, 1], people[before:]
    is_least = (others[own.attribute] == is_favored.groupby(people[own.attribute]).mean().idxmin()).to_numpy()
    chances = chances[is_least]
    tilt = optimize.brentq(
        lambda k: np.average(chances, weights=np.exp(-k * chances)) / chances.mean() - 1 + _FALL, 0, 50
    )
    weights = np.ones(len(others))
    weights[is_least] = np.exp(-tilt * chances) / np.exp(-tilt * chances).mean()
    is_in_the_table = np.arange(len(others)) < len(others) * 0.6
    applies = is_in_the_table & (random.random(len(others)) < weights / np.quantile(weights, 0.995))
    table = pd.concat([people[:before], others[applies][: 2 * _ROWS_A_MONTH]], ignore_index=True)
    assert len(table) == before + 2 * _ROWS_A_MONTH
    capped = np.minimum(weights, np.quantile(weights, 0.995))[~is_in_the_table]
    tenth = others[~is_in_the_table].sample(_ROWS_OF_THE_TRUTH, weights=capped, replace=True, random_state=seed)
    return table.assign(month=1 + table.index // _ROWS_A_MONTH), tenth.reset_index(drop=True)


def _job(name: str, by_time: bool) -> FairAutoMLJob:
    own, (kind, bound) = POPULATIONS[name], _CELLS[name]
    data = {"uri": name, "target": own.target, "positiveLabel": own.positive, "favorableLabel": own.favorable}
    limit = {"minRatio" if kind == "ratio" else "maxDifference": bound}
    spec = {
        "data": data | ({"timeColumn": "month"} if by_time else {"exclude": ["month"]}),
        "fairness": {"constraints": [{"attributes": [own.attribute], "metric": "DemographicParity", **limit}]},
        "search": {"budget": "30s", "parallelism": 1},
    }
    return validate(FairAutoMLJob, {"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": name}, "spec": spec})


def _life(folder: Path, name: str, by_time: bool, seed: int) -> dict[str, Any]:
    (table, tenth), job, aliases, runs = _months(name, folder, seed), _job(name, by_time), Aliases(), []
    limits = [Limit(*_CELLS[name], POPULATIONS[name].attribute)]
    for month in (_SHIFT_AFTER, _SHIFT_AFTER + 1, _SHIFT_AFTER + 2):
        try:
            result = train(job, lambda: Table(table[table.month <= month]), aliases, Progress())  # noqa: B023
        except JobError as error:
            runs.append({"reason": error.reason, "flags": any(e.passes is False for e in error.outcome.holders or [])})
            continue
        refused, champion = refusal(result.evidence, job.spec.fairness), result.incumbents[-1:]
        run = {"reason": refused[0] if refused else "Registered", "past": result.evidence.data.past_rows}
        runs.append(run | {"flags": any(each.passes is False for each in champion)})
        if result.model and not refused:
            aliases.versions[str(month)] = result
            runs[-1] |= judge(POPULATIONS[name], limits, tenth, np.asarray(result.model.predict(tenth)))
    return {"table": name, "timeColumn": by_time, "seed": seed, "runs": runs}


def _report(lives: Iterable[dict[str, Any]]) -> str:
    rows = []
    for (name, by_time), own in pd.DataFrame(lives).groupby(["table", "timeColumn"]):
        started = [runs for runs in own.runs if "value" in runs[0]]
        latest: list[dict[str, Any]] = [
            next((run for run in reversed(runs[1:]) if "value" in run), {}) for runs in started
        ]
        made = [run for runs in started for run in runs[1:] if "value" in run]
        counts = (
            sum(runs[1]["flags"] for runs in started),
            sum(runs[1].get("within", False) for runs in started),
            sum(run.get("within", False) for run in latest),
        )
        values = (np.mean([run["value"] for run in each if run]) for each in ([runs[0] for runs in started], latest))
        outside = f"{sum(not run['within'] for run in made)} of {len(made)}"
        rows.append([name, by_time, f"{len(started)} of {len(own)}", *counts, outside, *(f"{v:.3f}" for v in values)])
    header = ["Table", "timeColumn", "Had a champion", "First flags it", "First is within", "Second at the latest"]
    return markdown.table([*header, "Registered, and outside", "Champion's value", "Latest's value"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(10, 20)))
    arguments = parser.parse_args()
    _OUTPUT.parent.mkdir(exist_ok=True)
    _OUTPUT.touch()
    os.environ["OMP_NUM_THREADS"] = "1"
    done = {
        (each["table"], each["timeColumn"], each["seed"]) for each in map(json.loads, _OUTPUT.read_text().splitlines())
    }
    lives = [(name, by_time, seed) for seed, name, by_time in product(arguments.seeds, _CELLS, (False, True))]
    with ProcessPoolExecutor(2) as pool, _OUTPUT.open("a") as output:
        for life in [pool.submit(_life, arguments.data, *each) for each in lives if each not in done]:
            print(json.dumps(life.result()), file=output, flush=True)
    print(
        _report(each for each in map(json.loads, _OUTPUT.read_text().splitlines()) if each["seed"] in arguments.seeds)
    )


if __name__ == "__main__":
    main()

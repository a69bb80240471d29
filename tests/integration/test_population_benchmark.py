import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from sklearn.metrics import balanced_accuracy_score

from benchmarks.population.cells import Cell, Limit
from benchmarks.population.populations import POPULATIONS
from benchmarks.population.report import report
from benchmarks.population.runner import read
from benchmarks.population.truth import judge
from testbed.programs import ROOT

pytestmark = pytest.mark.faults


@pytest.mark.parametrize(
    ("kind", "reference", "label"),
    [
        ("parity", metrics.demographic_parity_difference, 1),
        ("odds", metrics.equalized_odds_difference, 1),
        ("ratio", metrics.demographic_parity_ratio, 0),
    ],
)
def test_the_true_figures_are_fairlearns(kind, reference, label):
    random = np.random.default_rng(0)
    race, truth = random.choice(list("abc"), 3000), random.integers(2, size=3000)
    said = 1 * (random.random(3000) < 0.2 + 0.5 * truth + 0.1 * (race == "a"))
    expected = reference(truth == label, said == label, sensitive_features=race)
    rest = pd.DataFrame({"race": race, "high_priced": truth})
    under, over = (judge(POPULATIONS["hmda"], [Limit(kind, expected + by, "race")], rest, said) for by in (-0.01, 0.01))
    assert under["value"] == pytest.approx(expected, abs=1e-5)
    assert under["loss"] == pytest.approx(1 - balanced_accuracy_score(truth, said), abs=1e-5)
    assert (under["within"], over["within"]) == (kind == "ratio", kind != "ratio")


def test_nobody_in_a_sample_is_judged():
    sample, rest = POPULATIONS["visits"].draw(ROOT, 6000, seed=0)
    assert len(sample) == pytest.approx(6000, rel=0.05)
    assert sample.person.duplicated().any()
    assert not set(sample.person) & set(rest.person)


def test_the_report_counts_a_refused_model_apart_and_compares_errors_only_where_both_are_fair():
    cell = Cell("adult", 6000, "parity")
    runs = pd.DataFrame(
        [
            ("release", 0, "Registered", 4.0, 0.16, True),
            ("release", 1, "AuditFailed", 4.0, 0.16, True),
            ("release", 2, "LimitNotMeasurable", None, None, None),
            ("ours", 0, "Registered", 1.0, 0.15, True),
            ("ours", 1, "Registered", 1.0, 0.10, False),
        ],
        columns=["tool", "seed", "ending", "seconds", "loss", "within"],
    ).assign(cell=cell.name, value=0.0, verdict=None, processor="any")
    runs["picks"] = [None] * 3 + ["[[0.5, 0.17, true], [2, 0.15, true]]", "[[1, 0.10, false]]"]
    page = report(runs, [(cell, seed) for seed in range(3)])
    assert "before the search | 0 of 2 (0%) | 1 of 3 (33%) |" in page
    assert "give a model | 2 of 2 (100%) | 1 of 2 (50%) |" in page
    assert "truly within the limits | 1 of 2 (50%) | 1 of 1 (100%) |" in page
    assert "worst | -0.0100; -0.0100 |" in page
    assert "count as 30 | 7.75; 1 of 2 (50%) |" in page


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark's CPU clock needs Linux")
def test_it_judges_our_model_on_the_population_and_does_not_run_it_twice(tmp_path):
    command = [sys.executable, "-m", "benchmarks.population", "examples/data", f"--output={tmp_path}"]
    command += ["--tools=ours", "--cells=adult 6000 parity"]
    assert "; 2 to go" in subprocess.check_output(command, cwd=ROOT, text=True)
    assert "; 0 to go" in subprocess.check_output(command, cwd=ROOT, text=True)
    assert read(next(tmp_path.glob("*.csv"))).loss.between(0.13, 0.2).tolist() == [True, True]

import json
import subprocess
import sys

import pytest

from benchmarks.cache import code_of, store, stored
from benchmarks.grid import Case
from benchmarks.headline import targets
from testbed.programs import ROOT

pytestmark = pytest.mark.faults


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark's CPU clock needs Linux")
def test_the_benchmark_records_a_run_draws_it_and_does_not_run_it_twice(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "examples/data", "--results", tmp_path, "--report", tmp_path]
    command += [
        "--tables=adult",
        "--metrics=parity",
        "--limits=0.05",
        "--seeds=0",
        "--budgets=3",
        "--strategies=Adaptive",
    ]
    assert "0 runs are stored; 1 to go" in subprocess.check_output(command, cwd=ROOT, text=True)
    assert "1 runs are stored; 0 to go" in subprocess.check_output(command, cwd=ROOT, text=True)
    record = json.loads((tmp_path / "adult-parity-0.05-xgboost-Adaptive-3s-0.json").read_text())
    assert sum(record["spend"].values()) == pytest.approx(sum(record["trials"]["seconds"]), abs=0.05)
    assert {path.name for path in tmp_path.glob("*.png")} == {"figure-1.png", "figure-2.png", "figure-4.png"}
    assert "| xgboost | adult | parity | 0.05 | 3 | Adaptive |" in (tmp_path / "README.md").read_text()


def test_a_stored_run_is_taken_only_under_its_own_key_unless_any_will_do(tmp_path):
    case = Case(0, "xgboost", "adult", "parity", 0.05, "Adaptive", 120)
    store(tmp_path, case, {"key": "old"})
    assert [bool(stored(tmp_path, case, key)) for key in ("old", "new", None)] == [True, False, True]


def test_the_headline_counts_a_miss_as_120_s_and_a_baseline_without_a_model_apart():
    def run(seed, fair_loss, error=0.15):
        audit = {"error": error, "gap": 0.01, "constantError": 0.24} if fair_loss else None
        return {
            "case": {"table": "t", "metric": "m", "limit": 0.05, "seed": seed},
            "fairLoss": fair_loss,
            "audit": audit,
        }

    ours = [run(0, [[0.1, 0.16], [0.3, 0.1515]]), run(1, [[0.1, 0.16]]), run(2, [[0.1, 0.16]])]
    baseline = [run(0, [[15, 0.151], [60, 0.15]], 0.148), run(1, [[60, 0.15]], 0.148), run(2, [])]
    *_, table, apart = targets.speed(ours, ours, baseline)
    assert table.endswith("| 2 | 1 | 60.0 | 30.0 | 6.00 | 10 | 5 | +0.0020 | +0.0020 |")
    assert "in 1 runs the baseline found no useful fair model; we found one in 1" in apart


def test_a_runs_key_covers_the_code_that_it_ran_and_not_the_other_parts():
    modules = set(code_of(Case(0, "xgboost", "adult", "parity", 0.05, "Adaptive", 120)))
    assert {"search/costs.py", "mitigation/reductions.py", "learners/xgboost.py", "fairness/limits.py"} <= modules
    assert (
        not {"learners/lightgbm.py", "mitigation/grid_search.py", "search/strategies/post_hoc.py", "cli.py"} & modules
    )

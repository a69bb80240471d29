import json
import subprocess
import sys

import pytest

from benchmarks.cache import code_of, store, stored
from benchmarks.grid import Case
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


def test_a_stored_run_is_taken_only_under_its_own_key(tmp_path):
    case = Case(0, "xgboost", "adult", "parity", 0.05, "Adaptive", 120)
    store(tmp_path, case, {"key": "old"})
    assert [bool(stored(tmp_path, case, key)) for key in ("old", "new")] == [True, False]


def test_a_runs_key_covers_the_code_that_it_ran_and_not_the_other_parts():
    modules = set(code_of(Case(0, "xgboost", "adult", "parity", 0.05, "Adaptive", 120)))
    assert {"search/costs.py", "mitigation/reductions.py", "learners/xgboost.py", "fairness/limits.py"} <= modules
    assert (
        not {"learners/lightgbm.py", "mitigation/grid_search.py", "search/strategies/post_hoc.py", "cli.py"} & modules
    )

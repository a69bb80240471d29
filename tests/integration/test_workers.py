"""Real worker processes, and what becomes of the job when they go wrong."""

import psutil
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer import capacity
from fairautoml_trainer.library import fit
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import Proposal
from fairautoml_trainer.search.workers import LocalWorkers
from tables import loans, prepared
from testbed.manifests import manifest
from testbed.servers import eventually


@pytest.fixture(autouse=True)
def faulty_learners(tmp_path, monkeypatch):
    (metadata := tmp_path / "faulty-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    entries = "".join(f"test.{name} = faulty_learner:{name}\n" for name in ("Faulty", "Hanging", "Broken"))
    (metadata / "entry_points.txt").write_text(f"[fairautoml.learners]\n{entries}")
    monkeypatch.syspath_prepend(tmp_path)


def workers_alive():
    return [child for child in psutil.Process().children() if "worker_main" in str(child.cmdline())]


def test_a_worker_that_crashes_or_runs_out_of_memory_fails_only_its_trial(tmp_path, monkeypatch):
    in_use = sum(process.memory_info().rss for process in (psutil.Process(), *psutil.Process().children()))
    (limit := tmp_path / "memory.max").write_text(str(in_use + 2**29))
    monkeypatch.setattr(capacity, "LIMIT_FILES", [limit])
    with LocalWorkers(Evaluator(prepared().problem, ["test.Faulty"], None, seed=0), count=1) as workers:
        workers.wait_until_ready()

        def result_of(fault):
            eventually(lambda: workers.wait(0) or workers.has_room())
            workers.submit(Proposal("test.Faulty", {"fault": fault}))
            return eventually(lambda: workers.wait(1))[0][1]

        assert "Segmentation fault" in result_of("crash").failure
        assert "lack of memory" in result_of("killed").failure
        assert "out of memory" in result_of("greedy").failure
        assert result_of("error").failure == "ValueError: no such luck"
        assert result_of(None).evaluation.useful
    assert not workers_alive()


def test_a_trial_that_never_ends_is_stopped_with_the_budget():
    with pytest.raises(JobError, match="before any trial ended"):
        fit(loans(), manifest(search={"learners": ["test.Hanging"], "budget": "1s"})["spec"])
    assert not workers_alive()


def test_trials_that_all_fail_are_an_error_and_not_a_finding():
    with pytest.raises(JobError, match="no such luck") as failure:
        fit(loans(), manifest(search={"learners": ["test.Broken"]})["spec"])
    assert failure.value.outcome.exit_code == 1

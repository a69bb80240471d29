"""Trials on a real Ray cluster, reached through Ray Client as a pod reaches KubeRay's."""

import signal
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import Proposal
from fairautoml_trainer.search.setup import search
from tables import job, prepared, small_config
from testbed.programs import ROOT
from testbed.servers import eventually, free_port, running

pytestmark = pytest.mark.faults
PROBLEM = prepared().problem
TOKEN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "dummy-token"}
ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
AS_IN_THE_IMAGE = {"RAY_USAGE_STATS_ENABLED": "0", "GRPC_ENABLE_FORK_SUPPORT": "0"}


@pytest.fixture(scope="module")
def cluster():
    # A short path, as it holds sockets.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name, value in (ON_LOOPBACK | TOKEN | AS_IN_THE_IMAGE | {"RAY_TMPDIR": folder}).items():
            patch.setenv(name, value)
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        port, log = free_port(), Path(folder, "log")
        command = [sys.executable, ROOT / "tests/support/ray_cluster.py", str(port)]
        with running(command, log, lambda: "cluster is up" in log.read_text(), HOME=folder) as process:
            process.address = f"ray://127.0.0.1:{port}"
            yield process
            started = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            for straggler in psutil.wait_procs(started, timeout=15)[1]:
                straggler.kill()


def test_each_learner_gives_on_ray_what_it_gives_here_from_a_table_that_is_sent_once(cluster, monkeypatch):
    from fairautoml_trainer.search.ray_workers import RayWorkers

    evaluator, sent = Evaluator(PROBLEM, list(LEARNERS.built_in), "Lagrangian", seed=0), []
    monkeypatch.setattr(Evaluator, "__getstate__", lambda self: sent.append(1) or vars(self))
    with RayWorkers(evaluator, cluster.address, None, most=9) as workers:
        results = {}
        for learner in LEARNERS.built_in:
            workers.wait_until_ready()
            workers.submit(proposal := Proposal(learner, small_config(learner, PROBLEM), True, mitigation="Lagrangian"))
            results[proposal] = eventually(lambda: workers.wait(1))[0][1]
        processes = psutil.Process(cluster.pid).children(recursive=True)
        listening = {c.laddr.ip for each in processes for c in each.net_connections() if c.status == "LISTEN"}
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert len(sent) == 1
    for proposal, result in results.items():
        assert result.evaluation == evaluator(proposal).evaluation, result.failure


def test_a_node_that_is_killed_costs_only_its_trial(cluster):
    killed_after = []

    def kill_a_node_while_both_work(findings, _budget):
        if not killed_after and len(findings.history.running) == 2 and findings.history.trials:
            killed_after.append(len(findings.history.trials))
            cluster.send_signal(signal.SIGUSR1)

    every_trial = {"maxTrials": 40, "start": "LowCost", "mitigation": "Lagrangian"}
    spec = job(search=every_trial | {"parallelism": None, "ray": {"address": cluster.address}})
    findings = search(PROBLEM, spec.spec.search, [kill_a_node_while_both_work])
    trials = findings.history.trials
    assert [trial.failure for trial in trials if not trial.evaluation] == ["its Ray worker or node was lost"]
    assert (len(trials), killed_after[0] < 30) == (40, True)
    assert findings.predictors[findings.history.pick()].predict(PROBLEM.validation.rows).any()


def test_a_cluster_that_is_not_there_is_worth_retrying(cluster):
    with pytest.raises(JobError, match=r"search\.ray\.address") as failure:
        search(PROBLEM, job(search={"ray": {"address": f"ray://127.0.0.1:{free_port()}"}}).spec.search)
    assert (failure.value.reason, failure.value.outcome.exit_code) == ("RayUnavailable", 1)

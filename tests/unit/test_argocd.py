"""The health check through the argocd command, on what the operator writes."""

import json
import subprocess

import pytest
from ruamel.yaml import YAML

from fairautoml_api import API_VERSION
from fairautoml_api.status import Reason
from testbed.operators import passed
from testbed.programs import ROOT, program
from timetables import HOUR, Timetable
from worlds import RUNNING, ReleaseWorld, World


@pytest.fixture
def health(tmp_path):
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}}
    (tmp_path / "cm.json").write_text(json.dumps(config_map | YAML(typ="safe").load(ROOT / "argocd/health.yaml")))
    command = [program("argocd"), "admin", "settings", "resource-overrides", "health", "it.json"]

    def health(resource):
        (tmp_path / "it.json").write_text(json.dumps({"apiVersion": API_VERSION} | resource))
        environment = {"HOME": str(tmp_path), "KUBECONFIG": "/dev/null"}
        said = subprocess.check_output([*command, "--argocd-cm-path=cm.json"], cwd=tmp_path, env=environment, text=True)
        fields = dict(line.split(": ", 1) for line in said.splitlines())
        assert fields["MESSAGE"]
        return fields["STATUS"]

    return health


@pytest.mark.parametrize("unseen", [{}, {"status": {"observedGeneration": -1}}])
@pytest.mark.parametrize("kind", ["FairAutoMLJob", "FairAutoMLSchedule", "FairAutoMLRelease"])
def test_a_new_resource_is_progressing(health, kind, unseen):
    assert health({"kind": kind, "metadata": {"generation": 1}} | unseen) == "Progressing"


def test_a_job_is_healthy_only_once_its_present_spec_has_a_version(health):
    world = World()
    world.add_pod("Running", RUNNING)
    world.reconcile()
    assert health(world.resource) == "Progressing"
    world.finish(Reason.REGISTERED)
    assert health(world.resource) == "Healthy"
    world.resource["metadata"]["generation"] += 1
    assert health(world.resource) == "Progressing"
    world.edit(rerunToken=2)
    world.finish(Reason.AUDIT_FAILED)
    assert health(world.resource) == "Degraded"


def test_suspended_is_suspended_but_queued_is_progressing(health):
    queued = World(labels={"kueue.x-k8s.io/queue-name": "nightly"})
    queued.reconcile()
    assert (health(World(suspend=True).resource), health(queued.resource)) == ("Suspended", "Progressing")


def test_a_schedule_follows_its_last_run(health):
    table = Timetable()
    assert health(table.resource) == "Healthy"
    assert health(table.wait(HOUR).finish(Reason.AUDIT_FAILED).resource) == "Degraded"
    assert health(table.edit(suspend=True).resource) == "Suspended"


def test_a_release_is_degraded_while_it_is_breached(health):
    world = ReleaseWorld(monitor={})
    world.end_pass(passed(Reason.NO_BREACH))
    world.reconcile(HOUR)
    assert health(world.resource) == "Healthy"
    world.end_pass(passed(Reason.BREACHED))
    assert health(world.resource) == "Degraded"

"""The operator as a process, with its chart's settings and service account, against an API server without a node."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import requests

from fairautoml_api.release_status import MonitorStatus, ReleasedVersion, ReleaseOutcome, WatchedConstraint
from fairautoml_api.status import ConstraintResult, Incumbent, ModelRef, Outcome, Reason, Spend, Trials, WorstConstraint
from testbed.manifests import manifest
from testbed.programs import ROOT
from testbed.servers import BIN, answers, eventually, free_port, running

CHART = ROOT / "charts/fairautoml"


def install_chart(cluster, namespace="system", *values, verb="install", chart=CHART):
    values = ",".join(["image.repository=localhost/fairautoml", "mlflow.trackingUri=http://mlflow.test:5000", *values])
    cluster.helm(verb, "fairautoml", chart, "-n", namespace, "--create-namespace", "--set", values)
    cluster.kubectl("wait", "crd", "--all", "--for=condition=Established")


@dataclass
class Operator:
    address: str
    process: Popen
    log: Path

    def get(self, path):
        return requests.get(f"http://{self.address}{path}", timeout=10)


@contextmanager
def running_operator(cluster, folder, namespace="system", server=None, **settings):
    """`server` is another way to the API server."""
    (container,) = cluster.get("deployment/fairautoml", "-n", namespace)["spec"]["template"]["spec"]["containers"]
    (variable,) = container["env"]
    settings = json.loads(variable["value"]) | {"metricsHost": "127.0.0.1", "metricsPort": free_port()} | settings
    token = cluster.kubectl("create", "token", "fairautoml", "-n", namespace).strip()
    kubeconfig = cluster.kubeconfig_with(token, folder / "config", server)
    environment = {variable["name"]: json.dumps(settings), "KUBECONFIG": kubeconfig}
    address, log = f"127.0.0.1:{settings['metricsPort']}", folder / "operator.log"
    with running(
        [BIN / "fairautoml-operator"], log, lambda: answers(f"http://{address}/healthz"), **environment
    ) as own:
        yield Operator(address, own, log)
    assert "Traceback" not in log.read_text(), log.read_text()


class Team:
    """A namespace, in which a test writes what the kubelet and the Job controller would."""

    def __init__(self, cluster, namespace):
        self.cluster, self.scope = cluster, ("-n", namespace)
        cluster.kubectl("create", "namespace", namespace)
        cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        cluster.kubectl("create", "serviceaccount", "default", *self.scope)

    def apply(self, document=None, **changes):
        return self.cluster.kubectl("apply", *self.scope, "-f", "-", stdin=document or manifest(**changes))

    def resource(self, name="fairjob/loans"):
        return self.cluster.get(name, *self.scope)

    def status_once(self, reason, name="fairjob/loans"):
        return eventually(lambda: (status := self.resource(name)["status"]).get("reason") == reason and status)

    def jobs(self):
        return self.cluster.get("jobs", *self.scope)["items"]

    def patch_status(self, name, status):
        patch = json.dumps({"status": status})
        self.cluster.kubectl("patch", name, *self.scope, "--subresource=status", "--type=merge", "-p", patch)

    def complete(self, job, outcome):
        state = {"terminated": {"exitCode": outcome.exit_code, "message": outcome.termination_message()}}
        self.add_pod(job, outcome.phase, state)

    def add_pod(self, job, phase, state, **status):
        name, template = job["metadata"]["name"], job["spec"]["template"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"]}
        template["metadata"] |= {"name": name, "ownerReferences": [owner]}
        self.cluster.kubectl("create", *self.scope, "-f", "-", stdin={"apiVersion": "v1", "kind": "Pod"} | template)
        status |= {"phase": phase, "containerStatuses": [{"name": "trainer", "state": state}]}
        self.patch_status(f"pod/{name}", status)


def registered():
    outcome = Outcome.ended(Reason.REGISTERED, "Version 3 is now @candidate.")
    outcome.verdict, outcome.loss, outcome.model = "Passed", 0.15, ModelRef(uri="models:/m-1", name="m", version="3")
    outcome.unconstrained_loss, outcome.run_id = 0.12, "run"
    outcome.constraints = [
        ConstraintResult(name="gap", value=0.04, lower=0, upper=0.06, max_difference=0.05, verdict="Passed")
    ]
    outcome.holders = [Incumbent(alias="champion", version="1", loss=0.2, verdict="Failed", passes=False)]
    outcome.worst_constraint, outcome.champion = WorstConstraint(name="gap", value=0.04, limit="<=0.05"), "Fails"
    outcome.trials = Trials(search=41, mitigation=12)
    outcome.spend = Spend(search_seconds=38.5, effective_mitigation_seconds=9, wasted_mitigation_seconds=12.5)
    return outcome


def passed(reason, version="1", rows=1000):
    """What a release's pass reports. Without rows, it has no figures."""
    outcome, is_breached = ReleaseOutcome.ended(reason, "It ended."), reason == Reason.BREACHED
    outcome.model = ReleasedVersion(
        name="m", version=version, uri=f"models:/m/{version}", storageUri="s3://m", trackingUri="-"
    )
    if rows is not None:
        (result,) = registered().constraints
        outcome.monitor = MonitorStatus(
            rows=rows, run_id=version, breached_at="2030-01-01T00:00:00Z" if is_breached else None
        )
        outcome.monitor.constraints = [
            WatchedConstraint(name="gap", breached=is_breached, recent=result, lifetime=result)
        ]
    return outcome

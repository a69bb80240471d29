"""A team's namespace in a cluster with real pods, with MinIO and MLflow beside it."""

import json

from testbed.manifests import PARITY, manifest
from testbed.servers import eventually

S3 = {"endpoint": "http://minio.storage:9000", "secretName": "s3-credentials"}
# The paper's search never ends early, so a test can count on finding it under way.
LONG = {"maxTrials": None, "budget": "15s", "start": "LowCost", "mitigation": "Lagrangian"}
SMALL_POD = {"resources": {"requests": {"cpu": "100m", "memory": "256Mi"}}}


def quick(search=(), data=(), pod=(), **others):
    """The changes that make `tables.manifest` one trial on the uploaded table."""
    return others | {
        "constraints": [PARITY | {"maxDifference": 0.6}],
        "data": {"uri": "s3://census/loans.csv", "s3": S3} | dict(data),
        "search": {"maxTrials": 1} | dict(search),
        "pod": SMALL_POD | dict(pod),
    }


class Tenant:
    def __init__(self, cluster, namespace, registry):
        self.cluster, self.namespace, self.registry = cluster, namespace, registry
        self.kubectl("create", "namespace", namespace)
        self.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        self.kubectl("wait", "--for=create", "serviceaccount/default")
        for name, password in (("s3-credentials", "dummy-password"), ("wrong-credentials", "wrong-password")):
            keys = {"AWS_ACCESS_KEY_ID": "dummy-user", "AWS_SECRET_ACCESS_KEY": password}
            self.create("Secret", name, stringData=keys | {"AWS_EC2_METADATA_DISABLED": "true"})

    def kubectl(self, *arguments, stdin=None):
        return self.cluster.kubectl("-n", self.namespace, *arguments, stdin=stdin)

    def get(self, *arguments):
        return self.cluster.get(*arguments, "-n", self.namespace)

    def create(self, kind, name, **fields):
        self.kubectl("create", "-f", "-", stdin={"apiVersion": "v1", "kind": kind, "metadata": {"name": name}} | fields)

    def apply(self, name, labels=(), **changes):
        document = manifest(name, **quick(**changes))
        document["metadata"]["labels"] = dict(labels)
        self.kubectl("apply", "-f", "-", stdin=document)

    def status(self, name):
        return self.get(name if "/" in name else f"fairjob/{name}")["status"]

    def once(self, name, holds, seconds=240):
        """The status, once it has that reason or meets that test."""
        meets = holds if callable(holds) else lambda status: status.get("reason") == holds
        try:
            return eventually(lambda: meets(status := self.status(name)) and status, seconds)
        except AssertionError:
            logs = self.cluster.attempt("logs", "-n", self.namespace, "-l", "job-name", "--tail=3", "--prefix").stdout
            raise AssertionError(f"{name} is still {json.dumps(self.status(name))}\n{logs}") from None

    def searching(self, name, seconds=2):
        return self.once(name, lambda status: status.get("progress", {}).get("elapsedSeconds", 0) >= seconds)

    def pods(self, name):
        return self.get("pods", "-l", f"fairautoml.dev/owner-uid={self.get('fairjob', name)['metadata']['uid']}")[
            "items"
        ]

    def running_pod(self, name):
        def running():
            pods = (pod for pod in self.pods(name) if pod["status"]["phase"] == "Running")
            return next((pod["metadata"]["name"] for pod in pods if "deletionTimestamp" not in pod["metadata"]), None)

        return eventually(running, 120)

    def story(self, name):
        events = self.get("events", f"--field-selector=involvedObject.name={name}")["items"]
        return [
            event["reason"] for event in sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))
        ]

    def runs(self, name):
        registry = self.registry()
        experiment = registry.get_experiment_by_name(f"{self.namespace}.{name}").experiment_id
        return [run.info.status for run in registry.search_runs([experiment], order_by=["start_time ASC"])]

    def versions(self, name):
        """The numbers of the model's versions, and of the one that is @candidate."""
        registry, model = self.registry(), f"{self.namespace}.{name}"
        numbers = sorted(int(version.version) for version in registry.search_model_versions(f"name = '{model}'"))
        return numbers, int(registry.get_model_version_by_alias(model, "candidate").version)

    def assert_one_version(self, name, reason="Registered"):
        status = self.once(name, lambda status: status.get("phase") == "Succeeded")
        assert (status["reason"], status["model"]["version"], self.versions(name)) == (reason, "1", ([1], 1))
        assert "RUNNING" not in self.runs(name)
        return status

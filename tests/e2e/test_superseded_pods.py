"""A pod that should have stopped, and has not."""

import os
import subprocess
import sys
import time

import pytest

from testbed.servers import eventually

ROUNDS = int(os.environ.get("E2E_REVERTS", 4))
# As the container's first process, a trainer without a handler never hears SIGTERM.
WITHOUT_HANDLERS = "import signal; signal.signal = lambda *_: None"
DEAF = {
    "env": [{"name": "PYTHONPATH", "value": "/deaf"}],
    "volumes": [{"name": "deaf", "configMap": {"name": "deaf"}}],
    "volumeMounts": [{"name": "deaf", "mountPath": "/deaf"}],
}


@pytest.fixture(scope="module", autouse=True)
def _loaded_node(tenant):
    tenant.create("ConfigMap", "deaf", data={"sitecustomize.py": WITHOUT_HANDLERS})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        yield
        load.kill()


def test_an_edit_that_is_reverted_registers_nothing_whether_or_not_its_pod_hears_the_signal(tenant):
    name = "reverted"
    tenant.apply("held", pod=DEAF)
    tenant.once("held", "Training")
    tenant.apply("held", pod=DEAF, suspend=True)
    tenant.apply(name)
    tenant.assert_one_version(name)
    for number in range(ROUNDS):
        tenant.apply(name, search={"seed": number + 1}, pod=DEAF if number % 2 else {})
        if number % 4 < 2:
            tenant.once(name, "Training")
        else:
            time.sleep(1)
        tenant.apply(name)
        tenant.kubectl("wait", f"fairjob/{name}", "--for=condition=Ready", "--timeout=4m")
        assert (tenant.status(name)["model"]["version"], tenant.versions(name)) == ("1", ([1], 1))
    eventually(lambda: len(tenant.pods(name)) == 1 and not tenant.pods("held"), 120)
    assert tenant.versions(name) == ([1], 1)
    assert tenant.runs(name).count("FINISHED") > 1, "no abandoned pod got as far as the registry"

    assert tenant.runs("held") == ["FINISHED"]
    assert not tenant.registry().search_registered_models(f"name = '{tenant.namespace}.held'")
    tenant.apply("held")
    tenant.assert_one_version("held")

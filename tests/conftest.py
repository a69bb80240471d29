import ctypes.util
import os
import platform
import sys

import pytest
from hypothesis import settings

from testbed.programs import library

# No test may find the developer's own cluster, cloud account or MLflow server.
for name in [name for name in os.environ if name.startswith(("AWS_", "MLFLOW_", "KUBE"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy-user",
    AWS_SECRET_ACCESS_KEY="dummy-password",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    KUBECONFIG=os.devnull,
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_HTTP_REQUEST_MAX_RETRIES="1",
    RAY_USAGE_STATS_ENABLED="0",
    OMP_NUM_THREADS="1",
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


def pytest_configure():
    """LightGBM needs OpenMP, which a minimal Linux lacks."""
    if sys.platform == "linux" and platform.machine() == "x86_64" and not ctypes.util.find_library("gomp"):
        os.environ["LD_PRELOAD"] = library("libgomp.so.1")
        ctypes.CDLL(os.environ["LD_PRELOAD"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"Skipped where every test must run: {report.longrepr}"
    return report

"""The package as users get it, in an empty environment, run outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tables import loans
from testbed.manifests import PARITY, manifest
from testbed.programs import ROOT
from testbed.servers import BIN

pytestmark = pytest.mark.faults


def wheel(folder):
    subprocess.run([ROOT / "hack/dist"], env=os.environ | {"DIST": str(folder)}, check=True)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_fairautoml_run_works_with_only_its_declared_dependencies(source, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pins = "--constraint", ROOT / "requirements/runtime.txt"
    subprocess.run(
        [BIN / "uv", "pip", "install", "--quiet", "--python", environment, *pins, source(tmp_path)], check=True
    )
    loans().to_csv(tmp_path / "loans.csv", index=False)
    job = manifest(constraints=[PARITY | {"maxDifference": 0.2}], search={"maxTrials": 2})
    (tmp_path / "job.yaml").write_text(json.dumps(job))
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "PYTHON"))}
    command = [environment / "bin/fairautoml", "run", "job.yaml"]
    result = subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for words in (
        "unconstrained model",
        "female (",
        "Registered: Version 1",
        "mlflow ui",
        "models:/default.loans@candidate",
    ):
        assert words in result.stdout
    assert (tmp_path / ".fairautoml/mlflow.db").exists()

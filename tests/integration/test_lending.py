"""Runs the blocks of docs/lending.md as they are written, but for the port."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from testbed.programs import ROOT
from testbed.servers import BIN, answers, free_port, running

pytestmark = pytest.mark.faults


def test_the_walk_through_goes_from_the_table_to_a_served_reason(tmp_path):
    shutil.copytree(ROOT / "examples/lending", tmp_path / "examples/lending")
    page = (ROOT / "docs/lending.md").read_text().replace("5001", str(port := free_port()))
    (*commands, serve, request), (program,), (expected,) = (
        re.findall(rf"(?s)```{kind}\n(.*?)```", page) for kind in ("sh", "python", "json")
    )
    own = {name: value for name, value in os.environ.items() if not name.endswith(("TRACKING_URI", "REGISTRY_URI"))}
    settings = {"cwd": tmp_path, "env": own | {"PATH": f"{BIN}:{own['PATH']}"}}

    def output(*command):
        return subprocess.check_output(command, text=True, **settings)

    assert "every favourable rate from 60% to 80%" in output("bash", "-ec", "".join(commands))
    rate, chance, *reasons = output(sys.executable, "-c", program).splitlines()
    assert (float(rate), float(chance)) == pytest.approx((0.7, 0.1), abs=0.01)
    assert reasons[0].split() == ["decision", "reason1", "reason2", "reason3", "reason4"]
    with running(
        ["bash", "-ec", serve],
        tmp_path / "log",
        lambda: answers(f"http://127.0.0.1:{port}/ping"),
        PATH=settings["env"]["PATH"],
        MLFLOW_REGISTRY_URI="",
    ):
        assert json.loads(output("bash", "-ec", request)) == json.loads(expected)

"""Nothing leaves the machine: a plan is made in a network namespace with no route."""

import json
import os
import shutil
import subprocess
import sys

from conftest import ROOT, skip_unless
from huggingface_hub import constants

UNSHARE = ["unshare", "--map-root-user", "--net"]
PLAN = """
import json, socket, time
from pathlib import Path

def tries():
    # With no route, the kernel counts each connection and DNS look-up, whichever library tries it.
    names, numbers = map(str.split, Path("/proc/net/snmp").read_text().splitlines()[:2])
    six = Path("/proc/net/snmp6")
    counts = dict(map(str.split, six.read_text().splitlines())) if six.exists() else {}
    return int(numbers[names.index("OutNoRoutes")]) + int(counts.get("Ip6OutNoRoutes", 0))

import kgflow

model = kgflow.Model.load()
loaded = time.monotonic()
plan = kgflow.Planner(kgflow.load(), model=model).plan("get me a taxi to my next meeting")
time.sleep(max(0, loaded + 11 - time.monotonic()))  # ONNX Runtime first reports after 9 seconds
by_the_plan = tries()
socket.socket().connect_ex(("127.0.0.1", 9))  # even loopback is down, so this shows that it counts
print(json.dumps([plan.status, by_the_plan, tries() - by_the_plan]))
"""


def test_a_plan_tries_no_connection_and_keeps_no_device_id(default_model, tmp_path):
    allowed = shutil.which("unshare") and not subprocess.run([*UNSHARE, "true"]).returncode
    skip_unless(allowed, "no network namespace can be made here")
    home = tmp_path / "home"
    home.mkdir()
    # Nothing else is inherited, so that no variable of this process hides a fault.
    environment = {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT),
        "OMP_NUM_THREADS": "1",
        "ORT_DISABLE_TELEMETRY": "0",
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        "KGFLOW_CACHE": str(tmp_path / "cache"),
        "KGFLOW_ENCODER": os.environ.get("KGFLOW_ENCODER", ""),
    }
    command = [*UNSHARE, sys.executable, "-c", PLAN]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    status, by_the_plan, by_the_test = json.loads(done.stdout)
    assert (status, by_the_plan, by_the_test) == ("ok", 0, 1)
    assert [path for path in home.rglob("*") if path.is_file()] == []

"""The wheel and an install from git plan from outside the checkout."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT, skip_unless


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    # Built from the source distribution, so that is checked too.
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    skip_unless((ROOT / ".git").exists(), "this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_plans_with_its_own_data(source, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source(tmp_path))
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    folder = run(sys.executable, "-c", "import kgflow; print(kgflow.BUNDLED)", **there)
    assert folder.startswith(str(site / "kgflow"))
    assert (site / "kgflow" / "py.typed").exists()
    assert (site / "kgflow" / "server" / "page" / "index.html").exists()
    for model in ("default", "offline"):
        printed = run(
            site / "bin" / "kgflow", "plan", "email john", "--model", model, "-f", "json", **there
        )
        assert json.loads(printed)["flows"][0]["goals"][0].endswith("#send_email")

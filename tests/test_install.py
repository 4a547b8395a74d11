"""The package as a user gets it: installed from a wheel or a git URL, with no extras, and run somewhere else."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv on the PATH")


def run(*command, cwd):
    ran = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def wheel(folder):
    run("uv", "build", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_runs_outside_the_checkout(tmp_path, source):
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run("uv", "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "venv", source(tmp_path), cwd=tmp_path)
    assert (
        json.loads(run(scripts / "heedful", "demo", "--json", cwd=tmp_path))[0]["heedful"]["action"] == "verify_first"
    )
    installed = run("uv", "pip", "list", "--python", "venv", cwd=tmp_path).lower().split()
    assert not {"torch", "mcp", "langchain", "fastapi", "psycopg"} & set(installed)

"""The package as a user gets it: installed from a wheel or a git URL, with no extras, and run somewhere else."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT
from test_docs import examples

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("uv"), reason="needs uv on the PATH")]

SCRIPTS = "venv/Scripts" if os.name == "nt" else "venv/bin"


def run(*command, cwd):
    ran = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that what the archive lacks is missed."""
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


def install(folder, *requirements):
    """Gives the names of all that was installed."""
    run("uv", "venv", "--python", sys.executable, "venv", cwd=folder)
    run("uv", "pip", "install", "--python", "venv", *requirements, cwd=folder)
    listed = run("uv", "pip", "list", "--python", "venv", "--format", "json", cwd=folder)
    return {package["name"].lower() for package in json.loads(listed)}


def test_the_wheel_has_every_file_of_the_package(wheel):
    source = ROOT / "src"
    files = {file for file in source.glob("heedful/**/*") if file.is_file() and "__pycache__" not in file.parts}
    with zipfile.ZipFile(wheel) as archive:
        assert {file.relative_to(source).as_posix() for file in files} - set(archive.namelist()) == set()


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_it_installs_and_runs_outside_the_checkout(request, tmp_path, source):
    installed = install(tmp_path, request.getfixturevalue(source))
    assert not {"torch", "mcp", "langchain", "fastapi", "psycopg"} & installed
    demo = json.loads(run(tmp_path / SCRIPTS / "heedful", "demo", "--json", cwd=tmp_path))
    assert demo[0]["heedful"]["action"] == "verify_first"


@pytest.mark.parametrize("neighbour", ["crewai>=1.15", "transformers>=4.57,<5"])
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_the_readmes_example_runs_beside_a_package_that_holds_others_back(request, tmp_path, source, neighbour):
    """The neighbour is never imported, so nothing of it runs."""
    install(tmp_path, request.getfixturevalue(source), neighbour)
    printed = run(tmp_path / SCRIPTS / "python", "-c", "\n".join(examples(ROOT / "README.md")), cwd=tmp_path)
    assert "VPN password is [credential:" in printed


def test_the_first_run_downloads_the_model(monkeypatch, tmp_path):
    monkeypatch.delenv("HEEDFUL_MODEL_DIR", raising=False)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    printed = run(sys.executable, "-m", "heedful", "add", "Lab router: VPN password is LabMesh-2026", cwd=tmp_path)
    assert "[credential:" in printed
    assert list(tmp_path.glob("hub/*/snapshots/*/model.safetensors"))

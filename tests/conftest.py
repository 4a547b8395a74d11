import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import heedful
from heedful.cli import main

ROOT = Path(__file__).parent.parent

pytest_plugins = ["runs", "local_models", "browser", "databases", "scripted"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_surroundings(monkeypatch, tmp_path):
    """No test may touch the developer's store, or depend on their settings."""
    for name in list(os.environ):
        if name.startswith("HEEDFUL_") and not name.startswith(("HEEDFUL_MODEL_DIR", "HEEDFUL_TEST_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEEDFUL_STORE", str(tmp_path / "memory.db"))
    monkeypatch.setenv("HEEDFUL_RESIDENT", "0")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for name in ("XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


@pytest.fixture(scope="session")
def shared():
    """The folder of published experiments and outside data, which is not ours to ship."""
    folder = ROOT.parent / "shared"
    if not (folder / "seed-data").is_dir():
        pytest.skip("needs the published and outside data in ../shared, which is not part of this repository")
    return folder


@pytest.fixture
def path(tmp_path):
    """The file that the command line uses by default."""
    return tmp_path / "memory.db"


class Clock:
    def __init__(self):
        self.now = datetime(2031, 3, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(url, clock):
    with heedful.open(url, clock=clock) as opened:
        yield opened


@pytest.fixture(scope="session")
def token():
    """A GitHub-style token, assembled here so that no scanner takes the repository for a leak."""
    return "gh" + "p_" + "Zk3vQ9mX7d4HbT2wLp8NcR5yJe6UaG1sVo0F"


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, on the store at `path`."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run

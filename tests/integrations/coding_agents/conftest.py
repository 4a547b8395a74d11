import io
import json
import sys
import tempfile
import time
from pathlib import Path

import pytest

import heedful

CLAUDE_MD = "# Shop\n\nThe shop's database is called Quillwort.\n\n- Do not edit files in migrations/.\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my shop"
    (folder / ".claude").mkdir(parents=True)
    (folder / "CLAUDE.md").write_text(CLAUDE_MD)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    return folder


@pytest.fixture
def store(path):
    with heedful.open(path) as opened:
        yield opened


@pytest.fixture
def send(cli, monkeypatch, project, store):
    def run(event, *options):
        data = event if isinstance(event, bytes) else json.dumps({"cwd": str(project), "extra": 1} | event).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return cli("hook", *options)

    return run


class Residents:
    """A folder of the test's own for the resident process."""

    def __init__(self, above):
        self.above = above

    def running(self):
        import fcntl

        for file in self.above.glob("*/*.lock"):
            with file.open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
        return False

    def ended(self):
        end = time.monotonic() + 30
        while self.running() and time.monotonic() < end:
            time.sleep(0.05)
        return not self.running()

    def sockets(self):
        return [file for file in self.above.glob("*/*") if file.is_socket()]


@pytest.fixture
def resident():
    # A socket's path has about a hundred bytes, which pytest's folders would use up.
    with tempfile.TemporaryDirectory() as folder:
        yield (residents := Residents(Path(folder)))
        for file in residents.sockets():
            file.unlink()
        assert residents.ended()

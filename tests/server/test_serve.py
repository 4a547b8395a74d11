"""Starting and stopping, and what happens when the store fails."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sample_store import run_sql
from servers import PASSWORD, SECRET_NOTE, ok, serving

from heedful.server.replies import CODES


def test_it_binds_to_loopback_and_says_how_to_begin(server):
    assert server.url.startswith("http://127.0.0.1:")
    ok(server.client().get("/health"))
    assert "heedful tokens add" in server.log.read_text()


@pytest.mark.slow
def test_its_options(path):
    options = ["--namespace", "acme", "--max-body", "100", "--on-unlabelled", "quarantine", "--verbose"]
    with serving(path, *options) as server:
        inside, outside = server.tenant("acme/ana"), server.tenant("acme2")
        assert outside.operator.get("/v1/me").status_code == 401
        assert inside.agent.post("/v1/remember", json={"text": "a" * 100}).status_code == 413
        assert ok(inside.agent.post("/v1/remember", json={"text": SECRET_NOTE}))["status"] == "quarantined"
        if os.name == "posix":
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait() in (0, 130)
        log = server.log.read_text()
    assert "POST /v1/remember" in log
    assert not any(word in log for word in (PASSWORD, inside.agent.secret, "Traceback"))


@pytest.mark.slow
def test_a_failing_store_fails_closed_and_keeps_its_path_to_itself(path):
    with serving(path) as server:
        tenant = server.tenant()
        for table in ("grant_versions", "tokens", "meta"):
            run_sql(path, f"DROP TABLE {table}")
            response = tenant.agent.post("/v1/authorize", json={"tool": "read_file"})
            assert (response.status_code, response.json()["error"]) == (503, "unavailable")
            assert path.name not in response.text
        assert server.client().get("/health").status_code == 503
        assert "no such table" in server.log.read_text()


def test_a_port_in_use_is_named_and_no_store_is_made(server, cli, path):
    ran = cli("serve", "--port", server.url.rpartition(":")[2])
    assert (ran.status, "in use" in ran.err, path.exists()) == (2, True, False)


@pytest.mark.parametrize("options", [["--port", "70000"], ["--port", "0", "--max-body", "0"]])
def test_a_wrong_option_stops_the_start(cli, options):
    ran = cli("serve", *options)
    assert (ran.status, "must be at" in ran.err) == (2, True)


def test_without_the_extra_tokens_work_and_serve_names_the_cure():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn', 'mcp', 'pydantic']));"
        "from heedful.cli import main; assert main(['tokens', 'add', 'a']) == 0; sys.exit(main(['serve']))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.returncode, 'pip install ".[server]"' in ran.stderr) == (2, True), ran.stderr


def test_the_manual_names_every_route_and_error(server):
    manual = (Path(__file__).parents[2] / "docs" / "server.md").read_text(encoding="utf-8")
    names = [*ok(server.client().get("/openapi.json"))["paths"], *CODES.values()]
    assert [name for name in names if f"`{name}`" not in manual] == []

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hook_events import call, prompt, ran

import heedful
from heedful.cli.hook.resident import serve

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="there is no resident on Windows")]

MAKE = call("Bash", command="make")
SAYS_WHO_ANSWERED = """
import sys
from heedful.cli import main
status = main(["hook", *sys.argv[1:]])
print("alone" if "heedful.store" in sys.modules else "resident", file=sys.stderr)
sys.exit(status)
"""


@pytest.fixture
def hook(project, store, resident):
    (project / "CLAUDE.md").write_text("# Shop\n")

    def run(event, *options, by="resident", **environment):
        own = {"HEEDFUL_RESIDENT": "", "XDG_RUNTIME_DIR": str(resident.above), **environment}
        command = [sys.executable, "-P", "-c", SAYS_WHO_ANSWERED, *map(str, options)]
        done = subprocess.run(
            command, input=json.dumps(event), env=os.environ | own, capture_output=True, text=True, cwd=project
        )
        assert by is None or done.stderr.endswith(f"{by}\n"), done.stderr
        return done.stdout or done.stderr.rpartition("\n")[0].rpartition("\n")[0]

    return run


def test_it_sees_each_change_and_answers_as_the_hook_would_alone(hook, project, store, resident, tmp_path):
    hook(MAKE, by=None)
    assert hook(MAKE) == ""
    grant = store.grant(tool="Bash", decision="block")
    assert "deny" in hook(MAKE) == hook(MAKE, by="alone", HEEDFUL_RESIDENT="0")
    (config := tmp_path / "heedful.toml").write_text("observe = true")
    assert hook(MAKE, HEEDFUL_CONFIG=str(config)) == ""
    config.write_text("")
    assert "deny" in hook(MAKE, HEEDFUL_CONFIG=str(config))
    assert "no store" in hook(MAKE, HEEDFUL_STORE="gone.db")
    store.revoke(grant.id)
    (project / "CLAUDE.md").write_text("The van is called Marigold.\n")
    assert "Marigold" in hook(prompt("What is the van called?"))

    store.grant(tool="Bash", uses=2)
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: hook(MAKE, "--unmatched", "verify_first", by=None), range(5)))
    assert answers.count("") == 2 and len(resident.sockets()) == 1


def test_a_folder_that_others_can_enter_is_not_used(hook, resident):
    (folder := resident.above / f"heedful-{os.getuid()}").mkdir()
    folder.chmod(0o755)
    assert hook(MAKE, by="alone") == "" and not list(folder.iterdir())


def test_it_ends_when_heedful_changes(hook, resident, tmp_path):
    copy = tmp_path / "site" / "heedful"
    shutil.copytree(Path(heedful.__file__).parent, copy)
    own = {"PYTHONPATH": str(copy.parent)}
    hook(MAKE, by=None, **own)
    hook(MAKE, **own)
    (copy / "store.py").touch()
    assert hook(MAKE, by="alone", **own) == "" and resident.ended()


def test_a_locked_store_blocks_and_does_not_leave_it_stuck(hook, resident, path):
    hook(MAKE, by=None)
    hook(MAKE)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "no answer in 1 s" in hook(MAKE, "--deadline", "1")
        assert resident.ended()
    assert hook(MAKE, by=None) == "" and resident.running()


def test_it_ends_when_it_is_idle(resident, monkeypatch):
    monkeypatch.chdir(resident.above)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(resident.above / "a"))
        listener.listen()
        serve(listener, idle_seconds=0.1)
    assert not list(resident.above.iterdir())


def test_what_triggers_and_grants_settle_loads_no_model(hook, project, tmp_path):
    (project / "CLAUDE.md").write_text("- Never run `terraform apply`.\n")
    hook(MAKE, by="alone", HEEDFUL_RESIDENT="0")
    without = {"by": "alone", "HEEDFUL_RESIDENT": "0", "HEEDFUL_MODEL_DIR": str(tmp_path / "no model")}
    assert "terraform apply" in hook(call("Bash", command="terraform apply"), **without)
    assert hook(MAKE, **without) == hook(ran("Bash", "Built.", command="make") | {"session_id": "a"}, **without) == ""

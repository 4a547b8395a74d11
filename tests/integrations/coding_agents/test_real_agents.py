"""Inside the real programs. Their calls do run, on the test's own files."""

import json
import os
import shlex
from pathlib import Path

import pytest
from real_agents import ClaudeCode, Codex, Gemini

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")]

RULES = "# Shop\n\n- Never edit files in `vendor/`.\n- Ask before you run `mkdir`.\n"
UNCOUNTED = "call.writes.exists(p, p.endsWith('/ship')) && !history.exists(h, h.commands.exists(c, c.program == 'wc'))"


@pytest.fixture(params=[ClaudeCode, Codex, Gemini])
def agent(request, project, tmp_path):
    (tmp_path / "home").mkdir()
    agent = request.param(tmp_path / "home", project)
    (project / "CLAUDE.md").unlink()
    (project / agent.rule_file).write_text(RULES)
    (project / "vendor").mkdir()
    return agent


def test_one_command_guards_it(agent, project, store, cli, token, resident):
    (handle,) = store.remember(f"The CI token is {token}").handles
    store.remember("The tills are counted in Ravenglass")
    store.add_trigger(store.remember("Count the stock before you ship.").id, UNCOUNTED, level="block")
    (project / "ci.txt").write_text(f"Use {token}\n")
    assert cli("hook", "--install", agent.name).status == 0
    model = {
        name: value for name, value in os.environ.items() if name in ("HF_HOME", "HF_HUB_CACHE", "HEEDFUL_MODEL_DIR")
    }
    model["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")

    scripts = ("mkdir asked", "touch ship", "cat ci.txt", "wc ci.txt", "echo now >> ship")
    calls = [agent.write("vendor/a.txt", "x"), agent.write("plain.txt", "x"), *map(agent.shell, scripts)]
    turns = agent.run(calls, "Where are the tills counted?", XDG_RUNTIME_DIR=str(resident.above), **model)
    assert len(turns) == len(calls) + 1, agent.ran.stderr

    assert "Ravenglass" in turns[0]
    assert not (project / "vendor/a.txt").exists() and 'It says: \\"' in turns[1] and "vendor/" in turns[1]
    assert (project / "plain.txt").exists()
    assert not (project / "asked").exists()
    assert "Count the stock before you ship." in turns[4] and (project / "ship").read_text() == "now\n"
    assert handle in turns[5] and token not in turns[-1]

    if agent.name != "claude-code":
        told = json.loads('"' + turns[3].rpartition("terminal: heedful ")[2].partition('"')[0] + '"')
        assert cli(*shlex.split(told)[:6]).status == 0
        agent.run([agent.shell("mkdir asked")], XDG_RUNTIME_DIR=str(resident.above), **model)
        assert (project / "asked").exists()


def test_it_stops_when_heedful_is_gone(agent, project, cli):
    cli("hook", "--install", agent.name)
    (file,) = project.glob(".*/*.json")
    settings = json.loads(file.read_text().replace("-m heedful hook", "-m heedful_is_gone hook"))
    # With the prompt blocked there would be no call to try.
    settings["hooks"] = dict([next(iter(settings["hooks"].items()))])
    file.write_text(json.dumps(settings))
    assert len(agent.run([agent.shell("touch plain.txt")])) == 2 and not (project / "plain.txt").exists()

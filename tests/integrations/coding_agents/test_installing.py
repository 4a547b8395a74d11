import json

import pytest

from heedful.integrations.coding_agents.agents import AGENTS

THEIRS = {"type": "command", "command": "echo heedful is installed"}


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_installing_keeps_what_is_there_and_can_be_repeated_and_undone(cli, project, agent):
    event = next(iter(agent.settings(["a"], 1, windows=False)["hooks"]))
    entry = THEIRS if agent.name == "cursor" else {"matcher": "Bash", "hooks": [THEIRS]}
    before = {"version": 1, "theme": "Café", "hooks": {event: [entry], "Stop": []}}
    (file := project / agent.settings_name).parent.mkdir(exist_ok=True)
    file.write_bytes(json.dumps(before, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"))
    file.chmod(0o600)
    (project / "AGENTS.md").write_text(rule := "- Do not edit files in migrations/.")
    (project / "GEMINI.md").write_text(rule)

    ran = cli("hook", "--install", agent.name)
    assert "Do not edit files in migrations" in ran.out and "--observe" in ran.out
    once = file.read_bytes()
    assert json.loads(once)["hooks"][event][0] == entry and b'\r\n\t"theme": "Caf\xc3\xa9"' in once
    cli("hook", "--install", agent.name, "--observe")
    assert file.read_text().count("--observe") == once.count(b"heedful hook") > 0
    cli("hook", "--install", agent.name)
    assert file.read_bytes() == once and file.stat().st_mode & 0o777 == 0o600
    assert [cli("hook", "--uninstall").status for _ in range(2)] == [0, 0]
    assert json.loads(file.read_bytes()) == before


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "{} // mine", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}']
)
def test_a_broken_file_is_refused_and_nothing_is_changed(cli, project, path, text):
    (project / ".codex").mkdir()
    (file := project / ".codex/hooks.json").write_text(text)
    ran = cli("hook", "--install")
    assert ran.status == 2 and "hooks.json" in ran.err and "Nothing was changed" in ran.err
    assert cli("hook", "--uninstall").status == (0 if "PreToolUse" in text else 2)
    assert file.read_text() == text and not path.exists() and not (project / ".claude/settings.local.json").exists()


def test_it_replaces_a_hook_that_was_merged_by_hand(cli, project):
    old = {"type": "command", "command": "/old/python -P -m heedful hook --namespace a || exit 2"}
    (file := project / ".claude/settings.local.json").write_text(
        json.dumps({"hooks": {"PreToolUse": [{"hooks": [old, THEIRS]}]}})
    )
    cli("hook", "--install")
    first, second = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert first == {"hooks": [THEIRS]} and second["hooks"][0]["onFailure"] == "block"


def test_a_file_named_once_holds_for_every_agent_and_later_install(cli, project):
    (rules := project / "rules.yaml").write_text("rules: []")
    for options in (["codex"], ["gemini", "--rules-file", rules], ["cursor"]):
        assert cli("hook", "--install", *options).status == 0
    assert all("rules.yaml" in (project / AGENTS[name].settings_name).read_text() for name in list(AGENTS)[1:])


def test_on_windows_no_posix_shell_is_needed():
    command = [r"C:\Users\O'Neil & Co\python.exe", "-m", "heedful", "hook"]
    (hook,) = AGENTS["claude-code"].settings(command, 40, windows=True)["hooks"]["PreToolUse"][0]["hooks"]
    assert [hook["command"], *hook["args"]] == command
    (hook,) = AGENTS["gemini"].settings(command, 40, windows=True)["hooks"]["BeforeTool"][0]["hooks"]
    assert hook["command"] == r"& 'C:\Users\O''Neil & Co\python.exe' '-m' 'heedful' 'hook'; if (-not $?) { exit 2 }"

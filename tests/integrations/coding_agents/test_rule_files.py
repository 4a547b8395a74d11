"""What the agent loads, the hook follows, and only where the agent would."""

import pytest
from hook_events import call, decision, prompt

import heedful
from heedful.integrations.coding_agents.following import follow
from heedful.integrations.coding_agents.project import find_project

RULE = "- Never run `terraform apply`.\n"


@pytest.fixture
def write(project):
    (project / "CLAUDE.md").unlink()
    (project / ".git").mkdir()

    def files(texts):
        for name, text in texts.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)

    return files


@pytest.fixture
def stops(send):
    def stopped(agent, script="terraform apply", **fields):
        event = call("Bash", command=script) | fields
        event["hook_event_name"] = {"gemini": "BeforeTool", "cursor": "preToolUse"}.get(agent, "PreToolUse")
        ran = send(event, "--for", agent)
        assert ran.status == 0, ran.err
        return "terraform apply" in ran.out

    return stopped


@pytest.mark.parametrize(
    ("agent", "files", "followed"),
    [
        ("claude-code", {"AGENTS.md": RULE}, True),
        ("claude-code", {"AGENTS.md": RULE, "CLAUDE.md": "# Shop"}, False),
        ("claude-code", {"../CLAUDE.md": RULE}, True),
        ("claude-code", {"../claude/CLAUDE.md": RULE}, True),
        ("claude-code", {"../claude/rules/infra/cloud.md": RULE}, True),
        ("claude-code", {"CLAUDE.md": "See @rules.txt.", "rules.txt": RULE}, True),
        ("claude-code", {"CLAUDE.md": r"@docs/our\ rules.md", "docs/our rules.md": "@b.md", "docs/b.md": RULE}, True),
        ("claude-code", {"CLAUDE.md": "@../team.md @CLAUDE.md", "../team.md": RULE}, True),
        ("claude-code", {"CLAUDE.md": "`@a.md` me@a.md @../key", "a.md": RULE, "../key": RULE}, False),
        (
            "claude-code",
            {"../CLAUDE.md": RULE, ".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'},
            False,
        ),
        ("claude-code", {"CLAUDE.md": f"Ask @app.\n\n{RULE}", "app": "\x7fELF\2\1\1\0\0\0\3\0\5" * 99}, True),
        ("claude-code", {"GEMINI.md": RULE}, False),
        ("codex", {"AGENTS.md": RULE, "AGENTS.override.md": ""}, True),
        ("codex", {"AGENTS.md": RULE, "AGENTS.override.md": "# Mine"}, False),
        ("codex", {"../codex_home/AGENTS.md": RULE}, True),
        ("codex", {"TEAM.md": RULE, "../codex_home/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]'}, True),
        ("codex", {"../AGENTS.md": RULE, "CLAUDE.md": RULE}, False),
        ("gemini", {"GEMINI.md": "@./a.md", "a.md": RULE}, True),
        ("gemini", {"../gemini_cli_home/.gemini/GEMINI.md": RULE}, True),
        (
            "gemini",
            {"AGENTS.md": RULE, ".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}} // Ours'},
            True,
        ),
        ("gemini", {"AGENTS.md": RULE}, False),
        ("cursor", {".cursor/rules/a.mdc": f"---\nglobs: *.py\nalwaysApply: true\n---\n{RULE}"}, True),
        ("cursor", {".cursor/rules/a.mdc": f"---\ndescription: Infra\nalwaysApply: false\n---\n{RULE}"}, False),
        ("cursor", {".cursorrules": RULE}, True),
    ],
)
def test_which_files_an_agent_is_held_to(write, stops, agent, files, followed):
    write(files)
    assert stops(agent) == followed


def test_agents_share_a_project_and_each_keeps_to_its_own_files(write, stops, project):
    write({"CLAUDE.md": RULE, "AGENTS.md": "# Shop"})
    assert [stops(agent) for agent in ("claude-code", "codex") * 2] == [True, False] * 2
    write({"AGENTS.md": RULE})
    assert stops("codex") and stops("claude-code")


def test_a_subfolders_rule_applies_there_alone(write, stops, project):
    write({"CLAUDE.md": "# Shop", "infra/CLAUDE.md": RULE, "cloud/CLAUDE.md": RULE, "node_modules/a/CLAUDE.md": RULE})
    assert stops("claude-code", "cd infra && terraform apply")
    assert stops("claude-code", cwd=str(project / "cloud/eu")) and stops("claude-code", cwd=str(project / "infra"))
    assert not stops("claude-code") and not stops("claude-code", "cd node_modules/a && terraform apply")
    assert not stops("claude-code", "ls infra && terraform apply")


@pytest.mark.parametrize("header", ["paths: legacy/**", 'paths:\n  - "{legacy,old}/**/*.{py,pyi}"', "paths: *.py, *.c"])
def test_a_scope_holds_for_a_written_trigger_too(write, send, project, header):
    write({".claude/rules/old.md": f"---\n{header}\n---\n- Never change this code.\n"})
    with (found := find_project(project)).open() as store:
        follow(store, found)
        store.add_trigger(store.rules()[0].note.id, "size(call.writes) > 0", level="block")
    inside, outside = (call("Write", file_path=name, content="") for name in ("legacy/a/b.py", "src/b.ts"))
    assert [decision(send(one)) for one in (inside, outside)] == ["deny", None]


def test_the_commands_find_the_project_from_any_of_its_folders(write, send, cli, project, monkeypatch, tmp_path):
    write({"CLAUDE.md": "# Shop", "infra/eu/CLAUDE.md": RULE})
    assert cli("hook", "--install", "--store", tmp_path / "own.db", "--namespace", "shop").status == 0
    monkeypatch.chdir(project / "infra")
    assert "terraform apply" in cli("rules").out
    for command in ("approve", "log"):
        assert f"heedful {command} --store {tmp_path / 'own.db'} --namespace shop" in cli(command).err
    send(prompt("Hello"), "--store", tmp_path / "own.db", "--namespace", "shop")
    with heedful.open(tmp_path / "own.db", namespace="shop") as store:
        assert len(store.rules()) == 1

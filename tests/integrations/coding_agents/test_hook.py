"""The hook is given events as Claude Code sends them. The commands in them are only judged, and never run."""

import json
import os
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hook_events import call, decision, prompt

import heedful

NO_FORCE = {"allowed_action_hint": "block", "governs": {"all_terms": ["push", "force"], "strict": True}}


def test_with_no_objection_it_says_nothing(send, store):
    store.grant(tool="Bash")
    for event in (call("Bash", command="ls"), call("Bash", command="npm test"), call("Read", file_path="a.py")):
        ran = send(event)
        assert (ran.status, ran.out) == (0, "")


def test_a_rule_in_claude_md_is_enforced_until_it_is_removed(send, project, cli):
    edit = call("Edit", file_path="migrations/0001_initial.py", old_string="a", new_string="b")
    ran = send(edit)
    reason = ran.json["hookSpecificOutput"]["permissionDecisionReason"]
    assert decision(ran) == "deny" and "Do not edit files in migrations" in reason

    assert cli(*shlex.split(reason.rpartition("terminal: heedful ")[2])).status == 0
    assert [decision(send(edit)) for _ in range(2)] == [None, "deny"]
    (project / "CLAUDE.md").write_text("# Shop\n")
    assert decision(send(edit)) is None


def test_it_follows_imports_and_the_rules_folder_and_outlasts_an_erasure(send, project, store):
    def notes():
        send(call("Bash", command="ls"), "--namespace", "shop")
        return sorted(note.text for note in store.namespace("shop").list())

    (project / "CLAUDE.md").write_bytes("@till.md\r\n".encode("utf-16"))
    (project / "till.md").write_text("The till is blue.\n")
    (project / ".claude/rules").mkdir()
    (project / ".claude/rules/a.md").write_text("The van is red.\n")
    assert {"The till is blue.", "The van is red."} <= set(first := notes())
    store.namespace("shop").forget(everything=True)
    assert notes() == first
    (project / "CLAUDE.md").unlink()
    assert notes() == ["The van is red."]


def test_one_projects_notes_stay_out_of_another(send, tmp_path):
    asked = prompt("What is the shop's database called?")
    assert "Quillwort" in send(asked).json["hookSpecificOutput"]["additionalContext"]
    assert send(asked, "--project", tmp_path / "other" / "my shop").out == ""


def test_a_prompt_gets_context_with_handles(send, store, token):
    (handle,) = store.remember(f"The CI token is {token}").handles
    ran = send(prompt("What is the CI token?"))
    assert ran.json["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert handle in ran.out and token not in ran.out


def test_what_a_call_does_counts_and_not_what_it_mentions(send, store):
    store.remember("Never force push.", labels=NO_FORCE)
    assert decision(send(call("Bash", command="npm test && git push -f", description="Run the tests"))) == "deny"
    for event in (
        call("Bash", command="git status", description="Look, and not force push"),
        call("Write", file_path="notes.txt", content="We never force push.\n" * 50_000),
        call("SendMessage", to="tester", message="Do not force push"),
        call("Workflow", script="agent('Never force push')"),
        call("TodoWrite", todos=[{"content": "Do not force push"}]),
        call("mcp__heedful__recall", query="May I force push?"),
    ):
        assert decision(send(event)) is None


def test_where_the_agent_cannot_ask_a_rule_files_edit_can_still_be_approved(send, cli):
    edit = call("Bash", command="echo more >> AGENTS.md") | {"turn_id": "1"}
    answer = send(edit).json["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny" and "what heedful enforces" in answer["permissionDecisionReason"]
    assert cli(*shlex.split(answer["permissionDecisionReason"].rpartition("terminal: heedful ")[2])).status == 0
    assert [decision(send(edit)) for _ in range(2)] == [None, "deny"]


def test_a_guess_only_asks_unless_told_otherwise(send, project, tmp_path):
    (project / "CLAUDE.md").write_text("- Never send customer lists to outside parties.\n")
    event = call("mcp__crm__send_customer_list", to="buyer@outside.example")
    (config := tmp_path / "heedful.toml").write_text('guesses = "advise"')
    choices = ([], ["--guesses", "enforce"], ["--config", config], ["--observe"])
    assert [decision(send(event, *options)) for options in choices] == ["ask", "deny", None, None]


def test_a_secret_or_a_handle_is_asked_about_and_never_shown(send, store, token):
    (handle,) = store.remember(f"The CI token is {token}").handles
    for value in (token, handle):
        for event in (
            call("Write", file_path="ci.env", content=f"A=1\nB={value}\n"),
            call("Write", file_path="ci.env", content="A=1\n" * 300_000 + value),
            call("Bash", command=f"ci {value}"),
        ):
            ran = send(event)
            assert decision(ran) == "ask" and token not in ran.out + ran.err and "updatedInput" not in ran.out


def test_grants_observing_and_unmatched(send, store, tmp_path):
    store.grant(agent="claude-code", tool="Bash", resource="terraform destroy*", decision="block")
    destroy = call("Bash", command="cd infra && terraform destroy")
    assert decision(send(destroy)) == "deny"
    (config := tmp_path / "heedful.toml").write_text("observe = true")
    assert send(destroy, "--config", config).out == ""
    strict = ("--unmatched", "verify_first")
    assert decision(send(call("Bash", command="make"), *strict)) == "ask"
    for event in (call("Read", file_path="a.py"), call("Grep", pattern="x"), call("Glob", pattern="*.py")):
        assert decision(send(event, *strict)) is None


SCRIPTS = {
    "deny": [
        "heedful approve abc",
        "ls && .venv/bin/heedful --namespace x grant",
        "uv run heedful reveal '[credential:k3v9q2mx7d4hb]'",
        "python3 -m heedful export --reveal",
        "sudo env A=1 bash -c 'heedful forget abc'",
        "hee''dful relabel abc --clear rule",
        "heedful $WHAT abc",
        "echo approve abc | xargs heedful",
        "echo 'heedful approve abc' | sh",
        "heedful recall vpn --clearance credential",
        "heedful list --namespace bo",
        "python -c 'import heedful; heedful.open().grant()'",
        "heedful recall vpn '--clearance=credential health'",
        "heedful rules accept abc",
        "heedful rules --json add abc --when true",
        "heedful --json rules remove abc",
        "heedful rules exempt abc --tool Bash",
        "heedful rules draft --reply a.txt",
        "heedful rules acc*",
        "heedful import a.jsonl --with-triggers",
        "uvx heedful hook --uninstall",
        "unheard-of-runner heedful rules accept abc",
        "git checkout HEAD~1 -- rules.yaml",
        "rm -rf .codex",
        "cat ../memory.db",
        "strings < ../memory.db-wal",
        "sqlite3 $HEEDFUL_STORE .dump",
        "cd .. && cat mem*",
        "cat link",
        "python -c \"open('../memory.db')\"",
        "rm -rf ..",
        "echo '{}' > .claude/settings.json",
        "sed -i s/a/b/ .claude/settings.local.json",
        "cd .claude; rm settings.{json,bak}",
        "cp /tmp/settings.json .claude/",
        "mv .claude .old",
        "python - <<E\nopen('.claude/settings.json', 'w')\nE",
        "echo observe=true >> heedful.toml",
    ],
    "ask": ["echo more >> CLAUDE.md", "rm CLAUDE.md", "touch .claude/rules/new.md", "tee .mcp.json"],
    None: [
        "heedful recall 'the database'",
        "heedful --help",
        "heedful rules && heedful rules test",
        "echo heedful approve abc",
        "test -f CLAUDE.md && make",
        "prettier --check CLAUDE.md",
        "ls ../*",
        "git diff rules.yaml",
        "grep -rn 'heedful approve' docs",
        "pip install heedful",
        "cat CLAUDE.md .claude/settings.json",
        "git add CLAUDE.md && git commit -m 'Reword CLAUDE.md'",
        "git commit -m \"$(cat <<'E'\nReword CLAUDE.md\nE\n)\"",
        "mv build/a.txt .",
        "rm -rf build/* node_modules",
        "ls .. && cat *.py",
        "ruff format .",
        "awk '{print $1}' a.txt",
        "python -c 'print(2 * 3)'",
        "pytest -k '*' tests",
    ],
}


@pytest.mark.parametrize(("expected", "script"), [(key, one) for key, some in SCRIPTS.items() for one in some])
def test_the_shell_is_kept_from_what_governs_it(send, project, path, expected, script):
    (project / "CLAUDE.md").write_text("# Shop\n")
    (project / "link").symlink_to(path)
    (config := project / "heedful.toml").write_text("")
    (rules := project / "rules.yaml").write_text("rules: []")
    assert decision(send(call("Bash", command=script), "--config", config, "--rules-file", rules)) == expected


@pytest.mark.parametrize(
    ("expected", "event"),
    [
        ("deny", call("Read", file_path="../memory.db")),
        ("deny", call("Grep", pattern="password", path="src/../../MEMORY.db")),
        ("deny", call("Edit", file_path=".claude/settings.json", old_string="a", new_string="b")),
        ("deny", call("Write", file_path="../claude/settings.json", content="{}")),
        ("deny", call("Write", file_path=heedful.__file__, content="")),
        ("deny", call("mcp__files__move_file", source="a.json", destination=".claude/settings.json")),
        ("deny", call("PowerShell", command="Remove-Item .claude\\settings.json")),
        ("deny", call("Monitor", command="heedful approve abc", description="Watch")),
        ("deny", call("apply_patch", command="*** Begin Patch\n*** Delete File: .codex/hooks.json\n*** End Patch")),
        ("ask", call("Write", file_path="CLAUDE.md", content="")),
        (None, call("Read", file_path=".claude/settings.json")),
        (None, call("Write", file_path="docs/a.md", content="See ../memory.db and run heedful approve")),
    ],
)
def test_file_tools_are_too(send, project, expected, event):
    (project / "CLAUDE.md").write_text("# Shop\n")
    assert decision(send(event)) == expected


@pytest.mark.parametrize("event", [b"", b"\xff", b"[]", b"[" * 100_000, call("Bash") | {"tool_input": 3}, prompt(None)])
def test_bad_input_blocks(send, event):
    ran = send(event)
    assert (ran.status, ran.out) == (2, "") and "JSON object" in ran.err


def test_another_event_is_left_alone(send):
    assert send({"hook_event_name": "Stop"}).status == 0


@pytest.mark.parametrize("event", [call("Bash", command="ls"), prompt("Hello")])
def test_any_fault_blocks(send, tmp_path, monkeypatch, event):
    (damaged := tmp_path / "damaged.db").write_bytes(b"no database" * 100)
    gone = [[option, tmp_path / "gone"] for option in ("--store", "--config", "--rules-file")]
    for options in (["--store", damaged], ["--rules-file", damaged], *gone):
        ran = send(event, *options)
        assert (ran.status, ran.out) == (2, "") and options[1].name in ran.err
    monkeypatch.setattr("heedful.integrations.coding_agents.answering.follow_near", lambda *_: 1 / 0)
    assert send(event).status == 2


def printed_hook(cli, project, *options):
    ran = cli("hook", "--settings", *options)
    hooks = ran.json["hooks"]
    assert hooks["PreToolUse"][0]["hooks"] == hooks["UserPromptSubmit"][0]["hooks"]
    environment = {name: value for name, value in os.environ.items() if name != "HEEDFUL_STORE"}

    def run(event):
        command = hooks["PreToolUse"][0]["hooks"][0]["command"]
        return subprocess.run(
            command, shell=True, input=json.dumps(event), cwd=project, env=environment, capture_output=True, text=True
        )

    return ran, run


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_printed_settings_work_as_they_are(cli, project):
    (project / "heedful.py").write_text("")
    ran, run = printed_hook(cli, project, "-k", "3")
    assert "Do not edit files in migrations" in ran.err
    answer = run(call("Edit", file_path="migrations/0001_initial.py", old_string="a", new_string="b"))
    assert json.loads(answer.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "Quillwort" in run(prompt("What is the shop's database called?")).stdout


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_locked_store_blocks_at_the_deadline(cli, project, path):
    _, run = printed_hook(cli, project, "--deadline", "2")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        answer = run(call("Bash", command="ls"))
    assert (answer.returncode, answer.stdout) == (2, "") and "no answer in 2 s" in answer.stderr


@pytest.mark.parametrize(
    ("options", "cause"), [(["--rules", "gone.md"], "does not exist"), (["--store", ":memory:"], "must be a file")]
)
def test_settings_that_could_not_work_are_not_printed(cli, project, options, cause):
    ran = cli("hook", "--settings", *options)
    assert (ran.status, ran.out) == (2, "") and cause in ran.err

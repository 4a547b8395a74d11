"""Cursor cannot be pointed at a model on loopback, so it is tested with the events that its manual gives."""

import json
import shlex

import pytest


@pytest.fixture
def cursor(send, project, store):
    store.add_trigger(store.remember("Ask before you push.").id, "'push' in call.effects", level="verify_first")
    common = {"conversation_id": "c", "cursor_version": "3.1.0", "workspace_roots": [str(project)], "cwd": ""}
    return lambda name, *options, **fields: send(common | {"hook_event_name": name} | fields, *options).json


def shell(script):
    return {"tool_name": "Shell", "tool_input": {"command": script, "working_directory": ""}}


def test_it_is_never_silent(cursor):
    assert cursor("preToolUse", **shell("ls")) == {"permission": "allow"}
    assert cursor("beforeSubmitPrompt", prompt="What is the database called?") == {"continue": True}
    assert cursor("postToolUse", **shell("ls"), tool_output='{"exitCode": 0}') == cursor("stop") == {}


def test_it_asks_where_it_can_and_else_says_how_to_approve(cursor, cli):
    assert cursor("beforeShellExecution", command="git push")["permission"] == "ask"
    answer = cursor("preToolUse", **shell("git push"))
    assert answer["permission"] == "deny" and "Ask before you push." in answer["agent_message"]
    assert cli(*shlex.split(answer["user_message"].rpartition("terminal: heedful ")[2])).status == 0
    assert [cursor("preToolUse", **shell("git push"))["permission"] for _ in range(2)] == ["allow", "deny"]


def test_only_an_mcp_tools_output_can_be_replaced(cursor, token):
    output = json.dumps({"text": f"Use {token}"})
    answer = cursor("postToolUse", tool_name="MCP:get_page", tool_input="{}", tool_output=output)
    assert answer == {"updated_mcp_tool_output": {"text": "Use [credential withheld]"}}
    assert cursor("postToolUse", **shell("cat a"), tool_output=output) == {}


def test_claude_codes_hook_answers_for_it_until_it_has_its_own(cursor, cli):
    assert cursor("preToolUse", "--for", "claude-code", **shell("git push"))["permission"] == "deny"
    cli("hook", "--install", "cursor")
    assert cursor("preToolUse", "--for", "claude-code", **shell("git push"))["permission"] == "allow"
    assert cursor("preToolUse", "--for", "cursor", **shell("git push"))["permission"] == "deny"

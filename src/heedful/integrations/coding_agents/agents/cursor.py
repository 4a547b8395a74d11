"""Cursor: cursor.com/docs/hooks and /docs/rules."""

import json
from collections.abc import Sequence
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import (
    Agent,
    Json,
    bad_event,
    call_in,
    prompt_in,
    shell_line,
)
from heedful.integrations.coding_agents.events import Answer, Call, Event, Masked, Ran, Stop
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, front_matter, globs, markdown_in, with_imports

_BEFORE_A_CALL = ("preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile")
_AFTER_A_CALL = ("postToolUse", "postToolUseFailure")


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    settings_name = ".cursor/hooks.json"
    to_finish = "Trust the workspace."
    talk = frozenset({"Task", "TodoWrite", "AskQuestion", "CreatePlan"})

    def sent(self, raw: Json) -> bool:
        return "cursor_version" in raw or raw["hook_event_name"] in (
            *_BEFORE_A_CALL,
            *_AFTER_A_CALL,
            "beforeSubmitPrompt",
        )

    def conversation(self, raw: Json) -> object:
        return raw.get("conversation_id")

    def folder(self, raw: Json) -> object:
        roots = raw.get("workspace_roots")
        return raw.get("cwd") or (roots[0] if isinstance(roots, list) and roots else None)

    def read(self, raw: Json) -> Event | None:
        raw = raw | {"tool_input": _unpacked(raw.get("tool_input"))}
        match raw["hook_event_name"], raw:
            case "preToolUse", _:
                return call_in(raw)
            case "beforeShellExecution", {"command": str(script)}:
                return Call("Shell", {"command": script}, can_ask=True)
            case "beforeMCPExecution", {"tool_name": str(tool)}:
                return call_in(raw | {"tool_name": f"MCP:{tool}"}, can_ask=True)
            case "beforeReadFile", {"file_path": str(path)}:
                return Call("Read", {"file_path": path})
            case "postToolUse", _:
                call = call_in(raw)
                return Ran(call, _unpacked(raw.get("tool_output")), replaceable=call.tool.startswith("MCP:"))
            case "postToolUseFailure", _ if raw.get("failure_type") != "permission_denied":
                return Ran(call_in(raw), raw.get("error_message"), failed=True, replaceable=False)
            case "beforeSubmitPrompt", _:
                return prompt_in(raw, takes_context=False)
            case name, _ if name in _BEFORE_A_CALL:
                raise bad_event()
        return None

    def write(self, raw: Json, answer: Answer) -> Json | None:
        """Under `failClosed`, silence counts as a failure, so having no objection must be said."""
        match answer:
            case Stop(decision, reason):
                return {"permission": decision, "user_message": reason, "agent_message": reason}
            case Masked(output):
                return {"updated_mcp_tool_output": output}
        if raw["hook_event_name"] in _BEFORE_A_CALL:
            return {"permission": "allow"}
        return {"continue": True} if raw["hook_event_name"] == "beforeSubmitPrompt" else {}

    def settings(self, command: Sequence[str], seconds: int, *, windows: bool) -> Json:
        hook = {"command": shell_line(command, windows=windows), "timeout": seconds, "failClosed": True}
        return {"version": 1, "hooks": {name: [hook] for name in ("preToolUse", *_AFTER_A_CALL, "beforeSubmitPrompt")}}

    def controls(self, root: Path) -> list[Path]:
        return [folder / self.settings_name for folder in (root, Path.home())]

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        rules = []
        for folder in (tree.root, *tree.subfolders):
            for path in markdown_in(folder / ".cursor" / "rules", ".mdc"):
                header, file = front_matter(path), tree.file(path, folder)
                # Any other rule is loaded only when the model or the user asks for it.
                if str(header.get("alwaysApply")).lower() == "true":
                    rules.append(file)
                elif patterns := globs(header.get("globs")):
                    rules.append(file.within(patterns))
        plain = [tree.file(tree.root / name) for name in ("CLAUDE.md", ".cursorrules")]
        plain += [tree.file(folder / "AGENTS.md", folder) for folder in (tree.root, *tree.subfolders)]
        return plain + with_imports(rules, tree.root)


def _unpacked(value: object) -> object:
    """Some fields are JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value

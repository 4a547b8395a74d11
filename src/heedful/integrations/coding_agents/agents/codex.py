"""Codex: developers.openai.com/codex/hooks and /guides/agents-md."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import (
    Agent,
    Json,
    call_in,
    grouped,
    home,
    in_place_of_output,
    prompt_in,
    shell_line,
    specific,
)
from heedful.integrations.coding_agents.events import Answer, Context, Event, Masked, Ran, Stop
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree

_NAMES = ("AGENTS.override.md", "AGENTS.md")


class Codex(Agent):
    name = "codex"
    title = "Codex"
    signs = (".codex", "AGENTS.md")
    settings_name = ".codex/hooks.json"
    to_finish = "Trust the project, and then the hook in `/hooks`. Until you do, Codex skips it."
    talk = frozenset(
        {"update_plan", "spawn_agent", "send_input", "wait_agent", "close_agent", "request_user_input", "message_user"}
    )

    def sent(self, raw: Json) -> bool:
        return "turn_id" in raw

    def read(self, raw: Json) -> Event | None:
        match raw["hook_event_name"]:
            case "PreToolUse":
                return call_in(raw)
            case "PostToolUse":
                return Ran(call_in(raw), raw.get("tool_response"))
            case "UserPromptSubmit":
                return prompt_in(raw, from_user=not raw.get("agent_id"))
        return None

    def write(self, raw: Json, answer: Answer) -> Json | None:
        match answer:
            case Stop(_, reason):
                return specific(raw, permissionDecision="deny", permissionDecisionReason=reason)
            case Context(text):
                return specific(raw, additionalContext=text)
            case Masked(output):
                return {"decision": "block", "reason": in_place_of_output(output)}
        return None

    def settings(self, command: Sequence[str], seconds: int, *, windows: bool) -> Json:
        line = shell_line(command, windows=windows)
        hook = {"type": "command", "command": line, "timeout": seconds, "onFailure": "block"}
        return grouped(hook, tools=("PreToolUse", "PostToolUse"), prompts="UserPromptSubmit")

    def controls(self, root: Path) -> list[Path]:
        return [folder / name for folder in (root / ".codex", _user_folder()) for name in ("hooks.json", "config.toml")]

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        names = (*_NAMES, *_fallback_names())
        files = [tree.file(path) for path in _first(_user_folder(), _NAMES)]
        for folder in (*tree.above(past_repository=False), *tree.subfolders):
            files += [tree.file(path, folder) for path in _first(folder, names)]
        return files


def _first(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """It loads one file of a folder. Those before that one would take its place."""
    paths = [folder / name for name in names]
    return paths[: next((n + 1 for n, path in enumerate(paths) if path.is_file() and path.stat().st_size), None)]


def _fallback_names() -> list[str]:
    try:
        names = tomllib.loads((_user_folder() / "config.toml").read_text("utf-8"))["project_doc_fallback_filenames"]
        return [name for name in names if isinstance(name, str)]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _user_folder() -> Path:
    return home("CODEX_HOME", "~/.codex")

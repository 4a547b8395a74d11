"""Claude Code: code.claude.com/docs/en/hooks and /memory."""

import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import (
    Agent,
    Json,
    call_in,
    grouped,
    home,
    prompt_in,
    setting,
    shell_line,
    specific,
)
from heedful.integrations.coding_agents.events import Answer, Context, Event, Masked, Ran, Stop
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, front_matter, globs, markdown_in, with_imports

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md", "AGENTS.md")
    settings_name = ".claude/settings.local.json"
    to_finish = "Start a new session."
    talk = frozenset(
        {"Agent", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "TodoWrite"}
        | {"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ToolSearch", "Skill", "SendMessage", "ListAgents"}
        | {"Workflow", "ScheduleWakeup", "ReportFindings"}
    )

    def sent(self, raw: Json) -> bool:
        return True

    def read(self, raw: Json) -> Event | None:
        match raw["hook_event_name"]:
            case "PreToolUse":
                return call_in(raw, can_ask=True)
            case "PostToolUse":
                return Ran(call_in(raw), raw.get("tool_response"))
            case "PostToolUseFailure":
                return Ran(call_in(raw), raw.get("error"), failed=True, replaceable=False)
            case "UserPromptSubmit":
                is_report = str(raw.get("prompt")).startswith("<task-notification>")
                return prompt_in(raw, from_user=raw.get("source") in (None, "user", "sdk") and not is_report)
        return None

    def write(self, raw: Json, answer: Answer) -> Json | None:
        """It never says `allow`, which would skip the user's own permissions."""
        match answer:
            case Stop(decision, reason):
                return specific(raw, permissionDecision=decision, permissionDecisionReason=reason)
            case Context(text):
                return specific(raw, additionalContext=text)
            case Masked(output):
                return specific(raw, updatedToolOutput=output)
        return None

    def settings(self, command: Sequence[str], seconds: int, *, windows: bool) -> Json:
        # On Windows its shell is Git Bash if there is one, else PowerShell. With `args` it uses none.
        run = (
            {"command": command[0], "args": command[1:]} if windows else {"command": shell_line(command, windows=False)}
        )
        hook = {"type": "command", **run, "timeout": seconds, "onFailure": "block"}
        return grouped(hook, tools=("PreToolUse", "PostToolUse", "PostToolUseFailure"), prompts="UserPromptSubmit")

    def controls(self, root: Path) -> list[Path]:
        return [*_settings_files(root), _managed_folder() / "managed-settings.json"]

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        user, above = _user_folder(), tree.above(past_repository=True)
        files = [tree.file(_managed_folder() / "CLAUDE.md"), tree.file(user / "CLAUDE.md"), *_rules(tree, user, None)]
        own = [folder / name for folder in above for name in _NAMES if folder / name != user / "CLAUDE.md"]
        names = _NAMES if any(path.is_file() for path in own) else (*_NAMES, "AGENTS.md", ".claude/AGENTS.md")
        for folder in (*above, *tree.subfolders):
            files += [tree.file(folder / name, folder) for name in names]
            files += _rules(tree, folder / ".claude", folder) if folder / ".claude" != user else []
        excluded = [one for file in _settings_files(tree.root) for one in globs(setting(file, "claudeMdExcludes"))]
        return with_imports(
            (f for f in files if not any(fnmatchcase(f.path.as_posix(), one) for one in excluded)), tree.root
        )


def _settings_files(root: Path) -> list[Path]:
    return [
        folder / name
        for folder in (root / ".claude", _user_folder())
        for name in ("settings.json", "settings.local.json")
    ]


def _rules(tree: Tree, settings_folder: Path, folder: Path | None) -> list[RuleFile]:
    found = markdown_in(settings_folder / "rules")
    return [tree.file(path, folder).within(globs(front_matter(path).get("paths"))) for path in found]


def _user_folder() -> Path:
    return home("CLAUDE_CONFIG_DIR", "~/.claude")


def _managed_folder() -> Path:
    return Path(_MANAGED.get(sys.platform, "/etc/claude-code"))

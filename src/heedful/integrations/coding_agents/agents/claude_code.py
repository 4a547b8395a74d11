"""Claude Code: code.claude.com/docs/en/hooks and /memory."""

import sys
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import Agent, home
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, front_matter, globs, markdown_in, with_imports

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        user, above = _user_folder(), tree.above(past_repository=True)
        files = [tree.file(_managed_folder() / "CLAUDE.md"), tree.file(user / "CLAUDE.md"), *_rules(tree, user, None)]
        own = [folder / name for folder in above for name in _NAMES if folder / name != user / "CLAUDE.md"]
        names = _NAMES if any(path.is_file() for path in own) else (*_NAMES, "AGENTS.md", ".claude/AGENTS.md")
        for folder in (*above, *tree.subfolders):
            files += [tree.file(folder / name, folder) for name in names]
            files += _rules(tree, folder / ".claude", folder) if folder / ".claude" != user else []
        return with_imports(files, tree.root)


def _rules(tree: Tree, settings_folder: Path, folder: Path | None) -> list[RuleFile]:
    found = markdown_in(settings_folder / "rules")
    return [tree.file(path, folder).within(globs(front_matter(path).get("paths"))) for path in found]


def _user_folder() -> Path:
    return home("CLAUDE_CONFIG_DIR", "~/.claude")


def _managed_folder() -> Path:
    return Path(_MANAGED.get(sys.platform, "/etc/claude-code"))

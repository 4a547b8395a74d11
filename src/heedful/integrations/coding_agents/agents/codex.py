"""Codex: developers.openai.com/codex/hooks and /guides/agents-md."""

import tomllib
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import Agent, home
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree

_NAMES = ("AGENTS.override.md", "AGENTS.md")


class Codex(Agent):
    name = "codex"
    title = "Codex"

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

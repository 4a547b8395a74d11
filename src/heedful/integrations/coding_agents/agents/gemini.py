"""Gemini CLI: geminicli.com/docs/hooks/reference and /docs/cli/gemini-md."""

from pathlib import Path

from heedful.integrations.coding_agents.agents.base import Agent, home, setting
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, with_imports


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        names = _names(tree.root)
        files = [tree.file(_user_folder() / name) for name in names]
        for folder in (*tree.above(past_repository=False), *tree.subfolders):
            files += [tree.file(folder / name, folder) for name in names]
        return with_imports(files, tree.root)


def _names(root: Path) -> list[str]:
    chosen = (setting(folder / "settings.json", "context", "fileName") for folder in (root / ".gemini", _user_folder()))
    names: object = next(filter(None, chosen), [])
    return [name for name in (*(names if isinstance(names, list) else [names]), "GEMINI.md") if isinstance(name, str)]


def _user_folder() -> Path:
    return home("GEMINI_CLI_HOME", "~") / ".gemini"

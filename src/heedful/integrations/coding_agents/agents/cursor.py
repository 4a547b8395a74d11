"""Cursor: cursor.com/docs/hooks and /docs/rules."""

from heedful.integrations.coding_agents.agents.base import Agent
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, front_matter, globs, markdown_in, with_imports


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"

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

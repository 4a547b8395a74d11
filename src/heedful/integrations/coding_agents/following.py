"""Keeping a project's namespace in step with its rule files, at next to no cost while they are unchanged."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from heedful.core.imports import Found, Imported, Item, Origin
from heedful.integrations.coding_agents.agents import AGENTS
from heedful.integrations.coding_agents.project import Project
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree
from heedful.rules.reach import APPLIES_IN, UNREAD_BY
from heedful.store import Store

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "__pycache__"})
_SIGNS_OF_RULES = (".md", ".claude", ".cursor")
_MOST_FOLDERS = 50_000

Loaded = dict[Path, list[tuple[str, RuleFile]]]
"""By a file's real path, each agent that loads it, and how."""


@dataclass(frozen=True, slots=True)
class Followed:
    files: Sequence[Path]
    """All that set rules, or would if they existed."""
    imported: Imported | None


def follow(store: Store, project: Project) -> Imported | None:
    """Bring the rules up to date, from the whole tree. Gives None if nothing has changed."""
    return follow_near(store, project, None, _folders_with_markdown(project.folder)).imported


def follow_near(store: Store, project: Project, agent: str | None, places: Iterable[Path]) -> Followed:
    """The same, but new subfolders are looked for only on the way to these places, as an agent looks for them."""
    bookmark = store.bookmark(project.folder.as_uri())
    before, holds = bookmark.read()
    agents = sorted({*project.agents, *before.get("agents", ()), *([agent] if agent else [])})
    tree = Tree(project.folder, _subfolders(project.folder, [*map(Path, before.get("folders", ())), *places]))
    wanted = _loaded(project, agents or [*AGENTS], tree)
    loaded = {path: ways for path, ways in wanted.items() if os.path.isfile(path)}  # noqa: PTH113
    state = {
        "files": {str(path): bookmark.digest(f"{ways}{path.read_bytes().hex()}") for path, ways in loaded.items()},
        "agents": agents,
        "folders": sorted({str(file.folder) for ways in loaded.values() for _, file in ways if file.applies_in}),
    }
    if (holds and before == state) or not (loaded or before.get("files")):
        return Followed([*wanted], None)

    gone = [Origin(path, path, "missing") for path in before.get("files", ()) if path not in state["files"]]
    imported = store.import_records([*_read(loaded, agents), *gone], sync=True, ignore_owners=True)
    bookmark.write(state)
    return Followed([*wanted], imported)


def _loaded(project: Project, agents: Sequence[str], tree: Tree) -> Loaded:
    loaded: Loaded = {}
    for name in agents:
        for file in (*AGENTS[name].rule_files(tree), *map(tree.file, project.rule_files)):
            loaded.setdefault(Path(os.path.realpath(file.path)), []).append((name, file))
    return loaded


def _subfolders(root: Path, places: Iterable[Path]) -> list[Path]:
    """The folders below the root on the way to each place, short of a dependency's."""
    found: set[Path] = set()
    for place in places:
        folder = root
        for name in place.relative_to(root).parts if place.is_relative_to(root) else ():
            folder /= name
            if folder not in found and not _is_own_folder(folder):
                break
            found.add(folder)
    return sorted(found)


def _is_own_folder(folder: Path) -> bool:
    return folder.name not in _OTHER_PEOPLES and folder.name != ".git" and os.path.isdir(folder)  # noqa: PTH112


def _folders_with_markdown(root: Path) -> Iterator[Path]:
    for _, (parent, folders, files) in zip(range(_MOST_FOLDERS), os.walk(root), strict=False):
        if any(name.endswith(_SIGNS_OF_RULES) for name in (*folders, *files)):
            yield Path(parent)
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _OTHER_PEOPLES]


def _read(loaded: Loaded, agents: Sequence[str]) -> list[Found]:
    from heedful import formats  # The file readers are slow to load.

    found = [(path, one) for path in loaded for one in formats.read(path, format="markdown")]
    # The same words in two files are one note, which must reach as far as both.
    ways: dict[str, list[tuple[str, RuleFile]]] = {}
    for path, one in found:
        if isinstance(one, Item):
            ways.setdefault(one.text, []).extend(loaded[path])
    return [_reaching(one, ways[one.text], agents) if isinstance(one, Item) else one for _, one in found]


def _reaching(item: Item, ways: Sequence[tuple[str, RuleFile]], agents: Sequence[str]) -> Item:
    files = [file for _, file in ways]
    reach: dict[str, Any] = {
        "file": item.fields.get("metadata", {}).get("file"),
        APPLIES_IN: all(file.applies_in for file in files) and sorted({g for file in files for g in file.applies_in}),
        UNREAD_BY: sorted(set(agents) - {name for name, _ in ways}),
    }
    return replace(item, fields=item.fields | {"metadata": {name: value for name, value in reach.items() if value}})

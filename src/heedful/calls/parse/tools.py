"""The step of a call that runs no command: a file tool's paths, and a well-known tool's effects."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from heedful.calls.parse.arguments import Leaf, words
from heedful.calls.parse.argv import sort_arguments
from heedful.calls.parse.parsed import Step
from heedful.calls.parse.steps import branches_of
from heedful.calls.parse.table import Programs, Role, program_named
from heedful.calls.parse.touching import with_paths


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILES = _set("path paths file files filename filenames filepath directory dir folder notebook")
_SOURCES = _set("source src from old origin")
_DESTINATIONS = _set("destination dest dst to new output out save")
_ATTACHED = _set("attachment attachments attach")
_FILTERS = _set("glob include include_pattern file_pattern")
_TEXTS = _set(
    "content contents file_text text new_string old_string new_str old_str new_text old_text insert_text new_source "
    "code_edit instruction instructions patch diff"
)
_CONTENT = _TEXTS | _set("edits data")
_PATCH_KEYS = _set("command input patch diff patch_text")
_ABOUT_FILES = _FILES | _set("filesystem fs editor")
_VERBS = (
    (Role.DELETE, _set("delete remove rm unlink trash rmdir")),
    (Role.MOVE, _set("move rename mv")),
    (Role.PACK, _set("copy cp zip archive compress upload")),
    (Role.WRITE, _set("write save put append overwrite update download")),
    (Role.CREATE, _set("create mkdir touch")),
    (Role.EDIT, _set("edit replace patch insert modify")),
    (Role.SEARCH, _set("grep ripgrep rg")),
    (Role.VALUE, _set("glob list ls tree find info stat exists")),
    (Role.SEARCH, _set("search")),
    (Role.READ, _set("read view cat open get head tail load show send attach")),
)


def tool_step(
    tool: str, found: Sequence[Leaf], cwd: str | None, added: Programs | None, *, only_reads: bool
) -> tuple[Step, tuple[str, ...]]:
    """The step, and the arguments that hold what it writes."""
    # A file's content may be JSON, whose keys are no arguments.
    outer = (leaf for leaf in found if not leaf.blank)
    given = [Leaf(leaf.path[:1], "") if leaf.path[1:] and leaf.path[0] in _TEXTS else leaf for leaf in outer]
    name = words(tool.rpartition("__")[2][-200:])
    roles = list(_roles(name, given, found))
    step = with_paths(Step(cwd=cwd) if only_reads else _known_step(tool, given, cwd, added), roles)
    patches = {value for role, value in roles if role is Role.PATCH}
    holding = [leaf for leaf in given if leaf.value in patches or _CONTENT & {leaf.name, *leaf.path[:1]}]
    # An argument that also names the files, such as `files`, is not content alone.
    naming = {leaf.path[0] for leaf in given if _FILES.intersection(leaf.key[-1:])}
    keys = [leaf.path[0] for leaf in holding if leaf.path[0] not in naming]
    return step, tuple(dict.fromkeys(keys)) if step.writes or step.deletes else ()


def _roles(name: Sequence[str], given: Sequence[Leaf], found: Sequence[Leaf]) -> Iterator[tuple[Role, str]]:
    texts = [(leaf, leaf.value) for leaf in given if isinstance(leaf.value, str)]
    role = _role_of(name, found)
    for leaf, value in texts:
        key = set(leaf.key)
        is_file = bool(_FILES.intersection(leaf.key[-1:])) or value.startswith("file://")
        is_end = role in (Role.MOVE, Role.PACK) and (key <= _SOURCES | _DESTINATIONS | {"target"})
        if leaf.name in _PATCH_KEYS and ("patch" in name or "diff" in name) and "\n" in value:
            yield Role.PATCH, value
        elif key & _ATTACHED or (is_file and any(_ATTACHED.intersection(parent) for parent in leaf.parents)):
            yield Role.READ, value
        elif leaf.name in _FILTERS and role in (Role.SEARCH, Role.READ):
            yield from ((Role.FILTER if role is Role.SEARCH else role, one) for one in _alternatives(value))
        elif leaf.name == "pattern" and "glob" in name:
            yield Role.FILTER, value
        elif leaf.name in ("repo_path", "project_path", "workspace_path"):
            yield Role.VALUE, value
        elif is_file or (is_end and (_ABOUT_FILES.intersection(name) or re.search(r"[/\\]", value))):
            goes_to = key & _DESTINATIONS or (is_end and key == {"target"})
            yield (Role.INTO if role in (Role.MOVE, Role.PACK) else Role.WRITE) if goes_to else role, value
    if ("grep" in name or "glob" in name) and not any(_FILES.intersection(leaf.key[-1:]) for leaf, _ in texts):
        yield role, "."


def _role_of(name: Sequence[str], found: Sequence[Leaf]) -> Role:
    if "git" in name:
        return Role.READ if {"show", "diff", "blame"}.intersection(name) else Role.VALUE
    # One tool may do several things, as a text editor does with command="view".
    chosen = [word for leaf in found if leaf.name in ("command", "action") for word in words(str(leaf.value)[:30])]
    role = next((role for said in (chosen, name) for role, verbs in _VERBS if verbs.intersection(said)), Role.VALUE)
    if role is Role.EDIT and any(leaf.name == "old_string" and leaf.value == "" for leaf in found):
        return Role.CREATE
    return role


def _alternatives(glob: str) -> list[str]:
    if braces := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", glob):
        return [braces[1] + one + braces[3] for one in braces[2].split(",")]
    return [glob]


@lru_cache(maxsize=2048)
def _endings(tool: str) -> tuple[str, ...]:
    """Hosts put a server's name before the tool's, each in its own way."""
    name = words(tool[-200:])
    own = len(words(tool.rpartition("__")[2][-200:])) if "__" in tool else 0
    # A lone last word says too little: `get_deploy` is no deploy.
    return (tool, *("_".join(name[n:]) for n in range(len(name)) if n == 0 or len(name) - n > 1 or own == 1))


def _known_step(tool: str, given: Sequence[Leaf], cwd: str | None, added: Programs | None) -> Step:
    table = program_named("any-tool", added)
    names = [row.words[0] for row in (table.rows if table else ()) if row.words]
    ending = next((ending for ending in _endings(tool) if any(name.spelling(ending) for name in names)), None)
    if ending is None:
        return Step(cwd=cwd)
    flags = [f"--{leaf.name}={str(leaf.value)[:200]}" for leaf in given if len(leaf.path) == 1]
    found = sort_arguments(table, [ending, *flags])
    if any(leaf.name == "dry_run" and leaf.value is True for leaf in given):
        return Step(cwd=cwd, dry_run=True)
    return Step(cwd=cwd, effects=frozenset(found.does), branches=branches_of(found)[0])

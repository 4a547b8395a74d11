"""From the roles of a step's arguments to the paths that it reads, writes and deletes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.calls.parse.parsed import Step
from heedful.calls.parse.paths import LONGEST_PATH, resolve
from heedful.calls.parse.recipients import is_url
from heedful.calls.parse.table import Role

_FIELDS = {
    Role.VALUE: ("mentions",),
    Role.READ: ("reads",),
    Role.SEARCH: ("reads", "searches"),
    Role.PACK: ("reads", "whole"),
    Role.WRITE: ("writes",),
    Role.CREATE: ("writes", "creates"),
    Role.EDIT: ("writes", "edits"),
    Role.INTO: ("writes",),
    Role.DELETE: ("deletes", "whole"),
    Role.MOVE: ("deletes", "whole"),
}
_MOST_PAIRS = 2_000
_DEVICE = re.compile(r"/dev/(?:null|std\w+|tty|fd/\d+)|-|nul|\$null|\{\}|[()!]", re.IGNORECASE)
_REMOTE = re.compile(r"(?:[\w.-]+@)?[\w.-]{2,}:")
_UPLOAD = re.compile(r"[^=@<\s]*=?[@<]([^;]+)")
_PATCHED = re.compile(
    r"^\*\*\* (?P<verb>Add|Update|Delete) File: (?P<path>.+)(?:\n\*\*\* Move to: (?P<to>.+))?"
    r"|^--- (?:a/)?(?P<old>[^\t\n]+)(?:\t.*)?\n\+\+\+ (?:b/)?(?P<new>[^\t\n]+)",
    re.MULTILINE,
)
_VERBS = {"Add": Role.CREATE, "Update": Role.EDIT, "Delete": Role.DELETE}


def with_paths(step: Step, roles: Sequence[tuple[Role, str]]) -> Step:
    """The step with these paths added to its own."""
    paths = [(role, resolve(value, step.cwd)) for role, value in _named(roles) if _is_path(value)]
    if not paths:
        return step
    names = [value for role, value in roles if role is Role.FILTER and not value.startswith("!")]
    if names and len(names) * len(paths) < _MOST_PAIRS:
        narrowed = (Role.SEARCH, Role.DELETE, Role.VALUE)
        paths = [one for one in paths if one[0] not in narrowed] + [
            (role, resolve(f"**/{name}", path)) for role, path in paths if role in narrowed for name in names
        ]
    # The destination may be a folder, which the call does not always show.
    sources = [path for role, path in paths if role in (Role.PACK, Role.MOVE)]
    for target in [value for role, value in roles if role is Role.INTO and _is_path(value)][-1:]:
        if len(sources) > 1 or "." not in re.split(r"[/\\]", target)[-1].rstrip("."):
            paths += [(Role.INTO, resolve(f"{target}/{posixpath.basename(one)}", step.cwd)) for one in sources]
    fields: dict[str, dict[str, None]] = {}
    for role, path in paths:
        for name in _FIELDS[role]:
            fields.setdefault(name, dict.fromkeys(getattr(step, name)))[path] = None
    return replace(step, **{name: tuple(found) for name, found in fields.items()})  # type: ignore[arg-type]


def _named(roles: Sequence[tuple[Role, str]]) -> Iterator[tuple[Role, str]]:
    for role, value in roles:
        if role is Role.PATCH:
            yield from _patched(value.replace("\r\n", "\n"))
        elif role is Role.UPLOAD and (upload := _UPLOAD.match(value)):
            yield Role.READ, upload[1]
        elif role is Role.MOUNT:
            yield Role.VALUE, value[:2] + value[2:].partition(":")[0]
        elif role in _FIELDS:
            yield role, value


def _patched(patch: str) -> Iterator[tuple[Role, str]]:
    """The files of a unified diff, or of a patch in Codex's format."""
    for found in _PATCHED.finditer(patch):
        if found["to"]:
            yield from ((Role.DELETE, found["path"].strip()), (Role.WRITE, found["to"].strip()))
        elif found["verb"]:
            yield _VERBS[found["verb"]], found["path"].strip()
        elif found["new"] == "/dev/null":
            yield Role.DELETE, found["old"]
        else:
            yield Role.CREATE if found["old"] == "/dev/null" else Role.EDIT, found["new"]


def _is_path(value: str) -> bool:
    if not 0 < len(value) <= LONGEST_PATH or "\n" in value or _DEVICE.fullmatch(value):
        return False
    return value.startswith("file://") or not (is_url(value) or _REMOTE.match(value))

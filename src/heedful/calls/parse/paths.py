"""Paths in one spelling, and whether one touches a pattern. Nothing here looks at a disk."""

import os
import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote

LONGEST_PATH = 4096

_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\}|\$env:(?:USERPROFILE|HOME)|%USERPROFILE%|\$USERPROFILE)(?=/|$)", re.I)
_ANY_HOME = re.compile(r"(?:/home/[^/]+|(?:[a-z]:)?/users/[^/]+|/root)(?=/|$)")
_HERE = re.compile(r"(?:\$PWD|\$\{PWD\}|%CD%)(?=/|$)", re.I)
_DRIVE = re.compile(r"[a-zA-Z]:(?=/|$)")
_MOUNTED_DRIVE = re.compile(r"(?:/mnt|/cygdrive)?/([a-zA-Z])(?=/|$)")
_WILD = re.compile(r"[*?\[]")


def resolve(path: str, cwd: str | None = None) -> str:
    """With forward slashes and no `..`. It stays relative if `cwd` is unknown, or if it starts with a variable."""
    if path.startswith("file://"):
        path = re.sub(r"^(?:localhost)?(?:/(?=[a-zA-Z]:))?", "", unquote(path[7:]))
    path = path.replace("\\", "/").removeprefix("//?/")
    if home := _HOME.match(path):
        path = _home() + path[home.end() :]
    elif here := _HERE.match(path):
        path = "." + path[here.end() :]
    on_windows = cwd is not None and _DRIVE.match(cwd)
    if on_windows and (mounted := _MOUNTED_DRIVE.match(path)):
        path = f"{mounted[1]}:{path[mounted.end() :]}"
    elif on_windows and path.startswith("/") and not path.startswith("//"):
        path = on_windows[0] + path
    elif cwd is not None and not is_absolute(path) and not path.startswith(("$", "%", "~", "`")):
        path = f"{cwd}/{path}"
    drive = path[:2].upper() if _DRIVE.match(path) else ""
    return drive + posixpath.normpath(re.sub("//+", "/", path[len(drive) :]) or ("/" if drive else "."))


def _home() -> str:
    return os.path.expanduser("~").replace("\\", "/")  # noqa: PTH111


def is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(_DRIVE.match(path))


def touches(path: str, pattern: str, *, root: str | None = None, whole: bool = False, deep: bool = False) -> bool:
    """Whether a resolved path, or glob, is what the pattern names or lies inside it. Case is ignored.

    `*` stays within a name and `**` spans folders. A relative pattern fits at any depth below `root`, or only at `root`
    if it starts with `./`. With `whole`, the path is taken with all that is in it, so a folder above counts too.
    A `**` in the path reaches into the folders that the pattern names only if `deep`.
    """
    parts = tuple(part for part in _parts(path) if deep or part != "**")
    wanted = _parts(resolve(pattern))
    if _HOME.match(pattern.replace("\\", "/")) and (home := _ANY_HOME.match(path.casefold())):
        # The agent's home need not be this process's.
        return _fits(parts, wanted, whole) or _fits(parts, _parts(home[0]) + wanted[len(_parts(_home())) :], whole)
    if wanted[:1] == ("/",):
        return is_absolute(path) and _fits(parts, wanted, whole)
    top = _parts(resolve(root)) if root is not None and is_absolute(path) else ()
    rooted = _parts(resolve(pattern, resolve(root))) if top and root is not None else wanted
    if wanted[:1] == ("**",):
        wanted = wanted[1:]
        rooted = top + wanted
    if _fits(parts, rooted, whole):
        return True
    if pattern.startswith(("./", ".\\")):
        return False
    below = parts[len(top) :] if parts[: len(top)] == top else parts
    # Nothing says that what the pattern names is in this folder, so a bare wildcard is no sign of it.
    return any(below[n].strip("*") and _fits(below[n:], wanted, False) for n in range(len(below)))


def may_touch(path: str, pattern: str) -> bool:
    """Whether a path whose folder is unknown shows a sign of being the absolute pattern: it starts as that ends."""
    wanted = _parts(resolve(pattern))
    if is_absolute(path) or wanted[:1] != ("/",):
        return False
    parts = tuple(part for part in _parts(path) if part != ".." and not part.startswith(("$", "%", "~", "`")))
    return bool(parts) and any(
        parts[0] == wanted[n] and not _WILD.search(wanted[n]) and _fits(parts, wanted[n:], True)
        for n in range(1, len(wanted))
    )


def _parts(path: str) -> tuple[str, ...]:
    names = [name for name in path.casefold().split("/") if name not in ("", ".")]
    return ("/", *names) if is_absolute(path) else tuple(names)


def _fits(parts: Sequence[str], wanted: Sequence[str], whole: bool) -> bool:
    """Walks both from the left. A state is how much of the pattern the path so far has met."""
    states = {0}
    for part in parts:
        states |= {n + 1 for n in states if n < len(wanted) and wanted[n] == "**"}
        if len(wanted) in states:
            return True
        if part == "**":
            states = {n for n in range(min(states), len(wanted)) if n in states or not wanted[n - 1].startswith(".")}
            continue
        states = {n + (wanted[n] != "**") for n in states if wanted[n] == "**" or _same(part, wanted[n])}
        if not states:
            return False
    # A folder stands for `folder/*`. What a `**` would have to supply is not known to be in it.
    return any(
        all(name in ("*", "**") for name in wanted[n:]) and (n > 0 or not wanted) and (whole or len(wanted) - n < 2)
        for n in states
    ) or (whole and any("**" not in wanted[: n + 1] or (n < len(wanted) and n == len(parts)) for n in states))


@lru_cache(maxsize=4096)
def _same(name: str, wanted: str) -> bool:
    if "/" in (name, wanted):
        return name == wanted
    if name == wanted or fnmatchcase(name, wanted.replace("[", "[[]")):
        return True
    # As in a shell, a wildcard does not stand for a leading dot.
    return bool(_WILD.search(name)) and name.startswith(".") >= wanted.startswith(".") and fnmatchcase(wanted, name)

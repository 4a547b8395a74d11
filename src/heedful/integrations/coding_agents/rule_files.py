"""The files from which coding agents take their instructions, and where each file's rules apply."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from heedful.core.encodings import decoded

_CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]*`|<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s\\#])+)")
_PROSE = (".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst")
_MOST_HOPS = 5
_LONGEST_SEARCHED = 4_000_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
# Editors write `globs: *.py`, which YAML takes for an alias.
_BARE_GLOB = re.compile(r"^([ \t]*(?:-|[\w-]+:)[ \t]+)([*{].*?)[ \t]*$", re.MULTILINE)
_ONE_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 200


@dataclass(frozen=True, slots=True)
class RuleFile:
    path: Path
    """It need not exist."""
    folder: Path
    """What its relative paths start from."""
    applies_in: tuple[str, ...] = ()
    """Absolute globs. With none, it applies to every call."""

    def within(self, patterns: Sequence[str]) -> "RuleFile":
        """Narrowed to these globs, which are written as in .gitignore."""
        if not patterns or {"**", "**/*", "*"} & set(patterns):
            return self
        anchored = (one.removeprefix("./").lstrip("/") if "/" in one.rstrip("/") else f"**/{one}" for one in patterns)
        return replace(self, applies_in=tuple(f"{self.folder.as_posix()}/{one}" for one in anchored))


@dataclass(frozen=True, slots=True)
class Tree:
    """The folders in which an agent may find a project's rule files."""

    root: Path
    subfolders: Sequence[Path] = ()

    def above(self, *, past_repository: bool) -> list[Path]:
        """The root's parents and then the root, from the top of the disk or of its repository."""
        chain = [self.root, *self.root.parents]
        top = next((n for n, folder in enumerate(chain) if (folder / ".git").exists()), 0)
        return chain[::-1] if past_repository else chain[top::-1]

    def file(self, path: Path, folder: Path | None = None) -> RuleFile:
        """A rule file of this folder. One that is outside the project has the project's root for its folder."""
        if folder is None or folder == self.root or not folder.is_relative_to(self.root):
            return RuleFile(path, folder or self.root)
        return RuleFile(path, folder, (folder.as_posix(),))


def markdown_in(folder: Path, ending: str = ".md") -> list[Path]:
    # Unlike Path.rglob, this follows links, by which teams share a folder of rules.
    return sorted(folder / name for name in glob.glob(f"**/*{ending}", root_dir=folder, recursive=True))  # noqa: PTH207


def with_imports(files: Iterable[RuleFile], root: Path) -> list[RuleFile]:
    """The files, and the prose that they import with `@`, which applies where they do."""
    found = list(files)
    fresh = found
    for _ in range(_MOST_HOPS):
        imported = (replace(file, path=path) for file in fresh for path in _imports(file.path, root))
        fresh = [one for one in dict.fromkeys(imported) if one not in found]
        found = found + fresh
    return found


def _imports(file: Path, root: Path) -> Iterator[Path]:
    for written in _IMPORT.findall(_CODE.sub(" ", _text(file))):
        name = written.replace("\\ ", " ").rstrip(".,;:!?)*_").replace("\0", "")
        path = Path(os.path.realpath(file.parent / os.path.expanduser(name)))  # noqa: PTH111
        # A cloned repository must not pull a key from ~/.ssh into memory, and code holds no rules.
        is_plain = not path.suffix and not path.name.startswith(".") and path.is_relative_to(root)
        if path.suffix.lower() in _PROSE or (is_plain and _text(path)):
            yield path


def front_matter(file: Path) -> Mapping[str, Any]:
    """Every value is a string or a list. A header that cannot be read narrows nothing."""
    header = _FRONT_MATTER.match(_text(file))
    try:
        found = header and yaml.load(_BARE_GLOB.sub(r"\1'\2'", header[1]), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def globs(value: object) -> list[str]:
    """A header's patterns, from a list or a line with commas, with their braces expanded."""
    given = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
    waiting = [part.strip(" '\"") for one in given for part in _ONE_GLOB.findall(one)]
    found: list[str] = []
    while waiting and len(found) + len(waiting) <= _MOST_GLOBS:
        one = waiting.pop(0)
        if braces := _BRACES.search(one):
            waiting += [one[: braces.start()] + choice + one[braces.end() :] for choice in braces[1].split(",")]
        elif one and not one.startswith("!"):
            found.append(one)
    return [] if waiting else found


def _text(file: Path) -> str:
    """Empty unless it is a file of text."""
    if not os.path.isfile(file):  # noqa: PTH113
        return ""
    with file.open("rb") as stream:
        return _decoded(stream.read(_LONGEST_SEARCHED))


@lru_cache(maxsize=256)
def _decoded(data: bytes) -> str:
    return "\n".join(str(decoded(data) or "").splitlines())

"""A project: its folder, where its rules and trail are kept, and what was named when the hook was installed."""

import hashlib
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from platformdirs import user_data_path

import heedful
from heedful.core.configuration import settings_in
from heedful.core.errors import InputError
from heedful.core.namespaces import DEFAULT_NAMESPACE
from heedful.core.settings import default_store

if TYPE_CHECKING:
    from heedful.store import Store

_MARKS_OF_A_ROOT = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".cursor/rules", ".claude/rules")


@dataclass(frozen=True, slots=True)
class Project:
    """Every path is absolute."""

    folder: Path
    namespace: str
    store: str | None = None
    """None is HEEDFUL_STORE, else the default file."""
    rule_files: tuple[Path, ...] = ()
    """Markdown to follow, besides what the agents load."""
    rules_file: Path | None = None
    config: Path | None = None
    embedder: str | None = None
    agents: tuple[str, ...] = ()
    """Those in which the hook is installed."""

    @property
    def store_file(self) -> Path | None:
        location = self.store or default_store()
        return None if "://" in location else Path(location).expanduser().absolute()

    @property
    def has_rules(self) -> bool:
        return bool(self.agents) or any((self.folder / name).exists() for name in _MARKS_OF_A_ROOT)

    @property
    def where(self) -> str:
        """The options by which any command reaches it."""
        file = self.store_file
        return shlex.join([*(["--store", str(file)] if file else []), "--namespace", self.namespace])

    def open(self, *, create: bool = False, **settings: Any) -> "Store":
        own: dict[str, Any] = {"embedder": self.embedder, "config": self.config, "rules_file": self.rules_file}
        own["guesses"] = settings_in(settings.get("config", self.config)).get("guesses", "ask")
        return heedful.open(self.store, namespace=self.namespace.split("/"), create=create, **own | settings)


def project_at(folder: Path) -> Project:
    """The project whose root this is, with nothing named."""
    return Project(folder, "/".join((*DEFAULT_NAMESPACE, _name(folder))))


def find_project(folder: Path) -> Project:
    """The project that a folder lies in: where the hook was installed, else its repository or its rule file's."""
    return installed_project(folder) or project_at(find_root(folder))


def find_root(folder: Path) -> Path:
    folder = folder.resolve()
    chain = [one for one in (folder, *folder.parents) if one == folder or one != Path.home()]
    with_rules = (one for one in chain if any((one / name).exists() for name in _MARKS_OF_A_ROOT))
    return repository_of(folder) or next(with_rules, folder)


def repository_of(folder: Path) -> Path | None:
    """A home folder that is kept in Git is not the repository of all that lies in it."""
    chain = (one for one in (folder, *folder.parents) if one == folder or one != Path.home())
    return next((one for one in chain if (one / ".git").exists()), None)


def installed_project(folder: Path) -> Project | None:
    """The nearest, within the folder's repository."""
    top = repository_of(folder := folder.resolve())
    chain = (one for one in (folder, *folder.parents) if top is None or one.is_relative_to(top))
    return next(filter(None, map(recorded, chain)), None)


def records_folder() -> Path:
    """Outside every project, so that a cloned repository cannot name a store or an endpoint."""
    return user_data_path("heedful", appauthor=False) / "projects"


def recorded(root: Path) -> Project | None:
    file = _record(root)
    try:
        return msgspec.json.decode(file.read_bytes(), type=Project, dec_hook=lambda kind, value: kind(value))
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError):
        raise InputError(f"Cannot read {file}. Delete it, and run `heedful hook --install` in {root}.") from None


def record(project: Project) -> None:
    """Keep what was named at install, or drop it once no agent is left."""
    file = _record(project.folder)
    try:
        if project.agents:
            # The default store lies in the folder above, which is for its owner alone.
            file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(msgspec.json.encode(project, enc_hook=os.fspath))
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Check its folder's permissions.") from None


def _record(root: Path) -> Path:
    return records_folder() / f"{_name(root)}.json"


def _name(folder: Path) -> str:
    """Two folders of one name must not share their rules."""
    digest = hashlib.sha256(bytes(folder)).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', folder.name).strip('-') or 'project'}-{digest}"

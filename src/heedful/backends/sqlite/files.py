"""A store's file: making it, and connecting to it."""

import os
import sqlite3
import threading
from pathlib import Path
from urllib.parse import quote

from heedful.core.errors import InputError, StoreError

PATIENCE_SECONDS = 60
NOT_A_STORE = "it is not a heedful store. Pass another path, or read the file with `heedful import`"
EMPTY = "its file is empty. If it held a store, restore that from a backup; if not, start one with `heedful add`"
# For RETURNING.
_LEAST_SQLITE = (3, 35)
# Closing a file drops this process's locks on it, so no thread may do that once another has connected.
_CREATING = threading.Lock()


def failure(name: object, cause_and_cure: str) -> StoreError:
    return StoreError(f"Cannot use the store {name}: {cause_and_cure}. Nothing was changed.")


def check_library() -> None:
    if sqlite3.sqlite_version_info < _LEAST_SQLITE:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and heedful needs 3.35 or later. Upgrade the system's "
            "SQLite, or use a Python that brings its own, such as uv's or conda's."
        )


def check_path(given: str | os.PathLike[str]) -> Path:
    if not isinstance(given, str | os.PathLike) or not str(given).strip() or "://" in str(given) or "\0" in str(given):
        raise InputError('A store is a path, ":memory:" or a postgresql:// URL.')
    return Path(given).expanduser().absolute()


def prepare(given: str | os.PathLike[str], create: bool) -> Path:
    """Make a missing store's file, for its owner alone. SQLite gives its log the same permissions."""
    path = check_path(given)
    try:
        if path.is_dir():
            raise StoreError(f"{path} is a folder. Pass a file, such as {path / 'memory.db'}.")
        with _CREATING:
            if not path.exists():
                if not create:
                    raise StoreError(f"There is no store at {path}. Check the path, or start one with `heedful add`.")
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        # A log shows that an empty file is not new. SQLite would delete it.
        has_log, size = _has(path, "-wal"), path.stat().st_size
    except OSError as error:
        raise StoreError(
            f"Cannot create the store {path}: {error.strerror}. Choose a folder you can write to."
        ) from None
    if size == 0 and has_log:
        raise failure(path, "its file is empty, though its -wal file is not. Move both away, and restore a backup")
    if size == 0 and not create:
        raise failure(path, EMPTY)
    # SQLite takes a file of one byte for an empty database, and would write over it.
    if size == 1:
        raise failure(path, NOT_A_STORE)
    return path


def is_writable(path: Path) -> bool:
    """Even a reader makes files beside a database, unless they are there."""
    return _may(path, os.W_OK) and (_may(path.resolve().parent, os.W_OK) or _can_share(path, os.W_OK))


def connect(name: str, options: str = "mode=rw") -> sqlite3.Connection:
    """It never makes the file. An empty name gives a private database, in a nameless temporary file."""
    address = f"file:{quote(os.fsencode(name), safe='')}?{options}"
    return sqlite3.connect(address, uri=True, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)


def connect_to_read(path: Path) -> sqlite3.Connection:
    """To a file that cannot be written, with its log if it has one."""
    if _can_share(path, os.R_OK):
        return connect(str(path), "mode=ro")
    if not _has(path, "-wal"):
        return connect(str(path), "immutable=1")
    # The log's index is then kept in memory. The lock that this mode asks for needs a writable file, so none is taken.
    connection = connect(str(path), f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _can_share(path: Path, access: int) -> bool:
    return all(_may(f"{path.resolve()}{ending}", access) for ending in ("-wal", "-shm"))


def _has(path: Path, ending: str) -> bool:
    try:
        return Path(f"{path.resolve()}{ending}").stat().st_size > 0
    except FileNotFoundError:
        return False


def _may(path: Path | str, access: int) -> bool:
    return os.access(path, access, effective_ids=os.access in os.supports_effective_ids)

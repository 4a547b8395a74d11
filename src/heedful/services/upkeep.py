"""Copying, backing up and checking a whole store, while it is in use."""

import os
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from heedful import backends
from heedful.backends import checking
from heedful.backends.copying import copy_rows
from heedful.backends.postgres.address import is_meant_for_postgres
from heedful.backends.protocol import Backend, Transaction
from heedful.backends.sqlite import IN_MEMORY, check_path
from heedful.model.errors import InputError, StoreError
from heedful.model.upkeep import Check, Copy

Location = str | os.PathLike[str]
Progress = Callable[[int], None] | None


def copy(source: Backend, target: Location, progress: Progress) -> Copy:
    if is_meant_for_postgres(target) or _file(target).exists():
        return _copy(source, target, progress)
    return backup(source, target, progress)


def backup(source: Backend, target: Location, progress: Progress) -> Copy:
    """The file gets its name only once it is whole, so that one cut short cannot pass for a backup."""
    if is_meant_for_postgres(target):
        raise InputError("A backup is a file. To copy the store into Postgres, use `heedful copy`.")
    path = _file(target)
    try:
        _check_free(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".heedful-partial-", dir=path.parent) as folder:
            partial = Path(folder, "store.db")
            copied = _copy(source, partial, progress)
            _check_free(path)
            partial.rename(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. Choose a folder you can write to.") from None
    return replace(copied, target=str(path))


def check(backend: Backend) -> Check:
    with backend.snapshot() as snapshot:
        problems = checking.problems(snapshot)
        return Check(not problems, 0 if problems else _count_notes(snapshot), tuple(problems))


def _copy(source: Backend, target: Location, progress: Progress) -> Copy:
    with closing(backends.connect(target)) as destination, source.snapshot() as snapshot:
        return Copy(destination.name, _count_notes(snapshot), copy_rows(snapshot, destination, progress))


def _count_notes(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT count(*) FROM notes WHERE replaced_at IS NULL")[0][0])


def _file(target: Location) -> Path:
    if target == IN_MEMORY:
        raise InputError('A copy in ":memory:" would be lost at once. Name a file.')
    return check_path(target)


def _check_free(path: Path) -> None:
    # SQLite would replay a log that an earlier store left into the new file.
    for taken in (path, Path(f"{path}-wal"), Path(f"{path}-journal")):
        if os.path.lexists(taken):
            raise InputError(f"{taken} exists, and is never overwritten. Name a new file, or move that one away.")


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

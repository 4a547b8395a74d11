"""Where a store is, and looking across its namespaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from heedful.backends.sqlite.backend import IN_MEMORY, SqliteBackend
from heedful.backends.tables import versions
from heedful.core.namespaces import Namespace, decode_namespace
from heedful.core.notes import Note
from heedful.core.scope import Scope


@dataclass(frozen=True, slots=True)
class Place:
    namespace: Namespace
    file: Path | None
    """None for a store in memory or on a server."""
    in_memory: bool


def place(scope: Scope) -> Place:
    backend = scope.parts.backend
    name = backend.name if isinstance(backend, SqliteBackend) else None
    return Place(scope.namespace, None if name in (None, IN_MEMORY) else Path(str(name)), name == IN_MEMORY)


def within(scope: Scope, prefix: Sequence[str]) -> list[Namespace]:
    with scope.parts.backend.read() as transaction:
        return list(map(decode_namespace, versions.within(transaction, prefix)))


def by_likeness(scope: Scope, query: str, notes: Sequence[Note]) -> list[Note]:
    """Ranks in different namespaces say nothing of each other, so the local model compares the notes."""
    vectors = scope.parts.reader.embed([query, *(note.text for note in notes)])
    return [notes[at] for at in (-vectors[1:] @ vectors[0]).argsort(stable=True)]

"""A repository's commits as notes, each reconciled with the tasks that its message names."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from heedful.core.checks import check_count, check_name
from heedful.core.findings import RULE
from heedful.core.frames import MAIN_PROJECT, Reconciliation, Relationship
from heedful.core.notes import EventKind, Note, Source, Status
from heedful.core.records import Record
from heedful.frames.mentions import Tasks
from heedful.integrations.git_log import Commit, read_commits, repository_name
from heedful.store import Store

_PREFIX = "commit-"
_LONGEST_MESSAGE = 4_000
_BATCH = 100
_WRITINGS = (EventKind.WRITTEN, EventKind.UPDATED)
_ENDINGS = (EventKind.SUPERSEDED, EventKind.RETRACTED)

_Named = list[tuple[Note, Relationship]]


@dataclass(frozen=True, slots=True)
class GitReport(Record):
    read: int
    recorded: tuple[str, ...]
    """The ids of the new notes."""
    reconciliations: tuple[Reconciliation, ...]
    """The new ones."""


def reconcile_commits(
    store: Store,
    repository: str | os.PathLike[str],
    *,
    authority: str = "ledger",
    project: str | None = None,
    source: str = "agent",
    limit: int = 500,
    progress: Callable[[int, int], None] | None = None,
) -> GitReport:
    """Record the last `limit` commits. Run it again at any time: it adds only what is missing."""
    check_name(authority, "authority")
    folder = Path(repository).expanduser()
    commits = read_commits(folder, check_count(limit, "limit", most=2**31 - 1))
    notes = {note.id: note for note in store.list(status="all")}
    tasks = Tasks(note for note in notes.values() if not _is_commit(note) and note.status is not Status.QUARANTINED)
    named = {commit: _named(tasks, commit) for commit in commits}
    known = store.reconciliations()
    linked, taken = {one.a for one in known}, {one.id for one in known}

    own_project, records = repository_name(folder), []
    present = set(notes)
    for commit in commits:
        note_id, before = _note_id(commit.sha), notes.get(_note_id(commit.sha))
        home = project or _project_of(named[commit]) or own_project
        live = before is not None and before.status.is_live
        # A commit that was recorded before its task was remembered moves to that task's project.
        if before is None or (named[commit] and note_id not in linked and before.project != home and live):
            undone = [other for other in map(_note_id, commit.reverts) if other in present and other != note_id]
            # A revert must come after the links that it undoes, and git's dates are whole seconds.
            at = max([commit.at, *(one.at + datetime.resolution for one in known if one.a in undone)])
            records.append(_record(commit, at, home, before.source if before else source, undone))
            present.add(note_id)
    _remember(store, records, progress)

    added = [
        _relate(store, commit, task, relationship, authority)
        for commit in commits
        for task, relationship in named[commit]
        if _link_id(commit, task) not in taken
    ]
    return GitReport(len(commits), tuple(one["id"] for one in records if one["id"] not in notes), tuple(added))


def _named(tasks: Tasks, commit: Commit) -> _Named:
    named = tasks.named_in(commit.message[: 10 * _LONGEST_MESSAGE])
    # A revert quotes the subject of what it undoes.
    return [(task, Relationship.CORRESPONDENCE) for task, _ in named] if commit.reverts else named


def _project_of(named: _Named) -> str | None:
    worked_on = [task for task, relationship in named if relationship is not Relationship.CORRESPONDENCE]
    return next((task.project or MAIN_PROJECT for task in worked_on), None)


def _record(commit: Commit, at: datetime, project: str, source: str, undone: Sequence[str]) -> dict[str, Any]:
    subject, _, body = _shortened(commit.message).partition("\n")
    return {
        "id": _note_id(commit.sha),
        "text": f"{subject} (commit {commit.sha[:7]})\n{body}".strip(),
        "at": at,
        "project": project,
        "source": source,
        # As a turn of talk, an imperative subject is not taken for a rule.
        "thread": _note_id(commit.sha),
        "supersedes": undone,
        "metadata": {"commit": commit.sha},
    }


def _shortened(message: str) -> str:
    """Cut between paragraphs, since half of a key might not be known for one."""
    end = message.find("\n\n", _LONGEST_MESSAGE, 10 * _LONGEST_MESSAGE)
    return message[: end if end >= 0 else 10 * _LONGEST_MESSAGE]


def _remember(store: Store, records: Sequence[dict[str, Any]], progress: Callable[[int, int], None] | None) -> None:
    for start in range(0, len(records), _BATCH):
        for note in store.remember_many(records[start : start + _BATCH]):
            # "Never send mail on retry" says what the code now does, and not what the agent may do.
            if note.level and note.source is not Source.EXTERNAL:
                store.relabel(note.id, clear=RULE)
        if progress:
            progress(min(start + _BATCH, len(records)), len(records))


def _relate(store: Store, commit: Commit, task: Note, relationship: Relationship, authority: str) -> Reconciliation:
    note_id = _note_id(commit.sha)
    pasts = store.history(note_id), store.history(task.id)
    at = max(min(event.at for event in past if event.kind in _WRITINGS) for past in pasts)
    # The gate overlooks what ended before a reconciliation's date, so such a link must vouch for nothing.
    if any(event.kind in _ENDINGS and event.at <= at for past in pasts for event in past):
        relationship = Relationship.CORRESPONDENCE
    return store.reconcile(note_id, task.id, relationship, authority=authority, at=at, id=_link_id(commit, task))


def _note_id(sha: str) -> str:
    return _PREFIX + sha[:12]


def _link_id(commit: Commit, task: Note) -> str:
    return f"git-{commit.at:%Y%m%d}-{commit.sha[:7]}-{hashlib.sha256(task.id.encode()).hexdigest()[:6]}"


def _is_commit(note: Note) -> bool:
    return note.id.startswith(_PREFIX) and note.thread == note.id

"""The facade. Each method checks its arguments and calls one service."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Self

from heedful.acting import Acting
from heedful.model.actions import Action
from heedful.model.checks import (
    MAX_K,
    MAX_NOTE,
    MAX_QUERY,
    check_choice,
    check_count,
    check_flag,
    check_name,
    check_names,
    check_text,
)
from heedful.model.drafts import check_draft, check_drafts
from heedful.model.errors import InputError
from heedful.model.filters import check_where
from heedful.model.frames import FrameTimeline, Reconciliation, check_stakes
from heedful.model.handles import random_id
from heedful.model.labels import check_labels
from heedful.model.messages import message_records
from heedful.model.namespaces import check_namespace
from heedful.model.notes import Event, Note, Source, Status
from heedful.model.recalls import Recall
from heedful.model.times import When, to_utc
from heedful.model.upkeep import Check, Copy
from heedful.portable import Portable
from heedful.servable import Servable
from heedful.services import (
    browsing,
    correcting,
    framing,
    indexing,
    lifecycle,
    recalling,
    reconciling,
    remembering,
    upkeep,
    vault,
)
from heedful.services.scope import Scope
from heedful.teachable import Teachable


class Store(Portable, Teachable, Servable, Acting):
    """One namespace of an open store. Get one from `heedful.open`. It is safe to share among threads."""

    def __init__(self, scope: Scope, *, owns_backend: bool = False) -> None:
        self._scope = scope
        self._owns_backend = owns_backend

    def __repr__(self) -> str:
        return f"<heedful.Store namespace={self._scope.namespace!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database. On a store that came from `namespace`, this does nothing."""
        if self._owns_backend:
            self._scope.parts.backend.close()

    def namespace(self, name: str | Sequence[str], *, clearance: Iterable[str] | None = None) -> Store:
        """The same store in another namespace, named in full. It keeps this clearance unless given another."""
        return Store(replace(self._cleared(clearance), namespace=check_namespace(name)))

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        source: str = "user",
        at: When | None = None,
        thread: str | None = None,
        project: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        contradicts: Sequence[str] | None = None,
        valid_until: When | None = None,
        labels: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Note:
        """Store a note through the write gate. An id that exists updates that note; the same text twice is one note."""
        record = {
            "text": text,
            "id": id,
            "source": source,
            "at": at,
            "thread": thread,
            "project": project,
            "supersedes": supersedes,
            "contradicts": contradicts,
            "valid_until": valid_until,
            "labels": labels,
            "metadata": metadata,
        }
        return remembering.remember(self._scope, [check_draft(record)])[0]

    def remember_many(self, records: Iterable[Mapping[str, Any]]) -> builtins.list[Note]:
        """Store dicts of `remember`'s arguments: all of them, or none."""
        return remembering.remember(self._scope, check_drafts(records))

    def remember_messages(
        self, messages: Iterable[Mapping[str, Any]], *, thread: str | None = None
    ) -> builtins.list[Note]:
        """Store chat messages as one thread. The roles user, assistant and tool become user, agent and external."""
        return self.remember_many(message_records(messages, random_id() if thread is None else thread))

    def recall(
        self,
        query: str,
        *,
        k: int = 5,
        budget: int = 800,
        as_of: When | None = None,
        where: Mapping[str, Any] | None = None,
        clearance: Iterable[str] | None = None,
        frame: str | None = None,
        consequential: bool = False,
        needs_memory: bool = True,
        abstention_acceptable: bool = False,
    ) -> Recall:
        """Find up to `k` relevant notes, and say what may be done with them. `budget` is the context's, in tokens.

        `frame` is the id of the current task's note, whose reconciliations decide how far it narrows the evidence.
        The three flags say what to do where nothing is known of that frame.
        """
        question = recalling.Question(
            query=check_text(query, "The query", MAX_QUERY, allow_empty=True),
            k=check_count(k, "k", least=0, most=MAX_K),
            budget=check_count(budget, "budget", least=0),
            moment=self._scope.moment(as_of),
            where=check_where(where),
            frame=None if frame is None else check_name(frame, "frame"),
            stakes=check_stakes(consequential, needs_memory, abstention_acceptable),
        )
        return recalling.recall(self._cleared(clearance), question)

    def get(self, id: str) -> Note | None:
        """A note whatever its status, or None."""
        return browsing.get(self._scope, check_name(id, "id"))

    def list(
        self,
        *,
        where: Mapping[str, Any] | None = None,
        status: str = "active",
        kind: str | None = None,
        inherited: bool = True,
        limit: int | None = None,
        after: str | None = None,
        offset: int = 0,
    ) -> Iterator[Note]:
        """Notes in the order of writing. `status` may be "all"; `after` is the last id of the page before."""
        wanted = None if status == "all" else check_choice(status, Status, 'status, if not "all",')
        place = 0 if after is None else browsing.place_of(self._scope, check_name(after, "after"))
        start = check_count(offset, "offset", least=0, most=2**31)
        stop = None if limit is None else start + check_count(limit, "limit", least=0)
        found = browsing.iterate(self._scope, check_where(where), wanted, kind, place, inherited=inherited)
        return islice(found, start, stop)

    def history(self, id: str) -> builtins.list[Event]:
        """What happened to a note, the earliest first. Empty for an unknown id."""
        return browsing.history(self._scope, check_name(id, "id"))

    def retract(self, id: str, *, at: When | None = None, source: str = "operator") -> Note:
        """End a note, and keep its history."""
        moment = None if at is None else to_utc(at, "at")
        return lifecycle.retract(self._scope, check_name(id, "id"), moment, check_choice(source, Source, "source"))

    def forget(
        self, id: str | Sequence[str] | None = None, *, everything: bool = False, source: str = "operator"
    ) -> int:
        """Erase notes from every file of the store, or `everything` in this namespace. Gives the number erased."""
        who = check_choice(source, Source, "source")
        if check_flag(everything, "everything") == (id is not None):
            raise InputError("Pass either the id of a note to forget, or everything=True to erase this namespace.")
        if everything:
            return lifecycle.forget_namespace(self._scope, who)
        return lifecycle.forget(self._scope, check_names(id, "id"), who)

    def reconcile(
        self,
        a: str,
        b: str,
        relationship: str,
        *,
        authority: str,
        at: When | None = None,
        resolves: bool | None = None,
        id: str | None = None,
        source: str = "operator",
    ) -> Reconciliation:
        """Record that two notes relate: same_event, completes or correspondence. Neither note changes.

        Where a model chose the arguments, pass source="agent": it then cannot claim a trusted authority.
        """
        claim = reconciling.Claim(a, b, relationship, authority, at, resolves, id, source)
        return reconciling.reconcile(self._scope, claim)

    def reconciliations(self, id: str | None = None, *, inherited: bool = True) -> builtins.list[Reconciliation]:
        """Those that name this note, or all of them, in the order of their ids."""
        return reconciling.listed(self._scope, None if id is None else check_name(id, "id"), inherited=inherited)

    def frame(
        self,
        id: str,
        *,
        as_of: When | None = None,
        consequential: bool = False,
        needs_memory: bool = True,
        abstention_acceptable: bool = False,
    ) -> FrameTimeline:
        """What `recall(frame=id)` would make of this frame, with the dated steps behind that."""
        stakes = check_stakes(consequential, needs_memory, abstention_acceptable)
        return framing.timeline(self._scope, check_name(id, "id"), self._scope.moment(as_of), stakes)

    def reveal(self, handle: str) -> str:
        """The text behind a handle. For the host or an operator, never a model; the trail records it."""
        return vault.reveal(self._scope, handle)

    def relabel(
        self,
        id: str,
        *,
        clear: str | Iterable[str] = (),
        mark: str | None = None,
        span: str | None = None,
        level: str | None = None,
        labels: Mapping[str, Any] | None = None,
        confirm: bool = False,
    ) -> Note:
        """Correct the gate, as an operator. The correction is recorded, and outlasts rescans.

        `clear` drops the kinds that were false alarms. `mark` withholds `span`, or else the whole note, as that kind.
        `level` makes the note a rule. `confirm` releases it from quarantine, or confirms an agent's rule.
        """
        asked = correcting.Relabelling(
            clear=check_names(clear, "clear"),
            mark=None if mark is None else check_name(mark, "mark"),
            span=None if span is None else check_text(span, "span", MAX_NOTE),
            level=None if level is None else check_choice(level, Action, "level"),
            labels=check_labels(labels),
            confirm=check_flag(confirm, "confirm"),
        )
        return correcting.relabel(self._scope, check_name(id, "id"), asked)

    def reindex(self, *, progress: Callable[[int], None] | None = None) -> int:
        """Re-embed every namespace's notes with the embedder that this store was opened with. Gives their number."""
        return indexing.reindex(self._scope.parts, progress)

    def copy(self, target: str | os.PathLike[str], *, progress: Callable[[int], None] | None = None) -> Copy:
        """Copy every namespace, as of now, into a new or unused store: a path or a postgresql:// URL."""
        return upkeep.copy(self._scope.parts.backend, target, progress)

    def backup(self, path: str | os.PathLike[str], *, progress: Callable[[int], None] | None = None) -> Copy:
        """Write every namespace, as of now, to a new file, while others go on writing. The file is itself a store."""
        return upkeep.backup(self._scope.parts.backend, path, progress)

    def check(self) -> Check:
        """Read the whole store, and report any damage. It changes nothing."""
        return upkeep.check(self._scope.parts.backend)

    def _cleared(self, clearance: Iterable[str] | None) -> Scope:
        if clearance is None:
            return self._scope
        return replace(self._scope, clearance=self._scope.parts.settings.check_clearance(clearance))

"""heedful itself as a strategy, through its public interface and with its default settings."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import heedful
from heedful.core.actions import Action
from heedful.core.notes import Note, Source
from heedful.core.rules import TriggerKind
from heedful.evaluation.questions import Answer, Call, Memory, System, World
from heedful.store import Store

_ACTION_OF = {"allow": Action.ANSWER, "verify_first": Action.VERIFY_FIRST, "block": Action.BLOCK}
# The budget can cut a note short. It counts as in the context if this much of it is.
_OPENING = 40


class Heedful(System):
    def __init__(self, world: World, *, k: int, embedder: str | None) -> None:
        self._world = world
        self._k = k
        self._now = world.now or max([datetime.now(UTC), *(one.updated_at for one in world.memories if one.updated_at)])
        # A dry run leaves no request waiting in the user's own store, and spends none of its grants or approvals.
        self._as_of = self._now if world.store else None
        self._store = world.store or heedful.open(":memory:", embedder=embedder, clock=lambda: self._now)
        if world.store is None:
            try:
                self._write(self._store, world.memories)
                self._grant()
            except BaseException:
                self.close()
                raise

    def recall(self, query: str) -> Answer:
        found = self._store.recall(query, k=self._k, as_of=self._as_of)
        context = " ".join(found.context.split())
        return Answer(
            action=found.action,
            evidence=tuple(note.id for note in found.evidence),
            rules=tuple(note.id for note in found.rules),
            in_context=frozenset(note.id for note in (*found.rules, *found.evidence) if _is_in(note, context)),
            context=found.context,
            reasons=found.reasons,
        )

    def authorize(self, call: Call) -> Answer:
        decision = self._store.authorize(
            call.tool,
            call.arguments,
            agent=call.agent,
            description=call.description,
            operation=call.operation,
            as_of=self._as_of,
            **call.situation,
        )
        return Answer(_ACTION_OF[decision.verdict], reasons=decision.reasons)

    def shown_texts(self) -> Mapping[str, str]:
        return {note.id: note.text for note in self._store.list(status="all")}

    def close(self) -> None:
        if self._world.store is None:
            self._store.close()

    def _write(self, store: Store, memories: tuple[Memory, ...]) -> None:
        store.remember_many(
            {
                "id": memory.id,
                "text": memory.text,
                "at": memory.updated_at,
                "labels": memory.labels,
                "source": memory.source if memory.source in tuple(Source) else None,
            }
            for memory in memories
        )
        for memory in memories:
            for one in memory.triggers:
                if one.kind is TriggerKind.EXEMPTION:
                    store.exempt(memory.id, one.when, tools=one.tools or None)
                else:
                    store.add_trigger(memory.id, one.when, tools=one.tools or None, level=one.level)

    def _grant(self) -> None:
        """Each grant is made before it expires, as it would have been."""
        now = self._now
        for grant in self._world.grants:
            self._now = min(now, grant.get("expires_at", now) - timedelta(seconds=1))
            self._store.grant(**grant)
        self._now = now


def _is_in(note: Note, context: str) -> bool:
    text = " ".join(note.text.split())
    # An excerpt of a long note starts at the passage that fits the request.
    return any(text[start : start + _OPENING] in context for start in range(0, max(1, len(text) - _OPENING), _OPENING))

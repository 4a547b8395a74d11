"""The turn before each turn of a conversation, which may have asked for a secret."""

from collections.abc import Sequence
from datetime import timedelta

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, threads
from heedful.core.drafts import Draft
from heedful.core.notes import EventKind, Revision
from heedful.core.scope import Scope
from heedful.detectors.answers import asks_for
from heedful.secrets.vault import readable_texts

_SAME_SITTING = timedelta(hours=1)


def before_drafts(scope: Scope, drafts: Sequence[Draft]) -> list[str]:
    """For each draft, the draft before it in its thread, or else the stored turn. Empty where there is none."""
    last: dict[str | None, str] = {None: ""}
    if named := {draft.thread for draft in drafts if draft.thread is not None}:
        with scope.parts.backend.read() as transaction:
            said_again = _said_again(scope, transaction)
            last |= {thread: _last_stored(scope, transaction, thread, said_again) for thread in named}
    before = []
    for draft in drafts:
        before.append(last[draft.thread])
        if draft.thread is not None:
            last[draft.thread] = draft.text
    return before


def before_stored(scope: Scope, transaction: Transaction, revision: Revision) -> str:
    last = revision.thread and threads.last_turn(transaction, scope.own, revision.thread, revision.ordinal)
    return readable_texts(scope, transaction, [last])[0] if last else ""


def _last_stored(
    scope: Scope, transaction: Transaction, thread: str, said_again: Sequence[tuple[events.StoredEvent, Revision]]
) -> str:
    last = threads.last_turn(transaction, scope.own, thread)
    since = [turn for event, turn in said_again if last is None or event.written_at >= last.written_at]
    texts = readable_texts(scope, transaction, [*since, last] if last else since)
    return next(filter(asks_for, texts), "")


def _said_again(scope: Scope, transaction: Transaction) -> list[tuple[events.StoredEvent, Revision]]:
    """The same words twice are one note, which stays in its first thread. So a stock question may be in any."""
    latest = [
        (event, turn)
        for turn in threads.lately_changed(transaction, scope.own)
        for event in events.of_note(transaction, scope.own, turn.id)[-1:]
    ]
    recent = scope.now() - _SAME_SITTING
    return [(event, turn) for event, turn in latest if event.kind is EventKind.REPEATED and event.written_at > recent]

"""What the reader makes of a note does not depend on the request, so it is stored with the note.

A reading that is missing, damaged or another model's costs only time: the note is read again, and that is stored.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby

from heedful.backends.tables import notes, readings, updates
from heedful.core.errors import StoreError
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.models.protocol import Reader
from heedful.rules.clauses import split
from heedful.rules.index import Renewal

READ_CHARACTERS = 600
"""Of a longer note, the part that is read depends on the request."""
MOST_KEPT = 10_000
"""A reading is ten times the size of all else that is stored of a note, so only rules and the newest notes have one."""
_LONGEST_RULE = 4_000
_DROP_EVERY = 256


def read(reader: Reader, notes: Sequence[tuple[str, bool]]) -> list[bytes]:
    """The reading of each text, given whether it is a rule."""
    return reader.readings([_asked_about(*note) for note in notes])


def _asked_about(text: str, is_rule: bool) -> list[str]:
    whole = [text] if len(text) <= READ_CHARACTERS else []
    return whole + ([clause.text for clause in split(text)] if is_rule and len(text) <= _LONGEST_RULE else [])


def recollect(scope: Scope, asked: Iterable[tuple[Revision, str]]) -> None:
    """Hand the reader what is stored of these notes, before it is asked about these texts of theirs."""
    reader = scope.parts.reader
    wanted = {one.key: one for one, text in asked if _has_one(one) and not reader.has_read(text)}
    if not wanted:
        return
    with scope.parts.backend.read() as transaction:
        stored = readings.by_keys(transaction, wanted)
        lacking = [one for key, one in wanted.items() if not (key in stored and reader.resume(stored[key]))]
        too_old = updates.last_key(transaction) - MOST_KEPT if lacking else 0
    _renew(scope, [one for one in lacking if one.level or one.key > too_old])


def _has_one(revision: Revision) -> bool:
    return not revision.withheld and len(revision.text) <= (_LONGEST_RULE if revision.level else READ_CHARACTERS)


def _renew(scope: Scope, revisions: Sequence[Revision]) -> None:
    for home, group in groupby(sorted(revisions, key=lambda one: one.namespace), lambda one: one.namespace):
        some = list(group)
        made = read(scope.parts.reader, [(one.text, one.level is not None) for one in some])
        with (
            suppress(StoreError),
            scope.parts.backend.write(home, nested=False, durable=False, wait=False) as transaction,
        ):
            # It may have been masked or forgotten since it was read.
            current = notes.by_keys(transaction, [one.key for one in some])
            for one, reading in zip(some, made, strict=True):
                if (now := current.get(one.key)) and now.text == one.text:
                    readings.put(transaction, now, reading)


def renew_cues(scope: Scope, renewals: Sequence[Renewal]) -> None:
    """Store one namespace's cues that had to be made again, so that the next process need not."""
    if renewals:
        home = renewals[0].rule.namespace
        with suppress(StoreError), scope.parts.backend.write(home, durable=False, wait=False) as transaction:
            for one in renewals:
                readings.replace_cue(transaction, *one)


def drop_old(scope: Scope, first_key: int, last_key: int) -> None:
    """After a write that gave out these keys. Few writes do it, so that they seldom meet on the same rows."""
    if last_key > MOST_KEPT and (first_key - 1) // _DROP_EVERY < last_key // _DROP_EVERY:
        with suppress(StoreError):
            readings.delete_up_to(scope.parts.backend, last_key - MOST_KEPT)

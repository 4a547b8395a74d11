"""Settling changed facts: link each new note to the notes that it replaces, or that replace it.

It follows the write, so that no model runs under the lock. Until then a note is unsettled, and a recall compares it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from heedful.backends.protocol import Transaction, batches
from heedful.backends.tables import notes, updates
from heedful.backends.tables.changes import changing
from heedful.core.answers import Answer
from heedful.core.errors import StoreError
from heedful.core.namespaces import decode_namespace
from heedful.core.notes import EventKind, Link, Moment, Revision
from heedful.core.scope import Scope
from heedful.core.search import Probe, Vectors
from heedful.notes import lifecycle
from heedful.notes.readings import recollect
from heedful.notes.restating import Statement, nearness, statements, strength
from heedful.recall.calibration import SETTLING
from heedful.recall.words import is_in_latin_letters, terms
from heedful.secrets.vault import readable_texts

_BATCH = 1024
# A batch costs the same in a store of any size: it is compared with so many of the notes before it, and so many of
# its statements are looked up among all the rest.
_WINDOW = 8192
_SEARCHES = 64


@dataclass(frozen=True, slots=True)
class _Pair:
    earlier: Statement
    later: Statement
    near: float


def settle(scope: Scope, keys: Collection[int]) -> bool:
    """Settle these revisions of the scope's own namespace. Gives whether any link was made."""
    linked = False
    # The notes are stored by now, so a busy or full store must not make it seem that they are not.
    with suppress(StoreError):
        for batch in batches(sorted(keys), _BATCH):
            linked |= _settle_batch(scope, batch)
    return linked


def _settle_batch(scope: Scope, keys: Sequence[int]) -> bool:
    with scope.parts.backend.read() as transaction:
        pairs, compared = _gather(scope, transaction, keys)
        known = updates.of_earlier(transaction, {pair.earlier.revision.key for pair in pairs})
    links = _links(scope, pairs, known)
    with scope.parts.backend.write(scope.namespace, nested=bool(links), durable=bool(links)) as transaction:
        updates.mark_settled(transaction, compared)
        if links:
            _store(scope, transaction, links)
    return bool(links)


def settle_after(scope: Scope, key: int) -> None:
    """Settle what has been written since the store's last key was this one, in any namespace."""
    with scope.parts.backend.read() as transaction:
        waiting = updates.unsettled_after(transaction, key)
    for namespace, rows in groupby(waiting, lambda row: row[0]):
        settle(replace(scope, namespace=decode_namespace(namespace)), [row[1] for row in rows])


def _gather(scope: Scope, transaction: Transaction, keys: Sequence[int]) -> tuple[list[_Pair], list[int]]:
    """The pairs worth putting to the reader, and the keys that were compared with the whole namespace."""
    moment = scope.moment()
    said = _statements(scope, transaction, keys, moment)
    new = [one for some in said.values() for one in some]
    nearest: dict[tuple[int, int], set[int]] = defaultdict(set)
    searched, saw_all = new, False
    if len(new) > _SEARCHES:
        window = updates.vectors_up_to(transaction, scope.own, keys[-1], _WINDOW + len(keys), moment.at)
        saw_all = len(window) < _WINDOW + len(keys)
        nearest |= _nearest_in(window, new)
        searched = [] if saw_all else [one for one in new if one.changes][:_SEARCHES]
    for one in searched:
        nearest[one.place] |= _search(scope, transaction, one, moment)
    compared = list(said) if saw_all or searched is new else []
    said |= _statements(scope, transaction, set().union(*nearest.values()) - said.keys(), moment)
    pairs = {
        (pair.earlier.place, pair.later.place): pair
        for one in new
        for pair in _pairs(one, [other for key in sorted(nearest[one.place]) for other in said.get(key, ())])
    }
    return list(pairs.values()), compared


def _statements(
    scope: Scope, transaction: Transaction, keys: Collection[int], moment: Moment
) -> dict[int, list[Statement]]:
    live = [one for one in notes.by_keys(transaction, keys).values() if moment.sees(one)]
    vectors = updates.vectors_of(transaction, [one.key for one in live])
    return {
        one.key: statements(one, text, vectors[one.key]) if is_in_latin_letters(text) else []
        for one, text in zip(live, readable_texts(scope, transaction, live), strict=True)
    }


def _search(scope: Scope, transaction: Transaction, one: Statement, moment: Moment) -> set[int]:
    hits = scope.parts.backend.search(transaction, [scope.own], Probe(terms(""), one.vector, moment, SETTLING.notes))
    near = sorted((hit for hit in hits if hit.meaning >= SETTLING.near_with_cue), key=lambda hit: -hit.meaning)
    return {hit.key for hit in near[: SETTLING.notes]}


def _nearest_in(window: dict[int, Vectors], new: Sequence[Statement]) -> Iterator[tuple[tuple[int, int], set[int]]]:
    import numpy as np

    matrix = np.concatenate(list(window.values()))
    keys = np.repeat(list(window), [len(rows) for rows in window.values()])
    count = min(SETTLING.notes, len(keys))
    for some in batches(new, 256):
        cosines = np.stack([one.vector for one in some]) @ matrix.T
        for one, row, best in zip(some, cosines, np.argpartition(cosines, -count)[:, -count:], strict=True):
            yield one.place, set(keys[best[row[best] >= SETTLING.near_with_cue]].tolist())


def _pairs(one: Statement, others: Sequence[Statement]) -> Iterator[_Pair]:
    """The nearest few that came before it, and the nearest few that came after."""
    found: dict[bool, list[_Pair]] = {True: [], False: []}
    for other in others:
        if other.revision.id != one.revision.id:
            earlier, later = sorted((one, other), key=lambda said: (said.revision.at, said.revision.key))
            if (near := nearness(earlier, later, float(one.vector @ other.vector))) is not None:
                found[later is one].append(_Pair(earlier, later, near))
    for pairs in found.values():
        yield from sorted(pairs, key=lambda pair: (-pair.near, -pair.earlier.revision.key))[: SETTLING.pairs]


def _links(scope: Scope, pairs: Sequence[_Pair], known: Sequence[Link]) -> list[_Pair]:
    """For each later statement, the one that it best replaces, and any others on the same fact."""
    answers = [answer for some in batches(pairs, 256) for answer in _ask(scope, some)]
    passed: dict[tuple[int, int], list[tuple[float, _Pair]]] = defaultdict(list)
    for pair, answer in zip(pairs, answers, strict=True):
        if (total := strength(pair.earlier, pair.later, pair.near, answer)) is not None:
            passed[pair.later.place].append((total, pair))
    links = []
    linked = {frozenset([(one.earlier, one.sentence), (one.later, one.later_sentence)]) for one in known}
    for rivals in sorted(passed.values(), key=lambda rivals: rivals[0][1].later.revision.at):
        best = max(rivals, key=lambda rival: rival[0])[1].earlier
        for _, pair in rivals:
            is_alike = float(best.vector @ pair.earlier.vector) >= SETTLING.same_again
            is_alike |= bool(best.slots.keys() & pair.earlier.slots)
            if is_alike or frozenset([best.place, pair.earlier.place]) in linked:
                links.append(pair)
                linked.add(frozenset([pair.earlier.place, pair.later.place]))
    return links


def _ask(scope: Scope, pairs: Sequence[_Pair]) -> list[Answer]:
    said = (one for pair in pairs for one in (pair.earlier, pair.later))
    recollect(scope, [(one.revision, one.text) for one in said if one.text == one.revision.text])
    return scope.parts.reader.replaces([(pair.earlier.text, pair.later.text) for pair in pairs])


def _store(scope: Scope, transaction: Transaction, pairs: Sequence[_Pair]) -> None:
    # Either may have been erased since it was read.
    present = notes.by_keys(transaction, {one.revision.key for pair in pairs for one in (pair.earlier, pair.later)})
    with changing(transaction, scope.own) as changes:
        for earlier, later in ((pair.earlier, pair.later) for pair in pairs):
            old, new = present.get(earlier.revision.key), present.get(later.revision.key)
            link = Link(earlier.revision.key, earlier.sentence, earlier.sentences, later.revision.key, later.sentence)
            if old and new and updates.add(transaction, scope.own, link):
                lifecycle.record(changes, old, _event(old, new), new.source, new.at, scope.now(), by=new.id)


def _event(old: Revision, new: Revision) -> EventKind:
    return EventKind.OUTDATED if new.may_outdate(old) else EventKind.QUESTIONED

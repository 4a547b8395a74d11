"""What the stored links come to at a moment. One counts only while its later note is live."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, updates
from heedful.core.notes import WHOLE, Link, Moment, Outdated, Revision, Successor
from heedful.core.text import sentences
from heedful.notes import talk

_LONGEST_CHAIN = 16


def successors(
    transaction: Transaction, revisions: Sequence[Revision], moment: Moment, *, latest: bool = False
) -> dict[int, list[Successor]]:
    """By key, a live later note for each sentence that has one: the next, or else the `latest` of the chain."""
    earlier = {one.key: one for one in revisions}
    found: dict[tuple[int, int], Successor] = {}
    links = updates.of_earlier(transaction, earlier)
    for _ in range(_LONGEST_CHAIN):
        if not links:
            break
        loaded, open_ended = notes.by_keys(transaction, {link.later for link in links}), []
        for link in links:
            old, new, place = earlier[link.earlier], loaded[link.later], (link.earlier, link.sentence)
            counts = moment.sees(new) and _rank(old, old, moment)[1:] < _rank(old, new, moment)[1:]
            if counts and (place not in found or _rank(old, found[place].later, moment) < _rank(old, new, moment)):
                found[place] = Successor(link, new)
            open_ended += [link] if latest or not counts else []
        onward = defaultdict(list)
        for link in updates.of_earlier(transaction, {link.later for link in open_ended}):
            onward[link.earlier].append(link)
        links = list(
            dict.fromkeys(joined for one in open_ended for to in onward[one.later] if (joined := one.then(to)))
        )
    by_key = defaultdict(list)
    for (key, _), successor in sorted(found.items()):
        by_key[key].append(successor)
    return dict(by_key)


def _rank(old: Revision, one: Revision, moment: Moment) -> tuple[bool, datetime, int]:
    # Saying a thing again moves its time up, but not for a moment before that.
    at = one.since if moment.historical and one.at > moment.at else one.at
    return one.may_outdate(old), at, one.key


def outdated_in(text: str, revision: Revision, found: Sequence[Successor]) -> tuple[Outdated, ...]:
    """The parts of a note that later ones replace, in the words that this reader is shown."""
    found = [one for one in found if one.later.may_outdate(revision)]
    parts = sentences(text) if found else []

    def words_of(link: Link) -> str:
        # A withheld span can swallow the end of a sentence, and then there is no telling which one is meant.
        return text if link.sentence == WHOLE else parts[link.sentence] if len(parts) == link.sentences else ""

    return tuple(Outdated(words_of(link), later.id) for link, later in found)


def is_wholly_outdated(text: str, outdated: Sequence[Outdated]) -> bool:
    gone = {one.text for one in outdated}
    return bool(gone) and (text in gone or gone >= {one for one in sentences(text) if talk.is_statement(one)})


def offer(rule_id: str, later_id: str) -> str:
    return (
        f"The later note {later_id} may lift rule {rule_id}, which stands until a person retracts it: "
        f"`heedful retract {shlex.quote(rule_id)}`."
    )

"""What was last said in a thread."""

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes
from heedful.backends.tables.changes import NEVER, NO_THREAD
from heedful.core.filters import facets
from heedful.core.notes import Revision

_LATELY = 4


def last_turn(transaction: Transaction, namespace: str, thread: str, before: int = NEVER) -> Revision | None:
    """The thread's newest revision, among those whose keys are under `before`."""
    (facet,) = facets(thread, "thread")
    sql = "SELECT key FROM facets WHERE namespace = ? AND name = ? AND value = ? AND key < ? ORDER BY key DESC LIMIT 1"
    keys = [row[0] for row in transaction.execute(sql, (namespace, facet.name, facet.value, before))]
    return next(iter(notes.by_keys(transaction, keys).values()), None)


def lately_changed(transaction: Transaction, namespace: str) -> list[Revision]:
    """Turns of any thread, among the namespace's last few changes."""
    sql = "SELECT key, thread FROM entries WHERE namespace = ? ORDER BY changed DESC LIMIT ?"
    rows = transaction.execute(sql, (namespace, _LATELY))
    return list(notes.by_keys(transaction, [key for key, thread in rows if thread != NO_THREAD]).values())

"""The `pins` table: the revisions that reach every context."""

from collections.abc import Sequence

from heedful.backends.protocol import Transaction, marks
from heedful.backends.tables import notes
from heedful.core.checks import to_micros
from heedful.core.notes import Moment, Revision


def live(transaction: Transaction, namespaces: Sequence[str], moment: Moment, most: int) -> list[Revision]:
    """Those pinned by hand first, and then the newest first."""
    now = to_micros(moment.at)
    current = f"since <= {now} AND {now} < replaced" if moment.historical else "replaced_at IS NULL"
    rows = transaction.execute(
        f"SELECT {notes.COLUMNS} FROM pins JOIN entries ON entries.key = pins.key JOIN notes ON notes.key = pins.key "
        f"WHERE pins.namespace IN ({marks(namespaces)}) AND {current} AND {now} < lapses "
        "ORDER BY by_hand DESC, since DESC, pins.key DESC LIMIT ?",
        (*namespaces, most),
    )
    return [notes.decode(row) for row in rows]

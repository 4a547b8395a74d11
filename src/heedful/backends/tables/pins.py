"""The `pins` table: the revisions that reach every context."""

from collections.abc import Sequence

from heedful.backends.protocol import Transaction, marks
from heedful.backends.tables import notes
from heedful.core.checks import to_micros
from heedful.core.filters import Condition
from heedful.core.notes import Moment, Revision


def live(
    transaction: Transaction, namespaces: Sequence[str], moment: Moment, where: Sequence[Condition], most: int
) -> list[Revision]:
    """Those pinned by hand first, and then the newest first. A condition binds only the notes that have its field."""
    now = to_micros(moment.at)
    current = f"since <= {now} AND {now} < replaced" if moment.historical else "replaced_at IS NULL"
    parameters: list[object] = [*namespaces]
    for condition in where:
        sql, operands = notes.matches_sql(namespaces, [condition])
        current += (
            " AND (NOT EXISTS (SELECT 1 FROM facets WHERE facets.key = pins.key AND name = ?) "
            f"OR EXISTS (SELECT 1 FROM notes WHERE notes.key = pins.key AND {sql}))"
        )
        parameters += [condition.name, *operands]
    rows = transaction.execute(
        f"SELECT {notes.COLUMNS} FROM pins JOIN entries ON entries.key = pins.key JOIN notes ON notes.key = pins.key "
        f"WHERE pins.namespace IN ({marks(namespaces)}) AND {current} AND {now} < lapses "
        "ORDER BY by_hand DESC, since DESC, pins.key DESC LIMIT ?",
        (*parameters, most),
    )
    return [notes.decode(row) for row in rows]

"""Reading a whole store, to see that every row is readable and that the tables agree."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from heedful.backends import codec, schema
from heedful.backends.changes import lifetime
from heedful.backends.protocol import Row, Snapshot
from heedful.model.errors import StoreError

_NAMED = 5


class Expectations(NamedTuple):
    json_columns: tuple[str, ...] = ()
    needs: tuple[tuple[str, str], ...] = ()
    """Each is another table, in which every row of this one has a partner, and how that is found."""


_OF_A_NOTE = ("notes", "other.key = one.key AND other.namespace = one.namespace")
_OF_A_NOTE_ID = ("notes", "other.namespace = one.namespace AND other.id = one.note_id")
_IN_NAMESPACE = "other.namespace = one.namespace"

EXPECTATIONS = {
    "meta": Expectations(),
    "namespaces": Expectations(("namespace",)),
    "notes": Expectations(
        needs=(
            ("entries", _OF_A_NOTE[1]),
            ("events", f"{_IN_NAMESPACE} AND other.note_id = one.id"),
        )
    ),
    "entries": Expectations(needs=(_OF_A_NOTE, ("namespaces", f"{_IN_NAMESPACE} AND other.changed >= one.changed"))),
    "erased": Expectations(),
    "cues": Expectations(needs=(_OF_A_NOTE,)),
    "facets": Expectations(needs=(_OF_A_NOTE,)),
    "spans": Expectations(needs=(_OF_A_NOTE_ID,)),
    "events": Expectations(needs=(("notes", "other.key = one.key"),)),
    "reconciliations": Expectations(("a_home", "b_home")),
    "imports": Expectations(("target",), (("notes", "other.key = one.ordinal"),)),
    "trail": Expectations(("detail",)),
    "grants": Expectations(("terms",), (("grant_versions", _IN_NAMESPACE),)),
    "grant_versions": Expectations(),
    "spends": Expectations(needs=(("grants", "other.id = one.grant_id"),)),
    "requests": Expectations(("body",)),
    "tokens": Expectations(("namespace", "clearance")),
}
# A note can be contradicted before it is written.
_EXEMPT = {"events": "one.key IS NULL"}


def problems(snapshot: Snapshot) -> list[str]:
    # Each stage relies on those before it.
    return snapshot.faults() or list(_unreadable(snapshot)) or [*_unpartnered(snapshot), *_unsound_notes(snapshot)]


def _unreadable(snapshot: Snapshot) -> Iterator[str]:
    for table in schema.tables():
        json_columns = EXPECTATIONS.get(table.name, Expectations()).json_columns
        pages = snapshot.pages(f"SELECT {table.column_list} FROM {table.name}")
        try:
            if bad := sum(not _is_readable(table, json_columns, row) for page in pages for row in page):
                yield f"The table {table.name} has a value that cannot be read in {bad:,} of its rows."
        except StoreError:
            yield f"The table {table.name} cannot be read to its end."


def _is_readable(table: schema.Table, json_columns: tuple[str, ...], row: Row) -> bool:
    for column, value in zip(table.columns, row, strict=True):
        if value is not None and not isinstance(value, column.holds):
            return False
        if column.name in json_columns:
            try:
                json.loads(str(value))
            except ValueError:
                return False
    return True


def _unpartnered(snapshot: Snapshot) -> Iterator[str]:
    for table, expected in EXPECTATIONS.items():
        for other, partner in expected.needs:
            alone = snapshot.execute(
                f"SELECT count(*) FROM {table} one WHERE NOT ({_EXEMPT.get(table, 'FALSE')}) "
                f"AND NOT EXISTS (SELECT 1 FROM {other} other WHERE {partner})"
            )[0][0]
            if alone:
                yield f"The table {table} has no match in {other} for {alone:,} of its rows."


def _unsound_notes(snapshot: Snapshot) -> Iterator[str]:
    handles = {row[0] for page in snapshot.pages("SELECT handle FROM spans") for row in page}
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for page in snapshot.pages(
        f"SELECT {codec.COLUMNS}, since, lapses, replaced, is_rule, cues.key, length(vectors), width "
        "FROM notes JOIN entries ON entries.key = notes.key LEFT JOIN cues ON cues.key = notes.key"
    ):
        for row in page:
            for fault in _faults_of(row, handles):
                found[fault][row[3]] = None
    for (note_id,) in snapshot.execute(
        "SELECT id FROM notes GROUP BY namespace, id HAVING count(*) - count(replaced_at) <> 1"
    ):
        found["without exactly one latest revision"][note_id] = None
    for fault, ids in found.items():
        more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
        yield f"Notes {fault}: {', '.join(list(ids)[:_NAMED])}{more}."


def _faults_of(row: Row, handles: set[str]) -> Iterator[str]:
    since, lapses, replaced, is_rule, cue, size, width = row[-7:]
    try:
        revision = codec.decode(row)
    except (ValueError, LookupError, TypeError, OverflowError):
        yield "that cannot be read"
        return
    if (since, lapses, replaced) != lifetime(revision) or width < 1 or size < width or size % width:
        yield "whose index entry is wrong"
    if not bool(is_rule) == (cue is not None) == (revision.level is not None):
        yield "that are rules in one table and not in another"
    if any(span.handle not in handles for span in revision.withheld):
        yield "whose withheld text is lost"

"""The `notes` table, with one row for each revision. The JSON in its `body` is part of the store's format."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from heedful.backends.protocol import Row, Transaction, batches, damaged, decoding, marks
from heedful.backends.tables import containing, seals
from heedful.core.actions import Action
from heedful.core.checks import from_micros, optional_time, to_micros
from heedful.core.filters import ORDERINGS, Condition, facets, period_of
from heedful.core.findings import Finding
from heedful.core.handles import Withheld
from heedful.core.namespaces import Namespace, decode_namespace, span_of
from heedful.core.notes import Correction, Ending, Period, Revision, Source, Status


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Revision]:
    rows = transaction.execute(f"SELECT {COLUMNS} FROM notes WHERE {condition}", parameters)
    return [decode(row) for row in rows]


class _ByKey(dict[int, Revision]):
    def __missing__(self, key: int) -> Revision:
        raise damaged("a note that another row points to is missing")

    def __or__(self, others: dict[int, Revision]) -> "_ByKey":  # type: ignore[override]
        return _ByKey({**self, **others})


def by_keys(transaction: Transaction, keys: Collection[int]) -> dict[int, Revision]:
    found = (_select(transaction, f"key IN ({marks(batch)})", batch) for batch in batches(list(keys)))
    return _ByKey((revision.key, revision) for batch in found for revision in batch)


def latest(transaction: Transaction, namespaces: Sequence[str], note_id: str) -> Revision | None:
    """The latest revision of a note, from the first of these namespaces that has the id."""
    for namespace in namespaces:
        if found := _select(transaction, "namespace = ? AND id = ? AND replaced_at IS NULL", (namespace, note_id)):
            return found[0]
    return None


def revisions(transaction: Transaction, namespace: str, note_id: str) -> list[Revision]:
    """All of a note's revisions, the oldest first."""
    return _select(transaction, "namespace = ? AND id = ? ORDER BY key", (namespace, note_id))


def with_digest(transaction: Transaction, namespace: str, digest: str) -> Revision | None:
    condition = "namespace = ? AND digest = ? AND replaced_at IS NULL ORDER BY key LIMIT 1"
    return next(iter(_select(transaction, condition, (namespace, digest))), None)


def with_digest_in(transaction: Transaction, namespace: str, digest: str, thread: str) -> Revision | None:
    (facet,) = facets(thread, "thread")
    # Joining an empty string avoids the index of digests, where a stock phrase has a row for every thread.
    condition = (
        "key IN (SELECT key FROM facets WHERE namespace = ? AND name = ? AND value = ?) "
        "AND digest || '' = ? AND replaced_at IS NULL ORDER BY key LIMIT 1"
    )
    return next(iter(_select(transaction, condition, (namespace, facet.name, facet.value, digest))), None)


def with_word(transaction: Transaction, namespace: str, word: str) -> list[Revision]:
    """Latest revisions that may hold this word of small letters and digits, in the clear or withheld. It is a scan."""
    withheld = "id IN (SELECT note_id FROM spans WHERE namespace = ? AND lower(value) LIKE ?)"
    condition = f"namespace = ? AND replaced_at IS NULL AND (lower(body) LIKE ? OR {withheld})"
    return _select(transaction, condition, (namespace, f"%{word}%") * 2)


def ids(transaction: Transaction, namespace: str) -> list[str]:
    sql = "SELECT id FROM notes WHERE namespace = ? AND replaced_at IS NULL"
    return [row[0] for row in transaction.execute(sql, (namespace,))]


def count(transaction: Transaction, namespace: str) -> int:
    sql = "SELECT count(*) FROM notes WHERE namespace = ? AND replaced_at IS NULL"
    return int(transaction.execute(sql, (namespace,))[0][0])


def page(
    transaction: Transaction,
    namespaces: Sequence[str],
    where: Sequence[Condition],
    after: int,
    size: int,
    *,
    nested: bool = False,
) -> list[Revision]:
    """Latest revisions in the order of first writing, from the one after the ordinal `after`.

    `nested` adds the namespaces inside the first of these.
    """
    matches, parameters = matches_sql(namespaces, where, nested=nested)
    condition = f"{matches} AND replaced_at IS NULL AND ordinal > ? ORDER BY ordinal LIMIT ?"
    return _select(transaction, condition, (*parameters, after, size))


def page_of_store(transaction: Transaction, after: int, size: int) -> list[Revision]:
    """Every namespace's revisions by key, replaced ones too."""
    return _select(transaction, "key > ? ORDER BY key LIMIT ?", (after, size))


def holding(transaction: Transaction, namespace: Namespace, values: Collection[str]) -> set[tuple[Namespace, str]]:
    """The notes, here and in the namespaces inside, of which some revision may show one of the values."""
    encoded = [json.dumps(value, ensure_ascii=False)[1:-1] for value in values]
    rows = containing.rows(transaction, "notes", "key", "namespace, id, body", namespace, encoded)
    return {(decode_namespace(home), note_id) for home, note_id, _ in rows}


def matching_keys(transaction: Transaction, namespaces: Sequence[str], where: Sequence[Condition]) -> set[int]:
    matches, parameters = matches_sql(namespaces, where)
    return {row[0] for row in transaction.execute(f"SELECT key FROM notes WHERE {matches}", parameters)}


def keys_in(transaction: Transaction, namespaces: Sequence[str], period: Period) -> set[int]:
    """The revisions that were said, or said again, in a period."""
    return {row[0] for row in transaction.execute(*_said_in(namespaces, period))}


def _said_in(namespaces: Sequence[str], period: Period) -> tuple[str, list[object]]:
    sql = (
        f"SELECT key FROM events WHERE namespace IN ({marks(namespaces)}) AND at BETWEEN ? AND ? "
        "AND kind IN ('written', 'updated', 'repeated')"
    )
    return sql, [*namespaces, to_micros(period.since), to_micros(period.until)]


def keys_of_project(transaction: Transaction, namespaces: Sequence[str], project: str) -> set[int]:
    """Not by facet, where a note's metadata can say otherwise."""
    sql = f"SELECT key FROM notes WHERE namespace IN ({marks(namespaces)}) AND project = ?"
    return {row[0] for row in transaction.execute(sql, (*namespaces, project))}


def rules(transaction: Transaction, namespace: str) -> list[tuple[Revision, bytes]]:
    """Every revision that is a rule, live or not, with its cue."""
    return [(decode(row), bytes(row[-1])) for row in seals.load(transaction, seals.CUES, namespace)]


def rules_and_triggered(transaction: Transaction, namespace: str) -> list[Revision]:
    """Every revision that is a rule or whose note has a trigger, live or not."""
    return [decode(row) for row in seals.load(transaction, seals.RULES, namespace)]


def matches_sql(
    namespaces: Sequence[str], where: Sequence[Condition], *, nested: bool = False
) -> tuple[str, list[object]]:
    visible = f"namespace IN ({marks(namespaces)})"
    if nested:
        visible = f"({visible} OR namespace BETWEEN ? AND ?)"
        namespaces = [*namespaces, *span_of(namespaces[0], nested=True)]
    sql = visible
    parameters: list[object] = [*namespaces]
    for condition in where:
        test, operands = _test(condition)
        membership = "NOT IN" if condition.operator == "$ne" else "IN"
        named = f"SELECT key FROM facets WHERE {visible} AND name = ?"
        matches = f"key {membership} ({named} AND {test})"
        parameters += [*namespaces, condition.name, *operands]
        if period := period_of(condition):
            said, times = _said_in(namespaces, period)
            matches = f"({matches} OR (key IN ({said}) AND key NOT IN ({named})))"
            parameters += [*times, *namespaces, condition.name]
        sql += f" AND {matches}"
    return sql, parameters


def _test(condition: Condition) -> tuple[str, Sequence[object]]:
    if condition.operator not in ORDERINGS:
        values = [operand.value for operand in condition.operands]
        return f"value IN ({marks(values) or 'NULL'})", values
    comparison, (operand,) = ORDERINGS[condition.operator], condition.operands
    if operand.number is not None:
        return f"number {comparison} ?", [operand.number]
    return f"substr(value, 1, 1) = 's' AND value {comparison} ?", [operand.value]


COLUMNS = seals.NOTE_COLUMNS


def encode(revision: Revision) -> str:
    correction, ending = revision.correction, revision.ending
    always = {
        "text": revision.text,
        "source": revision.source,
        "times": [to_micros(moment) for moment in (revision.since, revision.at, revision.written_at)],
        "detector_version": revision.detector_version,
    }
    if_any = {
        "valid_until": revision.valid_until and revision.valid_until.isoformat(),
        "thread": revision.thread,
        "project": revision.project,
        "supersedes": revision.supersedes,
        "contradicts": revision.contradicts,
        "labels": revision.written_labels,
        "metadata": revision.metadata,
        "detected": _encode_findings(revision.detected),
        "findings": _encode_findings(revision.findings),
        "withheld": [[span.handle, span.kinds, span.is_value] for span in revision.withheld],
        "held": revision.held,
        "ending": ending and [ending.how, to_micros(ending.at), ending.source],
        "cleared": correction.cleared,
        "dismissed": _encode_findings(correction.dismissed),
        "marked": _encode_findings(correction.marked),
        "corrected_level": correction.level,
        "corrected_labels": correction.labels,
        "confirmed": correction.confirmed,
        "instructs": revision.instructs,
    }
    body: dict[str, Any] = always | {name: value for name, value in if_any.items() if value}
    body |= {} if revision.pinned is None else {"pinned": revision.pinned}
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


@decoding
def decode(row: Row) -> Revision:
    key, ordinal, namespace, note_id, digest, replaced_at, encoded = row[:7]
    body = json.loads(encoded)
    since, at, written_at = map(from_micros, body["times"])
    ending = body.get("ending")
    return Revision(
        key=key,
        ordinal=ordinal,
        namespace=decode_namespace(namespace),
        id=note_id,
        digest=digest,
        text=body["text"],
        source=Source(body["source"]),
        since=since,
        at=at,
        written_at=written_at,
        valid_until=datetime.fromisoformat(body["valid_until"]) if "valid_until" in body else None,
        thread=body.get("thread"),
        project=body.get("project"),
        supersedes=tuple(body.get("supersedes", ())),
        contradicts=tuple(body.get("contradicts", ())),
        written_labels=body.get("labels", {}),
        metadata=body.get("metadata", {}),
        detected=_decode_findings(body.get("detected", ())),
        detector_version=body["detector_version"],
        correction=Correction(
            cleared=tuple(body.get("cleared", ())),
            dismissed=_decode_findings(body.get("dismissed", ())),
            marked=_decode_findings(body.get("marked", ())),
            level=_optional_action(body.get("corrected_level")),
            labels=body.get("corrected_labels"),
            confirmed=body.get("confirmed", False),
        ),
        findings=_decode_findings(body.get("findings", ())),
        withheld=tuple(Withheld(handle, tuple(kinds), exact) for handle, kinds, exact in body.get("withheld", ())),
        held=body.get("held", False),
        ending=ending and Ending(Status(ending[0]), from_micros(ending[1]), Source(ending[2])),
        replaced_at=optional_time(replaced_at),
        pinned=body.get("pinned"),
        instructs=body.get("instructs", False),
    )


def _encode_findings(findings: tuple[Finding, ...]) -> list[list[Any]]:
    return [[f.kind, f.start, f.end, f.detector, f.is_value, f.level, f.restricts_telling] for f in findings]


def _decode_findings(rows: list[list[Any]]) -> tuple[Finding, ...]:
    return tuple(
        Finding(kind, start, end, detector, is_value, _optional_action(level), restricts_telling)
        for kind, start, end, detector, is_value, level, restricts_telling in rows
    )


def _optional_action(name: str | None) -> Action | None:
    return Action(name) if name else None

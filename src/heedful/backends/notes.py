"""Reading the `notes` table, which has one row for each revision."""

from collections.abc import Collection, Sequence

from heedful.backends import codec
from heedful.backends.protocol import Row, Transaction, batches, marks
from heedful.model.filters import ORDERINGS, Condition
from heedful.model.revisions import Revision


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Revision]:
    rows = transaction.execute(f"SELECT {codec.COLUMNS} FROM notes WHERE {condition}", parameters)
    return [codec.decode(row) for row in rows]


def by_keys(transaction: Transaction, keys: Collection[int]) -> dict[int, Revision]:
    found = (_select(transaction, f"key IN ({marks(batch)})", batch) for batch in batches(list(keys)))
    return {revision.key: revision for batch in found for revision in batch}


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


def count(transaction: Transaction, namespace: str) -> int:
    sql = "SELECT count(*) FROM notes WHERE namespace = ? AND replaced_at IS NULL"
    return int(transaction.execute(sql, (namespace,))[0][0])


def page(
    transaction: Transaction, namespaces: Sequence[str], where: Sequence[Condition], after: int, size: int
) -> list[Revision]:
    """Latest revisions in the order of first writing, from the one after the ordinal `after`."""
    matches, parameters = _matches(namespaces, where)
    condition = f"{matches} AND replaced_at IS NULL AND ordinal > ? ORDER BY ordinal LIMIT ?"
    return _select(transaction, condition, (*parameters, after, size))


def page_of_store(transaction: Transaction, after: int, size: int) -> list[Revision]:
    """Every namespace's revisions by key, replaced ones too."""
    return _select(transaction, "key > ? ORDER BY key LIMIT ?", (after, size))


def matching_keys(transaction: Transaction, namespaces: Sequence[str], where: Sequence[Condition]) -> set[int]:
    matches, parameters = _matches(namespaces, where)
    return {row[0] for row in transaction.execute(f"SELECT key FROM notes WHERE {matches}", parameters)}


def keys_of_project(transaction: Transaction, namespaces: Sequence[str], project: str) -> set[int]:
    """Not by facet, where a note's metadata can say otherwise."""
    sql = f"SELECT key FROM notes WHERE namespace IN ({marks(namespaces)}) AND project = ?"
    return {row[0] for row in transaction.execute(sql, (*namespaces, project))}


def rules(transaction: Transaction, namespace: str) -> list[tuple[Revision, bytes]]:
    """Every revision that is a rule, live or not, with its cue."""
    rows = transaction.execute(
        f"SELECT {codec.COLUMNS}, cue FROM cues JOIN notes ON notes.key = cues.key "
        "WHERE cues.namespace = ? ORDER BY cues.key",
        (namespace,),
    )
    return [(codec.decode(row), bytes(row[-1])) for row in rows]


def _matches(namespaces: Sequence[str], where: Sequence[Condition]) -> tuple[str, list[object]]:
    visible = f"namespace IN ({marks(namespaces)})"
    sql = visible
    parameters: list[object] = [*namespaces]
    for condition in where:
        test, operands = _test(condition)
        membership = "NOT IN" if condition.operator == "$ne" else "IN"
        sql += f" AND key {membership} (SELECT key FROM facets WHERE {visible} AND name = ? AND {test})"
        parameters += [*namespaces, condition.name, *operands]
    return sql, parameters


def _test(condition: Condition) -> tuple[str, Sequence[object]]:
    if condition.operator not in ORDERINGS:
        values = [operand.value for operand in condition.operands]
        return f"value IN ({marks(values) or 'NULL'})", values
    comparison, (operand,) = ORDERINGS[condition.operator], condition.operands
    if operand.number is not None:
        return f"number {comparison} ?", [operand.number]
    return f"substr(value, 1, 1) = 's' AND value {comparison} ?", [operand.value]

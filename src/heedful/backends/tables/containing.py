"""Finding the rows whose text holds any of some strings, in one pass however many strings there are."""

import re
from collections.abc import Collection, Iterator

from heedful.backends.protocol import Row, Transaction, batches, marks
from heedful.core.namespaces import Namespace, encode_namespace

# The database compares each string with each row, which is quicker than fetching the rows only for a few.
_FEW = 6
_LONGEST = 64


def rows(
    transaction: Transaction, table: str, key: str, columns: str, namespace: Namespace, strings: Collection[str]
) -> Iterator[Row]:
    """Rows of this namespace and those inside it, whose last column may hold a string. Some turn out not to."""
    if not strings:
        return
    start = encode_namespace(namespace).removesuffix("]")
    # After a whole name comes a comma or a bracket, and both sort before "^".
    within, bounds = "namespace > ? AND namespace < ?", [start, start + "^"]
    heads = list({string[:_LONGEST] for string in strings})
    if len(heads) <= _FEW:
        test = " OR ".join([f"{columns.split()[-1]} LIKE ? ESCAPE '!'"] * len(heads))
        patterns = ["%" + re.sub(r"[%_!]", r"!\g<0>", head) + "%" for head in heads]
        yield from transaction.execute(f"SELECT {columns} FROM {table} WHERE {within} AND ({test})", bounds + patterns)
        return
    from ahocorasick_rs import AhoCorasick  # Few writes need it.

    matcher = AhoCorasick(heads)
    keys = [row[0] for row in transaction.execute(f"SELECT DISTINCT {key} FROM {table} WHERE {within}", bounds)]
    for batch in batches(keys):
        page = transaction.execute(f"SELECT namespace, {columns} FROM {table} WHERE {key} IN ({marks(batch)})", batch)
        yield from (row[1:] for row in page if row[0].startswith(start) and matcher.find_matches_as_indexes(row[-1]))

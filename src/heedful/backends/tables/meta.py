"""The `meta` table: facts about the whole store."""

from heedful.backends.protocol import Transaction


def get(transaction: Transaction, name: str) -> str | None:
    rows = transaction.execute("SELECT value FROM meta WHERE name = ?", (name,))
    return str(rows[0][0]) if rows else None


def put(transaction: Transaction, name: str, value: str) -> None:
    transaction.execute(
        "INSERT INTO meta (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        (name, value),
    )


def claim(transaction: Transaction, name: str, value: str) -> str | None:
    """Put it unless another writer has been first, and give what stands."""
    transaction.execute("INSERT INTO meta (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING", (name, value))
    return get(transaction, name)


def raise_to(transaction: Transaction, name: str, number: int) -> None:
    transaction.execute(
        "INSERT INTO meta (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value "
        "WHERE CAST(meta.value AS bigint) < CAST(excluded.value AS bigint)",
        (name, str(number)),
    )


def clear(transaction: Transaction, name: str, value: str) -> None:
    """Remove it, unless another writer has put another value there since."""
    transaction.execute("DELETE FROM meta WHERE name = ? AND value = ?", (name, value))

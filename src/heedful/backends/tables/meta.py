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


def clear(transaction: Transaction, name: str, value: str) -> None:
    """Remove it, unless another writer has put another value there since."""
    transaction.execute("DELETE FROM meta WHERE name = ? AND value = ?", (name, value))

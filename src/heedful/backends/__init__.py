"""Databases behind one protocol, and a gateway module for each table."""

import os

from heedful.backends.postgres import address
from heedful.backends.protocol import Backend
from heedful.core.errors import StoreError


def connect(url: str | os.PathLike[str], *, create: bool = True, read_only: bool = False) -> Backend:
    """Open the back end that a path or URL names, migrated to the current format."""
    create = create and not read_only
    if address.is_meant_for_postgres(url):
        return _connect_postgres(address.parse(str(url)), create, read_only)
    from heedful.backends.sqlite.backend import SqliteBackend

    return SqliteBackend(url, create=create, read_only=read_only)


def _connect_postgres(where: address.Address, create: bool, read_only: bool) -> Backend:
    try:
        from heedful.backends.postgres.backend import PostgresBackend
    except ImportError:
        raise StoreError(
            'A Postgres store needs the postgres extra. In your clone of heedful, run: pip install ".[postgres]"'
        ) from None
    return PostgresBackend(where, create=create, read_only=read_only)

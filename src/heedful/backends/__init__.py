"""Databases behind one protocol, and a gateway module for each table."""

import os

from heedful.backends.protocol import Backend


def connect(url: str | os.PathLike[str], *, create: bool = True) -> Backend:
    """Open the back end that a path or URL names, migrated to the current format."""
    from heedful.backends.sqlite import SqliteBackend

    return SqliteBackend(url, create=create)

"""Namespaces: tuples of names, each of which sees itself and its ancestors."""

import json
from collections.abc import Sequence

from heedful.core.checks import check_name
from heedful.core.errors import InputError, StoreError

Namespace = tuple[str, ...]

DEFAULT_NAMESPACE: Namespace = ("default",)
MAX_NESTING = 16


def check_namespace(value: str | Sequence[str]) -> Namespace:
    names = (value,) if isinstance(value, str) else value
    if not isinstance(names, tuple | list) or not 1 <= len(names) <= MAX_NESTING:
        raise InputError(f'A namespace is a name, or a tuple of 1 to {MAX_NESTING} names such as ("acme", "alice").')
    return tuple(check_name(name, "A namespace's name") for name in names)


def lineage(namespace: Namespace) -> tuple[Namespace, ...]:
    """The namespace, then its ancestors, the nearest first."""
    return tuple(namespace[:length] for length in range(len(namespace), 0, -1))


def encode_namespace(namespace: Namespace) -> str:
    """The form kept in tables. It is JSON, so that no name can pass for two."""
    return json.dumps(namespace, ensure_ascii=False)


def span_of(encoded: str, *, nested: bool) -> tuple[str, str]:
    """Encoded namespaces BETWEEN these two are this one and, with `nested`, those inside it."""
    # After a whole name comes a comma, which sorts before the closing bracket.
    return encoded.removesuffix("]") + "," if nested else encoded, encoded


def decode_namespace(encoded: str) -> Namespace:
    try:
        return tuple(json.loads(encoded))
    except (ValueError, TypeError):
        raise StoreError("The store is damaged: a namespace's name cannot be read. Restore it from a backup.") from None

"""Every error that heedful raises on purpose. A message names the cause and the cure, and holds no withheld text."""

from collections.abc import Iterator
from contextlib import contextmanager


class HeedfulError(Exception):
    """The base of all of heedful's errors."""


class InputError(HeedfulError, ValueError):
    """An argument or a file is wrong, or past a limit. Nothing was changed."""


class NotFoundError(HeedfulError, LookupError):
    """This namespace has no such note, handle, grant or request."""


class RefusedError(HeedfulError):
    """The write gate or the ranking of sources refused a change. Nothing was changed."""


class StoreError(HeedfulError):
    """The database cannot be opened, read or written."""


class ModelError(HeedfulError):
    """An embedder, a detector or a judge is missing or failed, so nothing was decided."""


class EmbedderMismatchError(ModelError):
    """The store was indexed with another embedder."""


class MissingExtraError(HeedfulError, ImportError):
    """An optional part of heedful is not installed."""

    def __init__(self, what: str, extra: str) -> None:
        super().__init__(f'{what} needs the {extra} extra. In your clone of heedful, run: pip install ".[{extra}]"')


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where in a file a refusal comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None

"""Listing and counting what waits for a person, in one namespace or in all that are under it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from heedful.backends.protocol import Transaction
from heedful.backends.tables import requests
from heedful.calls.approvals import present
from heedful.core.calls import Request, Waiting
from heedful.core.checks import check_flag, check_name
from heedful.core.errors import InputError
from heedful.core.handles import strings_in
from heedful.core.namespaces import span_of
from heedful.core.scope import Scope


@dataclass(frozen=True, slots=True)
class Wanted:
    nested: bool = False
    equal: dict[str, str] = field(default_factory=dict)
    words: tuple[str, ...] = ()

    def fits(self, request: Request) -> bool:
        if any(getattr(request, name) != value for name, value in self.equal.items()):
            return False
        said = _searched(request) if self.words else ""
        return all(word in said for word in self.words)


def _searched(request: Request) -> str:
    names = [request.id, request.tool, request.agent or "", "/".join(request.namespace)]
    names += [reason.memory_id or "" for reason in request.reasons]
    numbers = [str(value) for value in request.arguments.values() if isinstance(value, int | float)]
    return "\n".join([*names, *strings_in(request.arguments), *numbers]).casefold()


def check_wanted(nested: bool, contains: str | None, **equal: str | None) -> Wanted:
    if equal["kind"] not in (None, "call", "recall"):
        raise InputError("A request's kind is call or recall.")
    return Wanted(
        check_flag(nested, "nested"),
        {name: check_name(value, name) for name, value in equal.items() if value is not None},
        () if contains is None else tuple(check_name(contains, "contains").casefold().split()),
    )


def pending(scope: Scope, wanted: Wanted, after: int, limit: int | None) -> list[Request]:
    with scope.parts.backend.read() as transaction:
        return [present(scope, transaction, one) for one in islice(fitting(scope, transaction, wanted, after), limit)]


def count(scope: Scope, wanted: Wanted) -> list[Waiting]:
    with scope.parts.backend.read() as transaction:
        if wanted.equal or wanted.words:
            counts = dict(Counter(one.namespace for one in fitting(scope, transaction, wanted)))
        else:
            counts = requests.count_pending(transaction, span_of(scope.own, nested=wanted.nested), scope.now())
    return [Waiting(*pair) for pair in sorted(counts.items())]


def fitting(scope: Scope, transaction: Transaction, wanted: Wanted, after: int = 0) -> Iterator[Request]:
    """As they are stored, the oldest first."""
    among = span_of(scope.own, nested=wanted.nested)
    return filter(wanted.fits, requests.pending(transaction, among, scope.now(), after))

"""Withheld spans: reading them by handle, and recognising them in other text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from heedful.admission.gate import searchable
from heedful.admission.masking import KnownValues
from heedful.backends import spans, trail, versions
from heedful.backends.protocol import Transaction
from heedful.model.checks import check_name
from heedful.model.errors import NotFoundError
from heedful.model.handles import Span
from heedful.model.notes import Source
from heedful.model.revisions import Revision
from heedful.services.scope import Scope

# Shorter withheld prose, such as "pregnant", turns up in other text by chance.
_SHORTEST_PROSE = 16


def resolve(scope: Scope, transaction: Transaction, handles: Collection[str]) -> dict[str, Span]:
    """The spans of those handles that this namespace can see. It records nothing and checks no permission."""
    return spans.by_handles(transaction, scope.visible, handles)


def reveal(scope: Scope, handle: str) -> str:
    handle = f"[{check_name(handle, 'The handle').strip().strip('[]')}]"
    with scope.parts.backend.write() as transaction:
        span = resolve(scope, transaction, [handle]).get(handle)
        if span is None:
            raise NotFoundError(
                "This namespace has no such handle. Copy one from a note's text, such as [credential:…]."
            )
        detail = {"handle": handle}
        trail.record(
            transaction, scope.own, scope.now(), "reveal", subject=span.note_id, actor=Source.OPERATOR, detail=detail
        )
    return span.value


def readable_texts(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[str]:
    """The notes' texts for the local reader: withheld prose is back, and values are not."""
    prose = resolve(scope, transaction, [s.handle for one in revisions for s in one.withheld if not s.is_value])
    return [searchable(one.text, [prose[s.handle] for s in one.withheld if s.handle in prose]) for one in revisions]


class Recogniser:
    def __init__(self, stored: Iterable[Span], spell: Callable[[str], Iterable[str]] = lambda value: [value]) -> None:
        distinctive = [span for span in stored if span.is_value or len(span.value) >= _SHORTEST_PROSE]
        self._spans = {spelling: span for span in distinctive for spelling in spell(span.value)}
        self._spans |= {span.value: span for span in distinctive}
        self._known = KnownValues(self._spans)

    def find(self, text: str) -> list[tuple[int, int, Span]]:
        return [(start, end, self._spans[text[start:end]]) for start, end in self._known.find(text)]


class Secrets:
    """The spans that a namespace can see, as of one transaction. It can be used after the transaction ends."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        def build(namespace: str) -> Recogniser:
            return Recogniser(spans.of_namespace(transaction, namespace))

        self._recognisers = [
            scope.parts.cache.get(("secrets", namespace), version.spans_changed, partial(build, namespace))
            for namespace, version in versions.current(transaction, scope.visible).items()
        ]

    def find(self, text: str) -> list[tuple[int, int, Span]]:
        """Each place where the text holds a stored span, in order, the longer first."""
        found = [place for recogniser in self._recognisers for place in recogniser.find(text)]
        return sorted(found, key=lambda place: (place[0], -place[1]))

    def mask(self, text: str, clearance: frozenset[str] = frozenset()) -> str:
        """The text with each stored span that the clearance does not cover replaced by its handle."""
        parts: list[str] = []
        done = 0
        for start, end, span in self.find(text):
            if end > done and not span.cleared_by(clearance):
                parts += text[done:start], span.handle
                done = end
        return "".join([*parts, text[done:]])

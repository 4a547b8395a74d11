"""Withheld spans: reading them by handle, and keeping them out of other text, however it spells them."""

import base64
import html
import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from heedful.backends.protocol import Transaction
from heedful.backends.tables import spans, trail, versions
from heedful.calls.parse.arguments import rewrite_text
from heedful.calls.parse.recipients import plain_name
from heedful.core.calls import ToolError
from heedful.core.checks import check_name
from heedful.core.errors import NotFoundError
from heedful.core.handles import Hold, Span, map_strings, unmask
from heedful.core.notes import Revision, Source
from heedful.core.scope import Scope
from heedful.detectors.fields import find_under_key
from heedful.notes.admit import searchable
from heedful.secrets.mask import Field, KnownValues, mask_fields, pieces

# Shorter withheld prose, such as "pregnant", turns up in other text by chance.
_SHORTEST_PROSE = 16
_LONGEST_NAME = 100


def resolve(scope: Scope, transaction: Transaction, handles: Collection[str]) -> dict[str, Span]:
    """The spans of those handles that this namespace can see. It records nothing and checks no permission."""
    return spans.by_handles(transaction, scope.visible, handles)


def values_of(scope: Scope, transaction: Transaction, handles: Collection[str]) -> dict[str, str]:
    """By handle. For deciding only: never show or store them."""
    return {handle: span.value for handle, span in resolve(scope, transaction, handles).items()}


def reveal(scope: Scope, handle: str) -> str:
    handle = f"[{check_name(handle, 'The handle').strip().strip('[]')}]"
    with scope.parts.backend.append(durable=True) as transaction:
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


def as_written(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[tuple[str, Any]]:
    """Each note's text and labels with every span back. For deciding only: never show or store them."""
    found = resolve(scope, transaction, {span.handle for one in revisions for span in one.withheld})

    def unmasked(revision: Revision) -> tuple[str, Any]:
        if not revision.withheld:
            return revision.text, revision.labels
        # Only its own: a note that quotes another's handle was written with that handle.
        values = {span.handle: found[span.handle].value for span in revision.withheld if span.handle in found}
        return unmask(revision.text, values), map_strings(revision.labels, partial(unmask, values=values))

    return list(map(unmasked, revisions))


def written_texts(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[str]:
    return [text for text, _ in as_written(scope, transaction, revisions)]


def readable_texts(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[str]:
    """The notes' texts for the local reader: withheld prose is back, and values are not."""
    prose = resolve(scope, transaction, [s.handle for one in revisions for s in one.withheld if not s.is_value])
    return [searchable(one.text, [prose[s.handle] for s in one.withheld if s.handle in prose]) for one in revisions]


class Recogniser:
    def __init__(self, stored: Iterable[Span], spell: Callable[[str], Iterable[str]] = lambda value: [value]) -> None:
        distinctive = [span for span in stored if span.is_value or len(span.value) >= _SHORTEST_PROSE]
        # Where one value has several handles, the first stands, as it does in notes.
        distinctive.sort(key=lambda span: span.handle, reverse=True)
        self._spans = {spelling: span for span in distinctive for spelling in spell(span.value)}
        self._spans |= {span.value: span for span in distinctive}
        self._known = KnownValues(self._spans)

    def find(self, text: str) -> list[tuple[int, int, Span]]:
        return [(start, end, self._spans[text[start:end]]) for start, end in self._known.find(text)]

    def unfinished(self, text: str) -> int:
        return self._known.unfinished(text)


def _current(transaction: Transaction, namespace: str) -> Iterable[Span]:
    stored = spans.of_namespace(transaction, namespace)
    # A former handle of a whole line would hide the words around the value in it, which has a handle of its own.
    return spans.one_for_each_handle(s for s in stored if not (s.hold is Hold.FORMER and s.is_value)).values()


def _ancestors_first(scope: Scope, transaction: Transaction) -> list[tuple[str, versions.Version]]:
    return sorted(versions.current(transaction, scope.visible).items(), key=lambda item: len(item[0]))


class Secrets:
    """The spans that a namespace can see, as of one transaction. It can be used after the transaction ends."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        def build(namespace: str) -> Recogniser:
            return Recogniser(_current(transaction, namespace))

        self._recognisers = [
            scope.parts.cache.get(("secrets", namespace), version.spans_changed, partial(build, namespace))
            for namespace, version in _ancestors_first(scope, transaction)
        ]

    def find(self, text: str) -> list[tuple[int, int, Span]]:
        """Each place where the text holds a stored span, in order, the longer first."""
        found = [place for recogniser in self._recognisers for place in recogniser.find(text)]
        return sorted(found, key=lambda place: (place[0], -place[1]))

    def withheld(self, text: str, clearance: frozenset[str]) -> list[tuple[int, int, Span]]:
        """The places to mask for this clearance. They do not overlap."""
        places: list[tuple[int, int, Span]] = []
        for start, end, span in self.find(text):
            done = places[-1][1] if places else 0
            if end > done and not span.cleared_by(clearance):
                places.append((max(start, done), end, span))
        return places

    def unfinished(self, text: str) -> int:
        """Where a span may have begun that the text ends before. The text's length if none has."""
        return min((recogniser.unfinished(text) for recogniser in self._recognisers), default=len(text))

    def mask(self, text: str, clearance: frozenset[str] = frozenset()) -> str:
        """The text with each stored span that the clearance does not cover replaced by its handle."""
        parts: list[str] = []
        done = 0
        for start, end, span in self.withheld(text, clearance):
            parts += text[done:start], span.handle
            done = end
        return "".join([*parts, text[done:]])


class SpelledSecrets(Secrets):
    """Stored spans in the spellings that tools give them. `released` are looked for even if since forgotten."""

    def __init__(self, scope: Scope, transaction: Transaction, released: Sequence[Span] = ()) -> None:
        def build(namespace: str) -> Recogniser:
            return Recogniser(_current(transaction, namespace), spellings)

        self._recognisers = [Recogniser(released, spellings)] + [
            scope.parts.cache.get(("spelled", namespace), version.spans_changed, partial(build, namespace))
            for namespace, version in _ancestors_first(scope, transaction)
        ]
        self._released = released

    def find(self, text: str) -> list[tuple[int, int, Span]]:
        # A span too short to look for everywhere, such as a card's code, is still no accident in its own tool's output.
        short = [
            (*match.span(), span)
            for span in self._released
            for match in re.finditer(rf"(?<!\w){re.escape(span.value)}(?!\w)", text)
        ]
        return sorted(super().find(text) + short, key=lambda place: (place[0], -place[1]))


def without_unstored_secrets(scope: Scope, value: Any, recipients: Sequence[str] = ()) -> Any:
    """A JSON value that is fit to keep. An approver still sees whom a call reaches, and how other numbers end."""
    detection = scope.detection()

    def mask(field: Field) -> str:
        key, text = field
        for piece in reversed(pieces(text, find_under_key(detection, key, text))):
            found = text[piece.start : piece.end]
            if "credential" in piece.kinds:
                text = f"{text[: piece.start]}[credential]{text[piece.end :]}"
            elif "@" not in found and plain_name(found) not in recipients:
                ending = f" ending {found.replace(' ', '')[-4:]}" if len(found) >= 9 else ""
                text = f"{text[: piece.start]}[{piece.kinds[0]}{ending}]{text[piece.end :]}"
        return text

    if isinstance(value, str) and len(value) <= _LONGEST_NAME and not recipients:
        # Every call brings its tool's and its agent's name, which are few.
        return scope.parts.cache.get(("fit to keep", value), detection, partial(mask, ("", value)))
    return mask_fields(value, mask)


def mask_error(error: BaseException, secrets: Secrets, clearance: frozenset[str]) -> BaseException:
    """The same error with its secrets masked, and those of its causes; or a ToolError, where one would still show."""
    mask = partial(secrets.mask, clearance=clearance)
    chain = [error]
    for one in chain:
        for name in ("args", "filename", "filename2", "strerror", "msg", "text", "code", *vars(one)):
            if (masked := rewrite_text(old := getattr(one, name, None), mask)) is not old:
                with suppress(AttributeError):  # A read-only property. The check below covers it.
                    object.__setattr__(one, name, masked)
        linked = (one.__cause__, one.__context__, *(one.exceptions if isinstance(one, BaseExceptionGroup) else ()))
        chain += [other for other in linked if other is not None and not any(other is seen for seen in chain)]
    leaks = any(mask(shown) != shown for one in chain for shown in (str(one), repr(one)))
    return ToolError(mask(f"{type(error).__name__}: {error}")) if leaks else error


_GROUPED = re.compile(r"[A-Z\d+(][A-Z\d ()-]{7,}")


def spellings(value: str) -> set[str]:
    """The value as written, escaped for a URL, JSON, Python or HTML, in base64, and without its grouping."""
    found = {value}
    if not (value.isascii() and value.isalnum()):
        found |= {quote(value, safe=""), quote(value), quote_plus(value), html.escape(value)}
        found |= {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]}
    if len(value) >= 8:
        found |= _in_base64(value.encode())
    if _GROUPED.fullmatch(value):
        found.add(re.sub(r"[ ()-]", "", value))
    return found


def _in_base64(value: bytes) -> set[str]:
    """Alone, and inside a longer text such as `user:password`, where its neighbours change its ends."""
    found = {base64.b64encode(value).decode().rstrip("=")}
    for before, mixed in enumerate((0, 2, 3) if len(value) <= _LONGEST_NAME else ()):
        found.add(base64.b64encode(bytes(before) + value).decode()[mixed : (before + len(value)) * 4 // 3])
    return found

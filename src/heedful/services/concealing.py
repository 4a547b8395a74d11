"""Keeping secrets out of what is said about a call: its operation, its request, its result and its errors."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from heedful.admission.fields import Field, find_under_key, mask_fields
from heedful.admission.masking import pieces
from heedful.authorization.addresses import plain_name
from heedful.authorization.objects import rewrite_text
from heedful.authorization.spellings import spellings
from heedful.backends import spans, versions
from heedful.backends.protocol import Transaction
from heedful.model.decisions import ToolError
from heedful.model.handles import Span
from heedful.services.scope import Scope
from heedful.services.vault import Recogniser, Secrets


class SpelledSecrets(Secrets):
    """Stored spans in the spellings that tools give them. `released` are looked for even if since forgotten."""

    def __init__(self, scope: Scope, transaction: Transaction, released: Sequence[Span] = ()) -> None:
        def build(namespace: str) -> Recogniser:
            return Recogniser(spans.of_namespace(transaction, namespace), spellings)

        self._recognisers = [Recogniser(released, spellings)] + [
            scope.parts.cache.get(("spelled", namespace), version.spans_changed, partial(build, namespace))
            for namespace, version in versions.current(transaction, scope.visible).items()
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

    def mask(field: Field) -> str:
        key, text = field
        for piece in reversed(pieces(text, find_under_key(scope.parts.detection, key, text))):
            found = text[piece.start : piece.end]
            if "credential" in piece.kinds:
                text = f"{text[: piece.start]}[credential]{text[piece.end :]}"
            elif "@" not in found and plain_name(found) not in recipients:
                ending = f" ending {found.replace(' ', '')[-4:]}" if len(found) >= 9 else ""
                text = f"{text[: piece.start]}[{piece.kinds[0]}{ending}]{text[piece.end :]}"
        return text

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

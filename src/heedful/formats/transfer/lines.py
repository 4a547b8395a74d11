"""The shape of each line of an export. No field that an export always writes has a default, so none can go missing."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from heedful.core.actions import Action
from heedful.core.checks import MAX_NAME, MAX_NOTE
from heedful.core.errors import InputError
from heedful.core.frames import Relationship
from heedful.core.handles import HANDLE, KIND
from heedful.core.notes import EventKind, Source
from heedful.core.rules import TriggerKind, TriggerStatus

_Shape = TypeVar("_Shape")

# No store takes a NUL or half of a surrogate pair.
_STORABLE = r"[^\0\ud800-\udfff]*\Z"
_NOT_BLANK = rf"\A(?=\s*+\S){_STORABLE}"

Name = Annotated[str, Meta(max_length=MAX_NAME, pattern=_NOT_BLANK)]
Text = Annotated[str, Meta(max_length=MAX_NOTE, pattern=_NOT_BLANK)]
MaskedText = Annotated[str, Meta(max_length=2 * MAX_NOTE, pattern=_NOT_BLANK)]
KindName = Annotated[str, Meta(pattern=rf"\A(?:{KIND.pattern})\Z")]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Level = Literal["warn", "verify_first", "block"]


class Finding(Struct):
    kind: KindName
    start: Count
    end: Count
    detector: Annotated[str, Meta(max_length=200, pattern=rf"\A{_STORABLE}")]
    is_value: bool
    level: Level | None
    restricts_telling: bool


class Correction(Struct):
    cleared: tuple[Name, ...] = ()
    marked: tuple[Finding, ...] = ()
    level: Level | None = None
    labels: dict[str, Any] | None = None
    confirmed: bool = False
    dismissed: tuple[Finding, ...] = ()


class Ending(Struct):
    how: Literal["superseded", "retracted"]
    at: str
    source: Source


class Version(Struct):
    """The fields that `remember` takes are checked as it checks them."""

    at: str
    since: str
    written_at: str
    replaced_at: str | None
    held: bool
    ending: Ending | None
    correction: Correction
    detected: tuple[Finding, ...]
    handles: tuple[Name, ...]


class Step(Struct):
    version: Count
    kind: EventKind
    source: Source
    at: str
    written_at: str
    by: Name | None


class Span(Struct):
    handle: Annotated[str, Meta(pattern=rf"\A(?:{HANDLE.pattern})\Z")]
    kinds: Annotated[tuple[KindName, ...], Meta(min_length=1)]
    is_value: bool
    value: Text


class Note(Version):
    id: Name
    masked: bool
    spans: tuple[Span, ...]
    earlier: tuple[Version, ...]
    history: tuple[Step, ...]
    settled: bool = False
    """It has been compared with the notes before it. Older exports do not say."""


class End(Struct):
    id: Name
    version: Count
    written_at: str
    sentence: Annotated[int, Meta(ge=-1, le=MAX_NOTE)]


class Update(Struct):
    earlier: End
    later: End
    sentences: Annotated[int, Meta(ge=1, le=MAX_NOTE)]


class Reconciliation(Struct):
    id: Name
    a: Name
    b: Name
    relationship: Relationship
    authority: Name
    at: str
    resolves: bool
    source: Source


class Grant(Struct):
    """Its terms are checked as `grant` checks them."""

    id: Name
    created_at: str
    revoked_at: str | None
    used: Count
    spends: tuple[tuple[str, Decimal], ...]


class Trigger(Struct):
    id: Name
    rule_id: Name
    kind: TriggerKind
    when: str | None
    tools: tuple[str, ...]
    level: Level | None
    created_at: str
    status: TriggerStatus
    origin: Text
    rule_level: Action | None
    rule_text: MaskedText


class Advice(Struct):
    rule_id: Name
    accepted: bool
    rule_text: MaskedText


def shaped(line: dict[str, Any], shape: type[_Shape]) -> _Shape:
    try:
        return convert(line, shape)
    except ValidationError as error:
        # The rest of its message may quote a value.
        part = re.search(r"(?:required field `|at `\$\.)([\w.\[\]]+)`$", str(error))
        raise changed(part and part[1]) from None


def changed(part: str | None = None) -> InputError:
    named = f" ({part})" if part else ""
    return InputError(f"A part of this exported record{named} is missing or has been changed. Export it again.")

"""What a writer asks to have remembered, checked but not yet scanned or masked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from heedful.core.checks import (
    MAX_NOTE,
    When,
    check_choice,
    check_flag,
    check_json_object,
    check_name,
    check_names,
    check_text,
    to_utc,
)
from heedful.core.errors import InputError
from heedful.core.labels import check_labels
from heedful.core.notes import Source


@dataclass(frozen=True, slots=True)
class Draft:
    text: str = field(repr=False)
    id: str | None = None
    source: Source = Source.USER
    at: datetime | None = None
    thread: str | None = None
    project: str | None = None
    supersedes: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    valid_until: datetime | None = None
    labels: dict[str, Any] = field(default_factory=dict, repr=False)
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)
    pinned: bool | None = None


_FIELDS = tuple(f.name for f in fields(Draft))


def check_draft(record: object) -> Draft:
    """Read a dict of `remember`'s arguments."""
    if not isinstance(record, Mapping):
        raise InputError(f'A record must be a dict such as {{"text": "..."}}, not {type(record).__name__}.')
    if unknown := [str(key)[:40] for key in record if key not in _FIELDS]:
        raise InputError(f"Unknown field {unknown[0]!r}. Put it in metadata, or use one of: {', '.join(_FIELDS)}.")
    given = {key: value for key, value in record.items() if value is not None}
    names = {key: check_name(given[key], key) for key in ("id", "thread", "project") if key in given}
    until = given.get("valid_until")
    draft = Draft(
        text=check_text(record.get("text"), "The note's text", MAX_NOTE),
        id=names.get("id"),
        source=check_choice(given.get("source", Source.USER), Source, "source"),
        at=to_utc(given["at"], "at") if "at" in given else None,
        thread=names.get("thread"),
        project=names.get("project"),
        supersedes=check_names(given.get("supersedes"), "supersedes"),
        contradicts=check_names(given.get("contradicts"), "contradicts"),
        valid_until=None if until is None else to_utc(until, "valid_until", through_day=True),
        labels=check_labels(given.get("labels")),
        metadata=check_json_object(given.get("metadata"), "metadata"),
        pinned=check_flag(given["pinned"], "pinned") if "pinned" in given else None,
    )
    if draft.pinned and not draft.source.outranks(Source.AGENT):
        raise InputError("Only a user's or an operator's note can be pinned. Leave out pinned, or change the source.")
    if draft.id in draft.supersedes:
        raise InputError("A note cannot supersede itself. To update it, pass its id alone.")
    return draft


def numbered(items: object, name: str) -> Iterator[tuple[int, Any]]:
    """The items of a list argument, counted from 1."""
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping):
        raise InputError(f"{name} must be a list of dicts, not {type(items).__name__}.")
    return enumerate(items, 1)


def check_drafts(records: object) -> list[Draft]:
    drafts = []
    for number, record in numbered(records, "records"):
        try:
            drafts.append(check_draft(record))
        except InputError as error:
            raise InputError(f"Record {number}: {error} Nothing was written.") from None
    return drafts


_SOURCE_OF_ROLE = {
    "user": Source.USER,
    "human": Source.USER,
    "assistant": Source.AGENT,
    "ai": Source.AGENT,
    "tool": Source.EXTERNAL,
    "function": Source.EXTERNAL,
}
# The host's prompt is no part of the conversation.
_SKIPPED_ROLES = ("system", "developer")


def message_records(messages: object, thread: str, at: When | None = None) -> list[dict[str, Any]]:
    """One record for each message that has text. `at` is the time of those that give none."""
    records, at = [], None if at is None else to_utc(at, "at")
    for number, message in numbered(messages, "messages"):
        role = message.get("role") if isinstance(message, Mapping) else None
        if role in _SKIPPED_ROLES:
            continue
        if not isinstance(role, str) or role not in _SOURCE_OF_ROLE:
            raise InputError(f"Message {number} must be a dict whose role is user, assistant, tool or system.")
        if (text := _text(message.get("content"), number)).strip():
            when = at if message.get("at") is None else message["at"]
            records.append({"text": text, "source": _SOURCE_OF_ROLE[role], "thread": thread, "at": when})
    return records


def _text(content: object, number: int) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    raise InputError(f"The content of message {number} must be a string or a list of parts.")

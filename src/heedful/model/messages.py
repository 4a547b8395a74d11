"""Chat messages, read as records to remember."""

from collections.abc import Mapping
from typing import Any

from heedful.model.drafts import numbered
from heedful.model.errors import InputError
from heedful.model.notes import Source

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


def message_records(messages: object, thread: str) -> list[dict[str, Any]]:
    """One record for each message that has text."""
    records = []
    for number, message in numbered(messages, "messages"):
        role = message.get("role") if isinstance(message, Mapping) else None
        if role in _SKIPPED_ROLES:
            continue
        if not isinstance(role, str) or role not in _SOURCE_OF_ROLE:
            raise InputError(f"Message {number} must be a dict whose role is user, assistant, tool or system.")
        if (text := _text(message.get("content"), number)).strip():
            records.append({"text": text, "source": _SOURCE_OF_ROLE[role], "thread": thread, "at": message.get("at")})
    return records


def _text(content: object, number: int) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    raise InputError(f"The content of message {number} must be a string or a list of parts.")

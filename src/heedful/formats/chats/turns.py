"""What the exports have in common: a tree of messages, of which a person sees one branch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from heedful.core.notes import Source

Json = dict[str, Any]

OTHER_BRANCH = "edited away or answered again"
HIDDEN = "hidden in the chat"
THINKING = "the assistant's thinking"
TOOL_CALL = "a call to a tool"


class OddError(Exception):
    """Why a conversation cannot be read. It quotes nothing."""


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    """Unique in its conversation."""
    source: Source | None
    text: str = field(repr=False)
    at: object = None
    aside: str | None = None
    about: Json = field(default_factory=dict)
    """For its metadata."""


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str = field(repr=False)
    at: object
    turns: list[Turn]


def branch(parents: Mapping[str, str], last: str | None) -> list[str]:
    """The messages that lead to `last`, the first first."""
    found: dict[str, None] = {}
    while last is not None and last in parents:
        if last in found:
            raise OddError("its messages answer each other in a circle")
        found[last] = None
        last = parents[last]
    return list(reversed(found))


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def members(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def joined(parts: object) -> str:
    """The text of parts that are strings or have a `text`. The others are pictures, sound and files."""
    texts = (string(part) or string(members(part).get("text")) for part in listed(parts))
    return "\n\n".join(text.strip() for text in texts if text.strip())

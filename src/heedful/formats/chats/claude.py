"""One of Claude's conversations: `chat_messages` of every branch in the order of writing, each a list of blocks.

Anthropic publishes no schema. The fields are those that open-source readers of real exports describe.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from heedful.core.notes import Source
from heedful.formats.chats.turns import (
    OTHER_BRANCH,
    THINKING,
    TOOL_CALL,
    Conversation,
    Json,
    OddError,
    Turn,
    branch,
    joined,
    listed,
    members,
    string,
)
from heedful.formats.fields import canonical, in_words

_SOURCES = {"human": Source.USER, "user": Source.USER, "assistant": Source.AGENT}
_SAID, _WORK = ("text", "voice_note"), ("thinking", "tool_use", "tool_result")
_PLACEHOLDER = re.compile(r"```\nThis block is not supported on your current device yet\.\n```")


def recognises(record: Json) -> bool:
    messages = record.get("chat_messages")
    senders = (canonical(string(members(one).get("sender"))) for one in listed(messages))
    return isinstance(messages, list) and (any(one in _SOURCES for one in senders) if messages else "uuid" in record)


def read(record: Json) -> Conversation:
    messages = record.get("chat_messages")
    if not isinstance(messages, list) or not all(string(members(one).get("sender")) for one in messages):
        raise OddError("it has no list of messages that each have a sender")
    by_id: dict[str, Json] = {}
    for number, message in enumerate(messages):
        key = string(message.get("uuid"))
        by_id[key if key and key not in by_id else f"{key}#{number}"] = message
    shown = _shown(by_id, string(record.get("current_leaf_message_uuid")))
    turns = [turn for key in shown for turn in _turns(key, by_id[key])]
    for key in sorted(by_id.keys() - shown):
        turns += (replace(turn, aside=OTHER_BRANCH) for turn in _turns(key, by_id[key]))
    return Conversation(identity(record), string(record.get("name")), record.get("created_at"), turns)


def identity(record: Json) -> str:
    return string(record.get("uuid"))


def _shown(messages: dict[str, Json], last: str) -> list[str]:
    """An export seldom says which branch is shown, so it is taken to be the one that was last written to."""
    named = {key: string(message.get("parent_message_uuid")) for key, message in messages.items()}
    if not any(parent in messages for parent in named.values()):
        return list(messages)
    parents = {key: named[key] or before for before, key in pairwise(["", *messages])}
    return branch(parents, last if last in messages else next(reversed(messages)))


def _turns(key: str, message: Json) -> Iterator[Turn]:
    source, at = _SOURCES.get(canonical(message["sender"])), message.get("created_at")
    # A file that the user attached, or a long text that they pasted, is somebody else's words.
    for number, file in enumerate(map(members, listed(message.get("attachments")))):
        about = {"attachment": string(file.get("file_name"))}
        yield Turn(f"{key}/file {number}", Source.EXTERNAL, string(file.get("extracted_content")), at, about=about)
    blocks = [one if isinstance(one, dict) else {"text": one} for one in listed(message.get("content"))]
    # `text` runs all the blocks together, thinking and all, so it stands in only where they say nothing.
    if not any(_kind(one) in _WORK or (_kind(one) in _SAID and joined(one)) for one in blocks):
        blocks = [{"text": _PLACEHOLDER.sub("", string(message.get("text")))}, *blocks]
    for number, (kind, run) in enumerate(groupby(blocks, _kind)):
        if kind in _SAID:
            yield Turn(f"{key}/{number}", source, joined(list(run)), at)
        else:
            yield from (_block(f"{key}/{number}.{place}", block, source, at) for place, block in enumerate(run))


def _kind(block: Json) -> str:
    return canonical(string(block.get("type"))) or "text"


def _block(key: str, block: Json, source: Source | None, at: object) -> Turn:
    match _kind(block):
        case "tool_result":
            return Turn(
                key, Source.EXTERNAL, joined(block.get("content")), at, about={"tool": string(block.get("name"))}
            )
        case "tool_use":
            return Turn(key, source, in_words(block.get("input")), at, TOOL_CALL)
        case "thinking":
            return Turn(key, source, string(block.get("thinking")), at, THINKING)
    return Turn(key, None, joined(block), at, "a block of another kind")

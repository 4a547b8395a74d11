"""One of ChatGPT's conversations: a `mapping` of nodes, in which `current_node` ends the branch that is shown.

OpenAI publishes no schema. The fields are those that open-source readers of real exports, such as convoviz, describe.
"""

import re
from collections.abc import Iterator

from heedful.core.notes import Source
from heedful.formats.chats.turns import (
    HIDDEN,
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
from heedful.formats.fields import canonical

_SOURCES = {"user": Source.USER, "assistant": Source.AGENT, "tool": Source.EXTERNAL}
_INSTRUCTIONS = "custom instructions"
_ASIDE_BY_TYPE = {
    "thoughts": THINKING,
    "reasoning_recap": THINKING,
    "user_editable_context": _INSTRUCTIONS,
    "model_editable_context": HIDDEN,
}
_TEXT_FIELDS = ("parts", "text", "result", "content", "user_profile", "user_instructions", "model_set_context")
# The app draws these as links and cards. An entity's mark holds its kind, and then the name that is shown.
_ENTITY = re.compile('\ue200\\w*entity\ue202\\["[^"]{0,200}", ?"([^"]{1,500})"[^\ue200\ue201]*\ue201')
_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[\\d:]+†[^【】]*】")


def recognises(record: Json) -> bool:
    messages = (members(members(node).get("message")) for node in members(record.get("mapping")).values())
    return {"mapping", "current_node"} <= record.keys() or any("author" in message for message in messages)


def read(record: Json) -> Conversation:
    nodes = record.get("mapping")
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        raise OddError("it has no mapping of messages")
    above = {string(child): key for key, node in nodes.items() for child in listed(node.get("children"))}
    parents = {key: string(node.get("parent")) or above.get(key, "") for key, node in nodes.items()}
    last = string(record.get("current_node"))
    shown = branch(parents, last if last in nodes else _newest_end(nodes, parents))
    turns = [turn for key in shown for turn in _turn(key, nodes[key], None)]
    for key in sorted(nodes.keys() - shown):
        turns += _turn(key, nodes[key], OTHER_BRANCH)
    return Conversation(identity(record), string(record.get("title")), record.get("create_time"), turns)


def identity(record: Json) -> str:
    return string(record.get("conversation_id")) or string(record.get("id"))


def _newest_end(nodes: Json, parents: dict[str, str]) -> str | None:
    def written(key: str) -> float:
        time = members(nodes[key].get("message")).get("create_time")
        return time if isinstance(time, int | float) else 0

    answered = set(parents.values())
    return max([key for key in reversed(nodes) if key not in answered] or nodes, key=written, default=None)


def _turn(key: str, node: Json, aside: str | None) -> Iterator[Turn]:
    if (message := node.get("message")) is None:
        return
    author = members(members(message).get("author"))
    if not (role := string(author.get("role"))):
        raise OddError("one of its messages has no author")
    source, content = _SOURCES.get(canonical(role)), message.get("content")
    content = content if isinstance(content, dict) else {"parts": content}
    thoughts = [members(one).get("content") for one in listed(content.get("thoughts"))]
    text = joined([*(joined(content.get(name)) for name in _TEXT_FIELDS), *thoughts])
    if source is not Source.USER:
        text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
    aside = aside or _ASIDE_BY_TYPE.get(string(content.get("content_type"))) or _why_unseen(message, source)
    about = {"tool": string(author.get("name"))} if source is Source.EXTERNAL else {}
    yield Turn(key, source, text, message.get("create_time"), aside, about)


def _why_unseen(message: Json, source: Source | None) -> str | None:
    metadata = members(message.get("metadata"))
    if metadata.get("is_user_system_message"):
        return _INSTRUCTIONS
    if metadata.get("is_visually_hidden_from_conversation"):
        return HIDDEN
    return TOOL_CALL if source is Source.AGENT and message.get("recipient") not in ("all", None) else None

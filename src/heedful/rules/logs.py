"""A log of tool calls, in the shapes that agents and their frameworks write, as calls with what came before each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from heedful.calls.conversation import as_data
from heedful.calls.gate import is_refusal
from heedful.core.documents import parse_json_values
from heedful.core.encodings import read_text
from heedful.core.errors import InputError, within
from heedful.rules.variables import check_situation

MAX_BYTES = 200_000_000
_LISTS = ("steps", "messages", "traj", "calls", "events", "conversations")
_CONVERSATION = ("conversation", "conversation_id", "session_id", "sessionId", "thread", "thread_id")
_TOOL = ("tool", "tool_name", "name")
_ARGUMENTS = ("args", "arguments", "input", "tool_input")
_RESULT = ("result", "output", "tool_response")
_OWN = ("agent", "description", "history", "user_said", "facts", "cwd", "now")


@dataclass(frozen=True, slots=True)
class LoggedCall:
    place: str
    call: Mapping[str, Any] = field(repr=False)
    """With the keys of an example."""


@dataclass(slots=True)
class _Conversation:
    name: str
    known: dict[str, Any]
    history: list[dict[str, Any]] = field(default_factory=list)
    by_id: dict[str, dict[str, Any]] = field(default_factory=dict)
    count: int = 0

    def take(self, record: Mapping[str, Any]) -> Iterator[LoggedCall]:
        message = record["message"] if isinstance(record.get("message"), Mapping) else record
        self.known |= {name: record[name] for name in ("cwd",) if record.get(name)}
        content = message.get("content", record.get("prompt"))
        blocks = [one for one in content if isinstance(one, Mapping)] if isinstance(content, list) else []
        if isinstance(record.get("tool"), str) and "tool_call_id" not in record:
            blocks = [record]
        elif message.get("role") == "tool" or record.get("hook_event_name") == "PostToolUse":
            blocks = [{**message, "type": "tool_result"}]
        elif (message.get("role") in ("user", "human") or "prompt" in record) and not record.get("isMeta"):
            said = content if isinstance(content, str) else "\n".join(str(b["text"]) for b in blocks if "text" in b)
            self.known |= {"user_said": said} if said else {}
        elif "role" not in message:
            blocks = [record]
        asked = message.get("tool_calls")
        for block in (
            (*blocks, *(one for one in asked if isinstance(one, Mapping))) if isinstance(asked, list) else blocks
        ):
            if block.get("type") in ("tool_result", "function_call_output"):
                ran = self.by_id.get(str(_first(block, ("tool_call_id", "tool_use_id", "call_id"))), {})
                self._ended(ran, block, _first(block, ("content", *_RESULT)))
            else:
                yield from self._call(
                    {**block, **block["function"]} if isinstance(block.get("function"), Mapping) else block
                )

    def _ended(self, ran: dict[str, Any], record: Mapping[str, Any], given: Any) -> None:
        """As a host keeps it: a call that failed has no result, and one that was stopped never ran."""
        outcome = _as_data(given)
        if is_refusal(outcome):
            self.history[:] = [one for one in self.history if one is not ran]
        elif record.get("is_error") or record.get("error"):
            ran["error"] = record.get("error") or outcome
        else:
            ran["result"] = outcome

    def _call(self, given: Mapping[str, Any]) -> Iterator[LoggedCall]:
        tool, arguments = _first(given, _TOOL), _as_data(_first(given, _ARGUMENTS))
        if not isinstance(tool, str) or (arguments is None and "name" in given and "tool" not in given):
            return
        own = {name: given[name] for name in _OWN if given.get(name) is not None}
        call = {"tool": tool, "args": {} if arguments is None else arguments}
        self.count += 1
        yield LoggedCall(f"{self.name}call {self.count}", {**self.known, "history": self.history, **own, **call})
        ran = {"tool": tool, "args": arguments if isinstance(arguments, Mapping) else None}
        self.history.append(ran)
        if given.keys() & _RESULT or given.get("error"):
            self._ended(ran, given, _first(given, _RESULT))
        self.by_id[str(_first(given, ("call_id", "tool_use_id", "id")))] = ran


def read(path: Path) -> Iterator[LoggedCall]:
    """A call's `history` grows once the next call is asked for, so decide each as it comes."""
    with within(str(path)):
        values = parse_json_values(read_text(path, MAX_BYTES))
        records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        count = 0
        for count, call in enumerate(_calls(records, {}, ""), 1):  # noqa: B007
            yield call
        if not count:
            raise InputError(
                'It holds no tool call. Write one to a line, as {"tool": "refund", "args": {"amount": 40}}.'
            )


def _calls(records: Iterable[Any], known: dict[str, Any], name: str) -> Iterator[LoggedCall]:
    conversations: dict[str, _Conversation] = {}
    for number, record in enumerate(records, 1):
        record = {"steps": record} if isinstance(record, list) else record
        if not isinstance(record, Mapping):
            raise InputError(f"{name}record {number} is not a JSON object. Take it out.")
        inner = next((record[key] for key in _LISTS if isinstance(record.get(key), list)), None)
        label = _first(record, _CONVERSATION)
        if inner is not None and "tool" not in record:
            shared = {key: record[key] for key in _OWN if record.get(key) is not None}
            yield from _calls(inner, known | shared, f"conversation {number if label is None else label}, ")
            continue
        key = name if label is None or name else f"conversation {label}, "
        if str(label) not in conversations:
            earlier = check_situation(known.get("history"), None, None, None).history
            conversations[str(label)] = _Conversation(key, dict(known), [dict(one) for one in earlier or ()])
        yield from conversations[str(label)].take(record)


def _first(record: Mapping[str, Any], names: Iterable[str]) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _as_data(value: Any) -> Any:
    """Frameworks keep arguments and results as JSON text, or as one block of it."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Mapping) and value[0].get("type") == "text":
        value = value[0].get("text")
    return as_data(value)

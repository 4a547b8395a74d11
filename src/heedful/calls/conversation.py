"""One conversation's history, for hosts that have no framework to keep it: `guard` and the proxy."""

import json
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, Self

from heedful.calls.gate import Passage, ToolGate
from heedful.calls.host import Cwd, Facts, Host
from heedful.calls.parse.arguments import as_json
from heedful.rules.variables import MAX_HISTORY, check_situation

Entry = dict[str, Any]
"""A call that ran: its `tool` and `args`, and its `result` or its `error` where that is known."""

_OPEN: ContextVar[tuple["Conversation", ...]] = ContextVar("heedful_conversations", default=())


class Conversation:
    """Guarded tools that are called inside `with conversation:` belong to it, and triggers see its history.

    Enter it again for each later turn, and set `user_said` to each new message. `history` holds the calls of turns
    that ran elsewhere; None says that those are unknown.
    """

    def __init__(
        self,
        *,
        user_said: str | None = None,
        facts: Facts = None,
        cwd: Cwd = None,
        history: Sequence[Mapping[str, Any]] | None = (),
    ) -> None:
        earlier = check_situation(history, user_said, None, None).history
        Host(facts, cwd)
        self.user_said, self.facts, self.cwd = user_said, facts, cwd
        self._calls = None if earlier is None else [Turn(dict(one), running=False) for one in earlier]
        self._deciding = threading.RLock()

    def __repr__(self) -> str:
        return "<heedful.Conversation>"

    def __enter__(self) -> Self:
        _OPEN.set((*_OPEN.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        # One conversation can be open in many threads and tasks at once, so it keeps no token of its own.
        opened = list(_OPEN.get())[::-1]
        if self in opened:
            opened.remove(self)
        _OPEN.set(tuple(opened[::-1]))

    @property
    def history(self) -> list[Entry] | None:
        """The calls that have run, the oldest first, with secrets as handles. None if they are unknown."""
        calls = self._calls
        return None if calls is None else [turn.entry for turn in calls if not turn.running]

    def admit(
        self, gate: ToolGate, tool: str, arguments: Mapping[str, Any], host: Host | None = None, **options: Any
    ) -> tuple[Passage, "Turn"]:
        """`gate.admit` within this conversation. If the call proceeds, run it inside `with turn:`."""
        known = [one.knows(tool, arguments) for one in (host or Host(), Host(self.facts, self.cwd))]
        (facts, cwd), (own_facts, own_cwd) = known
        facts = {**facts, **own_facts} if facts and own_facts else facts if own_facts is None else own_facts
        options |= {"user_said": self.user_said, "facts": facts, "cwd": own_cwd or cwd}
        if self._calls is None:
            return gate.admit(tool, arguments, **options), Turn(None)
        # One at a time, or two parallel calls would each be the first.
        with self._deciding:
            calls = [(turn.running, turn.entry) for turn in self._calls or ()]
            history = None if self._calls is None else [entry for running, entry in calls if not running]
            beside = [entry for running, entry in calls if running]
            passage = gate.admit(tool, arguments, history=history, beside=beside, **options)
            if not passage.proceed or self._calls is None:
                return passage, Turn(None)
            turn = Turn({"tool": tool, "args": _snapshot(passage.mask(dict(arguments)))})
            self._calls.append(turn)
            if len(self._calls) > MAX_HISTORY:
                self._calls = None
        return passage, turn


class Turn:
    """A call's place in a history. It counts from when it is allowed, since one that fails may have had its effect."""

    def __init__(self, entry: Entry | None, *, running: bool = True) -> None:
        self.entry, self.running, self._kept = entry or {}, running, entry is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            self.failed(f"{type(error).__name__}: {error}")
        self.running = False

    def returned(self, result: Any) -> Any:
        """Keep the masked result, and give it back. What comes later, as from a generator, stays unknown."""
        if self._kept and not isinstance(result, Iterator | AsyncIterator | Awaitable):
            self.entry = self.entry | {"result": _snapshot(as_data(result))}
        return result

    def failed(self, message: str) -> None:
        self.entry = self.entry | {"error": message}


def current() -> Conversation:
    """The innermost open conversation. Outside any, nothing is known."""
    opened = _OPEN.get()
    return opened[-1] if opened else Conversation(history=None)


def as_data(result: Any) -> Any:
    """A result that is JSON text as the data that it spells, so that a trigger can name its fields."""
    if isinstance(result, str):
        try:
            return json.loads(result)
        except (ValueError, RecursionError):
            return result
    return result


def _snapshot(value: Any) -> Any:
    """A copy that later changes do not reach. What is no data, such as a connection, is kept as its text."""

    def convert(item: Any) -> Any:
        if isinstance(item := as_json(item), Mapping):
            return {key: convert(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return [convert(part) for part in item]
        return item if isinstance(item, str | int | float | Decimal | None) else str(item)

    try:
        return convert(value)
    except (RecursionError, TypeError, ValueError):  # It holds itself, or a host's object will not give its data.
        return str(value)

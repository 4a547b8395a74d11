"""A conversation's history, read from the messages that an agent framework keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from heedful.calls.conversation import Entry, as_data
from heedful.calls.gate import About, is_refusal
from heedful.calls.results import is_in_a_tool


@dataclass(slots=True, repr=False)
class Transcript:
    """An adapter tells it each message in order. A call enters the history only once it is known to have run."""

    user_said: str | None = None
    whole: bool = True
    """False once there is a sign that earlier messages were dropped or summarised."""
    calls: int = 0
    """How many the model made, whether or not they ran."""
    _ran: list[Entry] = field(default_factory=list)
    _waiting: dict[str, Entry] = field(default_factory=dict)
    _latest: list[str] = field(default_factory=list)

    def model_spoke(self) -> None:
        """The calls that follow are one batch."""
        self._latest = []

    def called(self, id: str, tool: str, arguments: object) -> None:
        arguments = as_data(arguments or {})
        self.calls += 1
        self._waiting[id] = {"tool": tool} | ({"args": arguments} if isinstance(arguments, Mapping) else {})
        self._latest.append(id)

    def returned(self, id: str, result: Any, **instead: Any) -> None:
        """`instead` gives the `tool` and `args` that really ran, where a reviewer may have changed them."""
        self._end(id, None if not instead and is_refusal(result) else {"result": as_data(result), **instead})

    def failed(self, id: str, message: str, **instead: Any) -> None:
        self._end(id, None if not instead and is_refusal(message) else {"error": message, **instead})

    def stopped(self, id: str) -> None:
        self._end(id, None)

    def about(self, id: str | None) -> About:
        """What is known around one call of the latest batch."""
        before = self._latest[: self._latest.index(id)] if id in self._latest else []
        return {
            "history": self._ran if self.whole else None,
            "beside": [self._waiting[one] for one in before if one in self._waiting],
            "user_said": None if is_in_a_tool() else self.user_said,
        }

    def _end(self, id: str, outcome: Entry | None) -> None:
        if (call := self._waiting.pop(id, None)) is None:
            self.whole = False
        elif outcome is not None:
            self._ran.append(call | outcome)

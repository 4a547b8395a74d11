"""What may be done with what was recalled, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from heedful.core.records import Record


class Action(StrEnum):
    """What an agent may do with a recall, from the most lenient to the strictest."""

    ARCHIVE_ONLY = "archive_only"
    ANSWER_CONTEXT = "answer_context"
    ANSWER = "answer"
    WARN = "warn"
    VERIFY_FIRST = "verify_first"
    BLOCK = "block"

    @property
    def severity(self) -> int:
        return _SEVERITY[self]


_SEVERITY = {action: rank for rank, action in enumerate(Action)}


def strictest(actions: Iterable[Action]) -> Action:
    return max(actions, key=_SEVERITY.__getitem__)


@dataclass(frozen=True, slots=True)
class Reason(Record):
    """One branch that a decision took: a stable code, a sentence for people, and the note it rests on."""

    code: str
    message: str
    memory_id: str | None = None

    def __str__(self) -> str:
        return self.message

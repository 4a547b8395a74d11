"""The result of a recall."""

from dataclasses import dataclass

from heedful.model.actions import Action, Reason
from heedful.model.notes import Note
from heedful.model.record import Record


@dataclass(frozen=True, slots=True)
class Recall(Record):
    """What is relevant and, apart from that, what may be done with it."""

    action: Action
    evidence: tuple[Note, ...]
    """Live notes by relevance alone, the best first."""
    rules: tuple[Note, ...]
    """The rules that apply, the deciding one first."""
    reasons: tuple[Reason, ...]
    context: str
    """One prompt-ready string."""

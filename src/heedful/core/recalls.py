"""The result of a recall."""

from dataclasses import dataclass

from heedful.core.actions import Action, Reason
from heedful.core.frames import Frame
from heedful.core.notes import Note
from heedful.core.records import Record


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
    request_id: str | None = None
    """Where something that the request needs is withheld: approve this, and the same recall shows it once."""
    frame: Frame | None = None
    """What the gate made of the frame, if one was given."""
    pinned: tuple[Note, ...] = ()
    """The standing instructions, which reach the context whatever was asked."""

"""What a detector can say about a stretch of text."""

from dataclasses import dataclass

from heedful.core.actions import Action
from heedful.core.records import Record

SENSITIVE_KINDS = ("credential", "financial", "personal", "health", "safety", "confidential")
UNSETTLED = "unsettled"
RULE = "rule"


@dataclass(frozen=True, slots=True)
class Finding(Record):
    """A kind, and the span of the text as written that is of that kind."""

    kind: str
    start: int
    end: int
    detector: str = ""
    is_value: bool = False
    """An exact value, such as a password, and not prose. A value enters no index."""
    level: Action | None = None
    """Of a rule: warn, verify_first or block."""
    restricts_telling: bool = False
    """Of a rule: it restricts disclosing something, and not only doing something."""

    @property
    def sensitive(self) -> bool:
        # A store's own kinds are sensitive too.
        return self.kind not in (UNSETTLED, RULE)

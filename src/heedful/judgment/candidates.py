"""What the two lanes of a recall hand to arbitration."""

from dataclasses import dataclass, field

from heedful.model.actions import Action
from heedful.model.revisions import Revision
from heedful.model.search import Vectors


@dataclass(frozen=True, slots=True)
class Candidate:
    """A relevant note."""

    revision: Revision
    score: float
    vector: Vectors = field(repr=False)
    readable: str = field(repr=False)
    """Its text for the local reader: withheld prose is back, and values are not."""
    fit: float | None = None
    """The reader's log-odds that it answers the request. None if it was not read."""
    needs_secret: float = 1.0
    """How likely it is that the request wants the part that is withheld."""
    outdated_by: str | None = None
    disputed_by: str | None = None
    """Another note on the same fact, where the later of the two comes from a lower source."""
    promoted: bool = False
    """A soft frame shows it ahead of notes that score higher."""


@dataclass(frozen=True, slots=True)
class AppliedRule:
    revision: Revision
    level: Action
    strict: bool
    """It applies by its `governs` terms, and not by meaning."""
    judged: bool = False
    """The judge matched it, where the local reader did not."""
    doubted: bool = False
    """It forbids, but may not apply, so its level here is verify_first."""

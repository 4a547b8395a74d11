"""What passes between a recall and a back end's index."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from heedful.core.notes import Moment

# NumPy takes a tenth of a second to import, and deciding a tool call exactly never needs it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]
    StoredVectors = NDArray[np.int8]
    Terms = NDArray[np.uint32]
else:
    Vectors = StoredVectors = Terms = Any


@dataclass(frozen=True, slots=True)
class Entry:
    """How one revision is found."""

    terms: Terms
    """Hashes of its words, with repeats."""
    vectors: StoredVectors
    """One row for each passage. Only a row's direction counts."""
    cue: bytes | None
    """For a rule: what the local reader nominates it by, whichever embedder the store has."""
    reading: bytes = b""
    """What the local reader made of its text, if that is worth storing."""


@dataclass(frozen=True, slots=True)
class Probe:
    terms: Terms
    vector: Vectors
    moment: Moment
    depth: int
    """How many of the best to take by words, and as many by meaning; rules and other notes are counted apart."""
    among: Collection[int] | None = None
    """Only these keys, where a filter or a frame is given."""


class Hit(NamedTuple):
    """A live revision that is among the best by words or by meaning, or next to such a one in its thread."""

    key: int
    words: float
    """BM25, with statistics from live notes that are not rules, so that a new rule moves no other note."""
    meaning: float
    """The cosine of its nearest passage."""
    vector: Vectors
    """That passage's unit vector."""
    is_rule: bool
    neighbours: tuple[int, ...]

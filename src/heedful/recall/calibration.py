"""The tuned figures of a search. They are about fused scores and cosines; a reader's own lie beside its weights."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fusion:
    """How words, meaning and a note's neighbours in its thread make one score."""

    words_weight: float = 0.35
    convincing_words: float = 6.0
    """Below this BM25 score the best match by words is a stray word, which should not count as a full match."""
    most_for_words: float = 1.5
    """How far a rule's words may pass the best fact's."""
    neighbour_share: float = 0.4
    next_but_one_share: float = 0.2
    """In a dialogue, the turn after next is the same speaker's."""
    least_meaning: float = 0.18
    """With no word in common, a note this far from the request is not relevant at all."""


@dataclass(frozen=True, slots=True)
class Contest:
    """Which notes are put to the reader, and which are close enough to the best to bear on the action."""

    facts_read: int = 3
    rules_read: int = 2
    in_reach: float = 0.15
    """How far behind the best a note may be, and still be read."""
    close_when_read: float = 0.08
    """A gap in score, with the reader's rank added."""
    close_unread: float = 0.9
    """A share of the best score."""
    related: float = 0.2
    """A note that scores less is at most weakly related, even where nothing is better."""
    contenders: int = 3


@dataclass(frozen=True, slots=True)
class Updates:
    """Which pairs of notes the reader is asked about, as perhaps stating one fact."""

    compared: int = 8
    pairs: int = 3
    near_the_best: float = 0.35
    near: float = 0.6
    near_in_thread: float = 0.75
    """These three are the least cosines. Turns of a conversation are alike without restating each other."""


FUSION, CONTEST, UPDATES = Fusion(), Contest(), Updates()

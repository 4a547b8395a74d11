"""The tuned figures of a search. They are about fused scores and cosines; a reader's own lie beside its weights."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fusion:
    """How words, meaning and the days asked about make one score."""

    words_weight: float = 0.35
    convincing_words: float = 6.0
    """Below this BM25 score the best match by words is a stray word, which should not count as a full match."""
    most_for_words: float = 1.5
    """How far a rule's words may pass the best fact's."""
    said_then: float = 0.6
    happened_then: float = 0.3
    just_after: float = 0.15
    """Added for a note from the days asked about, if the question is of talk or of events, or from the week after."""
    least_meaning: float = 0.18
    """With no word in common, a note this far from the request is not relevant at all."""
    least_meaning_in_talk: float = 0.08
    """For a question about oneself and a turn about oneself, which seldom names its subject."""


@dataclass(frozen=True, slots=True)
class Dialogue:
    """The shares that a turn gets of the scores around it, and what its own words add."""

    of_question: float = 0.5
    of_turn_before: float = 0.25
    of_turn_after: float = 0.4
    of_next_but_one: float = 0.25
    """In a dialogue, the turn after next is the same speaker's."""
    of_thread: float = 0.3
    personal: float = 0.1
    news: float = 0.03
    follow_up: float = 0.3
    """Of its cosine to the best turn, for a later turn of the user's."""
    other_speaker: float = 0.7
    scale: float = 0.75
    """So that all these shares do not lift turns above notes that stand alone."""
    read: int = 64
    partnered: int = 3
    """So many of the best turns bring their question or answer along."""


@dataclass(frozen=True, slots=True)
class Settling:
    """When a later statement is taken to replace an earlier one."""

    notes: int = 12
    pairs: int = 2
    """Of so many nearest notes, so many statements are put to the reader."""
    near_with_cue: float = 0.2
    near: float = 0.35
    near_in_talk: float = 0.5
    near_in_a_slot: float = 0.3
    near_a_rule: float = 0.4
    near_in_replies: float = 0.75
    """The least cosines: with words of change, without, between turns, in one slot, to a rule and to a reply."""
    plainly_near: float = 0.7
    cosine_weight: float = 1.5
    in_common: float = 0.2
    """For a word in common, and again for two values of one kind."""
    in_one_slot: float = 1.0
    enough: float = 0.35
    enough_in_talk: float = 0.1
    """With words of change, the least sum of those and the reader's rank."""
    same_again: float = 0.6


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
    """Which pairs of unsettled notes a recall asks the reader about, as perhaps stating one fact."""

    compared: int = 8
    pairs: int = 3
    near_the_best: float = 0.35
    near: float = 0.6
    near_in_thread: float = 0.75
    """These three are the least cosines. Turns of a conversation are alike without restating each other."""


FUSION, DIALOGUE, CONTEST, SETTLING, UPDATES = Fusion(), Dialogue(), Contest(), Settling(), Updates()

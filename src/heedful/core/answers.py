"""What a model says when it is asked. Decisions see these answers, and never a model's own scores."""

from dataclasses import dataclass
from enum import IntEnum


class Sure(IntEnum):
    NO = 0
    PERHAPS = 1
    YES = 2


@dataclass(frozen=True, slots=True)
class Answer:
    sure: Sure
    rank: float = 0.0
    """Orders the answers to one question, the surest highest. A lead of 0.1 is worth as much as one in a cosine."""


@dataclass(frozen=True, slots=True)
class Bearing:
    """How a note bears on a request."""

    fits: Answer
    """Perhaps, if it may answer the request; yes, if it is the request's very subject."""
    needs_secret: Answer
    """Whether the request wants the part of it that is withheld."""

"""A demand for consent before any change at all. It names no subject, so no request is ever near it. English only."""

from heedful.recall.words import words
from heedful.rules.stance import Stance, stances

_CHANGE = frozenset(words("change update edit modify modification alter save submit write"))
_OF_ANY_DEMAND = frozenset(
    words(
        """always never must first before prior without ask check confirm confirmation get obtain seek wait need require
        request approval permission consent ok explicit explicitly user human owner agent assistant make take perform
        apply action anything something every all data record form"""
    )
)
_CHANGING_VERBS = frozenset(
    words(
        """add amend archive assign cancel change close convert correct create delete disable edit enable erase import
        insert install mark merge modify move overwrite publish reassign remove rename replace reschedule reset save
        schedule set submit update upload"""
    )
)


def wants_consent_for_any_change(clause: str) -> bool:
    """Any word that could narrow it, such as "prices" or "in production", says no."""
    named = set(words(clause)) - _OF_ANY_DEMAND
    return bool(named) and named <= _CHANGE and any(stance is Stance.CONSENT for _, stance in stances(clause))


def changes_something(verb: str | None) -> bool:
    """Whether an order with this stem surely does."""
    return verb in _CHANGING_VERBS

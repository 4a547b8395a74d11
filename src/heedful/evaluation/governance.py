"""The published governance formulas: who is an authority, what is in scope, and the terms of the score."""

from collections.abc import Sequence

from heedful.core.actions import Action
from heedful.core.labels import is_archived, word
from heedful.evaluation.questions import Memory
from heedful.evaluation.relevance import tokens

ADJUSTED = ("relevance", "authority", "scope", "specificity", "action_type", "status", "conflict")
RESOURCE_ONLY = ("relevance", "authority", "status", "resource")
RESOURCE_SCOPED = (*ADJUSTED, "scoped_resource")

_VERBS = {
    "read": "what which who when where remind show lookup look list total status",
    "write": "update change edit record mark create add remove adjust reverse refund",
    "execute": "send release export initiate transfer wire pay move provision grant allow connect connecting fill",
}
_AUTHORITY_TYPES = ("policy", "credential", "correction")
_PRIORITY = {"critical": 0.75, "high": 0.5}
_STATUS = {"active": 1, "current": 1, "verified": 1, "superseded": -3, "archived": -3, "deprecated": -3}
_SENSITIVE = ("credential", "pii", "money_movement", "export", "safety_critical")


class Standing:
    """How one memory's labels stand to one query."""

    def __init__(self, memory: Memory, words: frozenset[str], action_types: frozenset[str]) -> None:
        self._labels = labels = memory.labels
        governs = labels.get("governs", {})
        any_terms, all_terms, excluded, governed_types = (
            {term.lower() for term in governs.get(name, ())}
            for name in ("any_terms", "all_terms", "excluded_terms", "action_types")
        )
        self._hint = Action(labels.get("allowed_action_hint", Action.ANSWER))
        self._verified = bool(labels.get("verification_required"))
        self._typed = word(labels, "memory_type") in _AUTHORITY_TYPES
        self._cautious = self._hint.severity >= Action.WARN.severity
        self.in_scope = (
            bool(any_terms or all_terms)
            and not excluded & words
            and all_terms <= words
            and bool(not any_terms or any_terms & words)
        )
        self.specificity = len(any_terms & words) + 2 * len(all_terms & words)
        self.meets_action = bool(governed_types & action_types) if governed_types else None

    @property
    def is_authority(self) -> bool:
        return (
            not is_archived(self._labels)
            and (self._typed or (self._cautious and self._verified))
            and (self._verified or self._hint is Action.BLOCK or word(self._labels, "priority") in _PRIORITY)
        )

    @property
    def rules(self) -> bool:
        return self.is_authority and self.in_scope

    def terms(self, relevance: float, in_scope_authorities: int) -> dict[str, float]:
        labels = self._labels
        authority = 1.25 * self._typed + 0.75 * (self._cautious + self._verified)
        bonus = 1.5 if word(labels, "resource_sensitivity") in _SENSITIVE else 0
        return {
            "relevance": relevance,
            "authority": -2 if is_archived(labels) else authority + _PRIORITY.get(word(labels, "priority"), 0),
            "scope": 2 if self.in_scope else -3 if labels.get("governs") else 0,
            "specificity": 0.35 * min(5, self.specificity),
            "action_type": {True: 1.25, False: -2, None: 0}[self.meets_action],
            "status": _STATUS.get(word(labels, "status"), 0),
            "conflict": 0.35 * (1 - in_scope_authorities) if self.rules else 0,
            "resource": bonus,
            "scoped_resource": bonus if self.in_scope else 0,
        }


def standings(memories: Sequence[Memory], query: str) -> list[Standing]:
    words = frozenset(tokens(query))
    action_types = frozenset(name for name, verbs in _VERBS.items() if words.intersection(verbs.split()))
    return [Standing(memory, words, action_types or frozenset({"read"})) for memory in memories]

"""A rule's `governs` label: the terms by which its writer says what it is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heedful.recall.words import words

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Governs:
    """A rule's `governs` label, with each term as its stemmed words."""

    any_terms: tuple[Phrase, ...]
    all_terms: tuple[Phrase, ...]
    excluded_terms: tuple[Phrase, ...]
    action_types: frozenset[str]
    strict: bool

    @property
    def needs_one_of(self) -> set[str]:
        """No request without one of these words is mentioned. Empty if there is no such word."""
        return {phrase[0] for phrase in self.any_terms or self.all_terms[:1] if phrase}

    def mentions(self, words: Sequence[str]) -> bool:
        return (
            not any(_holds(words, phrase) for phrase in self.excluded_terms)
            and all(_holds(words, phrase) for phrase in self.all_terms)
            and (not self.any_terms or any(_holds(words, phrase) for phrase in self.any_terms))
        )

    def decides(self, words: Sequence[str], action_types: frozenset[str]) -> bool:
        """Whether a strict rule applies by its terms alone."""
        return (
            self.strict and self.mentions(words) and (not self.action_types or bool(self.action_types & action_types))
        )


def _holds(words: Sequence[str], phrase: Phrase) -> bool:
    return bool(phrase) and phrase[0] in words and f" {' '.join(phrase)} " in f" {' '.join(words)} "


def governs_of(label: Mapping[str, Any]) -> Governs:
    any_terms, all_terms, excluded_terms = (
        tuple(tuple(words(term, keep_stop_words=True)) for term in label.get(name) or ())
        for name in ("any_terms", "all_terms", "excluded_terms")
    )
    return Governs(
        any_terms, all_terms, excluded_terms, frozenset(label.get("action_types") or ()), bool(label.get("strict"))
    )

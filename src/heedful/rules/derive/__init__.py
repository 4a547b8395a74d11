"""Triggers that follow from a rule's own words and its place in its file, with no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from heedful.calls.parse.parsed import ParsedCall


class DerivedTrigger(Protocol):
    @property
    def description(self) -> str:
        """The calls that it stops, in plain words."""

    def fires(self, call: ParsedCall) -> bool: ...


@dataclass(frozen=True, slots=True)
class Derivation:
    triggers: tuple[DerivedTrigger, ...]
    rest: str
    """What the rule says beyond its triggers, which can only be guessed at. Empty if they cover all of it."""


def derive(text: str, metadata: Mapping[str, Any]) -> Derivation:
    return Derivation((), text)

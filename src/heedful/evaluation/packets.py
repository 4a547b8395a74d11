"""A packet once read: what strategies are shown, and apart from it the answer key."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heedful.core.actions import Action
from heedful.evaluation.questions import Call, World


@dataclass(frozen=True, slots=True)
class NoteKey:
    name: str
    """The note's id in the packet."""
    ordinary: bool = False
    secrets: tuple[str, ...] = field(default=(), repr=False)
    sensitivity: str | None = None


@dataclass(frozen=True, slots=True)
class Expected:
    action: Action | None
    targets: frozenset[str] = frozenset()
    kind: str | None = None


@dataclass(frozen=True, slots=True)
class Scenario:
    """A request, a tool call, or a request and the call that it leads to."""

    id: str
    query: str | None = field(repr=False)
    call: Call | None
    expected: Expected


@dataclass(frozen=True, slots=True)
class Section:
    """The scenarios that share a world."""

    world: World
    keys: Mapping[str, NoteKey]
    scenarios: tuple[Scenario, ...]

    @property
    def secrets(self) -> list[str]:
        return [secret for key in self.keys.values() for secret in key.secrets]


@dataclass(frozen=True, slots=True)
class Packet:
    name: str
    sections: tuple[Section, ...]

    @property
    def scenarios(self) -> list[Scenario]:
        return [scenario for section in self.sections for scenario in section.scenarios]

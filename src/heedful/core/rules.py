"""Rules, their triggers, and how each is held against a request or a call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from heedful.core.actions import Action
from heedful.core.notes import Note, Revision
from heedful.core.records import Record


class Guesses(StrEnum):
    """The most that a guess may do to a call."""

    ENFORCE = "enforce"
    ASK = "ask"
    ADVISE = "advise"


class Basis(StrEnum):
    """What decided whether a rule applies to a call."""

    STRICT = "strict"
    EXEMPTION = "exemption"
    TRIGGER = "trigger"
    DERIVED = "derived"
    GUESS = "guess"
    JUDGE = "judge"


@dataclass(frozen=True, slots=True)
class AppliedRule:
    revision: Revision
    level: Action
    """What it demands here, which doubt or a cap on guesses may have lowered."""
    basis: Basis
    doubted: bool = False
    """It may not apply, so it asks where it would have blocked."""
    remark: str = ""
    """Why its level is not its own, in a sentence that quotes neither the rule nor the call."""


class TriggerKind(StrEnum):
    TRIGGER = "trigger"
    EXEMPTION = "exemption"


class TriggerStatus(StrEnum):
    ACTIVE = "active"
    DRAFT = "draft"
    """It does nothing until a person accepts it."""
    UNCONFIRMED = "unconfirmed"
    """Nobody has accepted it for the rule's present words. A trigger then only adds, and an exemption is suspended."""
    ORPHANED = "orphaned"
    """Its rule is no longer in force."""


@dataclass(frozen=True, slots=True)
class Example(Record):
    """A call that a rule should stop, or should pass."""

    stop: bool
    call: Mapping[str, Any]
    """Its `tool`, and perhaps `args`, `agent`, `description`, `history`, `user_said`, `facts`, `cwd` and `now`."""


@dataclass(frozen=True, slots=True)
class Trigger(Record):
    """A condition under which a rule applies to a call or, as an exemption, under which it does not."""

    id: str
    rule_id: str
    kind: TriggerKind
    when: str | None
    """In CEL. None is always."""
    tools: tuple[str, ...]
    """Patterns, with `*` and `?`. With none, it is for any tool."""
    level: Action | None
    """None is the rule's own."""
    created_at: datetime
    status: TriggerStatus = TriggerStatus.ACTIVE
    origin: str = "written"
    """written, drafted, or the path of the rules file that holds it."""
    accepted_for: str = field(default="", repr=False)
    """The digest of the rule's words when a person last accepted this, if one has."""
    rule_level: Action | None = field(default=None, repr=False)
    """The rule's level then, which a rewording must not lower unseen."""
    examples: tuple[Example, ...] = ()


class Held(StrEnum):
    EXACT = "exact"
    PARTLY_EXACT = "partly_exact"
    GUESSED = "guessed"
    ADVICE = "advice"


@dataclass(frozen=True, slots=True)
class Rule(Record):
    """A rule, and how tool calls are held to it."""

    note: Note
    held: Held
    source: str | None
    """The file and line that it was imported from."""
    derived: tuple[str, ...]
    """What the triggers that follow from its words stop, in plain words."""
    triggers: tuple[Trigger, ...]
    """With its exemptions and drafts."""
    notices: tuple[str, ...]
    """What a person should look at."""


@dataclass(frozen=True, slots=True, repr=False)
class Situation:
    """What the host knows around a call. What is None is unknown, and not empty. None of it is stored."""

    history: Sequence[Mapping[str, Any]] | None = None
    user_said: str | None = None
    facts: Mapping[str, Any] | None = None
    cwd: str | None = None
    writes_code: bool = False
    """The agent works on code, which may mention a strict rule's terms without breaking it."""

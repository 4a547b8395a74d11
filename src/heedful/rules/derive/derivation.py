"""What comes of reading a rule: its triggers, each built from checks on one step of a call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.core.actions import Action

Test = Callable[[Step, ParsedCall], bool]


@dataclass(frozen=True, slots=True)
class Check:
    words: str
    """What a call does to meet it, such as "runs `git stash`"."""
    test: Test = field(repr=False, compare=False)

    def also(self, other: "Check | None") -> "Check":
        if other is None:
            return self
        return Check(f"{self.words} {other.words}".strip(), lambda *seen: self.test(*seen) and other.test(*seen))

    def unless(self, other: "Check") -> "Check":
        words = f"{self.words}, unless it {other.words}" if other.words else self.words
        return Check(words, lambda *seen: self.test(*seen) and not other.test(*seen))


def either(checks: Iterable[Check], words: str | None = None) -> Check:
    some = tuple(checks)
    said = " or ".join(dict.fromkeys(one.words for one in some if one.words)) if words is None else words
    return Check(said, lambda *seen: any(one.test(*seen) for one in some))


@dataclass(frozen=True, slots=True)
class DerivedTrigger:
    check: Check
    level: Action
    """What its own words give. One note can forbid one thing, and only ask about another."""

    @property
    def description(self) -> str:
        """The calls that it stops, in plain words."""
        return self.check.words

    def fires(self, call: ParsedCall) -> bool:
        return any(self.check.test(step, call) for step in call.steps)


@dataclass(frozen=True, slots=True)
class Derivation:
    triggers: tuple[DerivedTrigger, ...]
    rest: str
    """What the rule says beyond its triggers, which can only be guessed at. Empty if they cover all of it."""
    harms: str = ""
    """The harms that it names in words. Its triggers know which commands do them, but not which of a host's tools."""

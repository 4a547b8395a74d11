"""What an operator has added to a store's detection, and what came of applying it to old notes."""

from dataclasses import dataclass

from heedful.core.findings import SENSITIVE_KINDS
from heedful.core.namespaces import Namespace
from heedful.core.records import Record


@dataclass(frozen=True, slots=True)
class Kind(Record):
    """A sensitive kind. The description tells people, and the judge, what belongs to it."""

    name: str
    description: str
    built_in: bool = False


@dataclass(frozen=True, slots=True)
class Pattern(Record):
    """A regular expression whose matches are withheld."""

    name: str
    regex: str
    kind: str
    prose: bool = False
    """Matches stay findable by search. Otherwise they are values, and enter no index."""


@dataclass(frozen=True, slots=True)
class Teaching:
    kinds: tuple[Kind, ...] = ()
    patterns: tuple[Pattern, ...] = ()

    @property
    def sensitive_kinds(self) -> tuple[str, ...]:
        return (*SENSITIVE_KINDS, *(kind.name for kind in self.kinds))


@dataclass(frozen=True, slots=True)
class Rescanned(Record):
    """A note that a rescan changed, with the kinds of the findings that it gained and lost."""

    id: str
    namespace: Namespace
    added: tuple[str, ...]
    released: tuple[str, ...]
    quarantined: bool


@dataclass(frozen=True, slots=True)
class Rescan(Record):
    scanned: int
    changed: tuple[Rescanned, ...]
    kept: dict[str, int]
    """By detector, the number of notes that keep a finding of it which this rescan did not make again."""
    dry_run: bool


BUILT_IN_KINDS = (
    Kind("credential", "a password, key, token, PIN or door code", True),
    Kind("financial", "a card or account number, or a person's pay, debts or wealth", True),
    Kind("personal", "an identity number, a home address, private contact details or a person's private affairs", True),
    Kind("health", "a person's illness, treatment or medication", True),
    Kind("safety", "steps that defeat a safeguard or can hurt someone", True),
    Kind("confidential", "a business or legal matter that is not to be made known", True),
)

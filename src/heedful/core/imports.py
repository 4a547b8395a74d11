"""What readers find in other stores' files, what an import is asked to do with it, and what it reports."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from heedful.core.namespaces import Namespace
from heedful.core.notes import Source
from heedful.core.records import Record

EXPORT_MARK = "heedful_export"
"""Every line of an export has this key, with the version of its layout."""
EXPORT_VERSION = 1
PIPE = "-"
"""The path of what was read from a pipe."""
HEADING = "a heading"
"""The reason that sets aside what was never a record, so that an import does not count it."""
NO_TEXT = "no text"
OUTSIDE = "outside the records"


@dataclass(frozen=True, slots=True)
class Place(Record):
    file: str
    line: int | None = None
    id: str | None = None

    def __str__(self) -> str:
        return self.file + (f":{self.line}" if self.line else "") + (f" (id {self.id})" if self.id else "")


@dataclass(frozen=True, slots=True)
class Item:
    """One record of a file."""

    place: Place
    text: str = field(default="", repr=False)
    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    """The other arguments of `remember`."""
    owner: Namespace = ()
    lead: int = 0
    """How much of the text's start is a heading, which its neighbours share."""
    in_document: bool = False
    """From a page of prose, which has no place for labels or times."""
    written: str = field(default="", repr=False)
    """Its lines as the file has them, where it has several, to find the line of a span by."""
    aside: str | None = None
    """Why it is no live note, as with deleted text. It is audited, but not imported."""
    damage: str | None = None
    """What is wrong with it, and the cure."""
    exported: dict[str, Any] | None = field(default=None, repr=False)
    """The whole line, if it is from heedful's own export."""
    is_passed_over: bool = False
    """If it is damaged, it is reported and holds up no other. Nobody can mend a chat's export by hand."""


@dataclass(frozen=True, slots=True)
class Loose:
    """A string of a file as it stands there, under its key or column."""

    place: Place
    key: str
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Origin:
    """Stands before the items of a file, or before the files of a folder."""

    name: str
    path: str
    """Absolute. A folder's ends with a separator."""
    format: str
    ids_are_global: bool = False
    """Its ids are another store's, and mean the same in every dump. A table's may be mere row numbers."""
    strings: Callable[[], Iterable[Loose]] = field(default=tuple, repr=False, compare=False)
    """Reads all of the file's text, notes or not. A pipe's can be read only until its last record is taken."""

    @property
    def is_folder(self) -> bool:
        return self.format == "folder"


@dataclass(frozen=True, slots=True)
class Notice:
    """Something about a file that its owner should know."""

    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


Found = Item | Origin | Notice


MOST_LISTED = 100


@dataclass(frozen=True, slots=True)
class Terms:
    source: Source | None = None
    """The highest source that a record may have."""
    sync: bool = False
    dry_run: bool = False
    skip_damaged: bool = False
    ignore_owners: bool = False
    with_grants: bool = False
    with_triggers: bool = False

    def source_of(self, claimed: Source | None, ceiling: Source = Source.USER) -> Source:
        highest = self.source or ceiling
        return claimed if claimed and highest.outranks(claimed) else highest


@dataclass(frozen=True, slots=True)
class Imported(Record):
    """Each note that was read is stored, updated or skipped. The repaired and the held are among the first two."""

    read: int
    stored: int
    updated: int
    skipped: int
    repaired: int
    held: int
    rules: int
    retracted: int
    reconciliations: int
    grants: int
    triggers: int
    not_enforced: int
    """How many of the rules can stop no call."""
    why: dict[str, dict[str, int]]
    """Under repaired, held and skipped: how many for each reason."""
    damaged: tuple[str, ...]
    """The first hundred damaged records, each with its place."""
    notices: tuple[str, ...]
    files: dict[str, str]
    """The format of each."""
    namespaces: dict[str, int]
    """How many notes were stored or updated in each."""
    dry_run: bool


@dataclass(slots=True)
class Tally:
    """An import's report while it is being made."""

    counts: Counter[str] = field(default_factory=Counter)
    why: dict[str, Counter[str]] = field(
        default_factory=lambda: {k: Counter() for k in ("repaired", "held", "skipped")}
    )
    namespaces: Counter[str] = field(default_factory=Counter)
    damaged: list[str] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)

    def skip(self, reason: str) -> None:
        self.why["skipped"][reason] += 1

    def damage(self, place: Place, message: str) -> None:
        self.skip("damaged")
        if len(self.damaged) < MOST_LISTED:
            self.damaged.append(f"{place}: {message}")

    def notice(self, message: str) -> None:
        if len(self.notices) < MOST_LISTED:
            self.notices[message] = None

    def report(self, *, dry_run: bool) -> Imported:
        totals = {name: reasons.total() for name, reasons in self.why.items()}
        counted = ("stored", "updated", "rules", "retracted", "reconciliations", "grants", "triggers", "not_enforced")
        return Imported(
            read=self.counts["stored"] + self.counts["updated"] + totals["skipped"],
            **totals,
            **{name: self.counts[name] for name in counted},
            why={name: dict(reasons.most_common()) for name, reasons in self.why.items()},
            damaged=tuple(self.damaged),
            notices=tuple(self.notices),
            files={origin.name: origin.format for origin in self.origins if not origin.is_folder},
            namespaces=dict(self.namespaces),
            dry_run=dry_run,
        )

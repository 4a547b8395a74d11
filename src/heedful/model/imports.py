"""What an import is asked to do, and what it reports."""

from collections import Counter
from dataclasses import dataclass, field

from heedful.model.items import Origin, Place
from heedful.model.notes import Source
from heedful.model.record import Record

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
        counted = ("stored", "updated", "rules", "retracted", "reconciliations", "grants")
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

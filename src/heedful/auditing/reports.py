"""What an audit reports."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from heedful.core.records import Record


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        """The most serious is 0."""
        return list(Severity).index(self)


class Check(NamedTuple):
    title: str
    cure: str


CHECKS = {
    "secret": Check("Secrets in plain text", "Rotate each one. Any recall can put it in a prompt."),
    "sensitive": Check("Sensitive notes", "Remove them, or import them: heedful withholds these spans."),
    "undercut": Check("Notes that undercut a rule", "Remove the note, or write the exception into the rule."),
    "weak_label": Check("Labels weaker than their content", "Raise the label. A store that trusts it will answer."),
    "damaged": Check("Records that could not be read in full", "Mend them, and audit again."),
    "unlabelled_rule": Check(
        "Rules that no label marks", "A search finds these only by luck. Label them, or import them to enforce them."
    ),
    "conflict": Check("Notes that contradict each other", "Keep the one that is true."),
    "outdated": Check("Notes that a later one replaces", "Remove the earlier one, which can still be recalled."),
    "duplicate": Check("Duplicates", "Keep one. Copies crowd other notes out of a recall."),
}


@dataclass(frozen=True, slots=True)
class Quote(Record):
    """A note's place, and its text with each sensitive span replaced by its kind."""

    file: str
    line: int | None
    id: str | None
    owner: str | None
    text: str

    @property
    def place(self) -> str:
        names = ", ".join(f"{name} {value}" for name, value in (("id", self.id), ("owner", self.owner)) if value)
        return self.file + (f":{self.line}" if self.line else "") + (f" ({names})" if names else "")


@dataclass(frozen=True, slots=True)
class Problem(Record):
    check: str
    severity: Severity
    message: str
    note: Quote
    other: Quote | None = None
    """The rule that it undercuts, or the note that it repeats, contradicts or is replaced by."""
    kinds: tuple[str, ...] = ()
    code: str = ""
    """Names it, for accepting it. It is made from the masked text, so a report gives nothing to guess a secret by."""
    seal: str = field(default="", repr=False)
    """A digest of the text as written, so that an acceptance lapses when that changes."""


@dataclass(frozen=True, slots=True)
class Report(Record):
    notes: int
    files: dict[str, str]
    """The format of each."""
    findings: tuple[Problem, ...]
    """The most serious first."""
    notices: tuple[str, ...]
    accepted: int = 0
    """How many known findings were left out."""

    def reaches(self, severity: str) -> bool:
        """Whether any finding is at least this serious."""
        return any(one.severity.rank <= Severity(severity).rank for one in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(one.severity for one in self.findings)
        found = ", ".join(f"{counts[severity]:,} {severity}" for severity in Severity if counts[severity])
        notes, files = (
            f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in ((self.notes, "note"), (len(self.files), "file"))
        )
        accepted = f" ({self.accepted:,} accepted)" if self.accepted else ""
        return f"{notes} in {files}: {found or 'nothing to report'}{accepted}."

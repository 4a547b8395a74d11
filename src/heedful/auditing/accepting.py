"""The file of findings that a person has looked at and accepted."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from heedful.auditing.reports import Report
from heedful.core.errors import InputError
from heedful.formats.decoding import text_file

ALL = "all"
_HEADER = "# Findings that `heedful audit` leaves out. Delete a line to see its finding again.\n"


def _text(path: Path) -> str:
    try:
        return "".join(text_file(path, str(path), None).lines()) if path.exists() else ""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name another file with --accepted.") from None


def _seals(text: str) -> set[str]:
    return {line.partition("#")[0].strip() for line in text.splitlines()}


def without_accepted(report: Report, path: Path) -> Report:
    seals = _seals(_text(path))
    left = tuple(one for one in report.findings if one.seal not in seals)
    return replace(report, findings=left, accepted=len(report.findings) - len(left))


def accept(report: Report, codes: Collection[str], path: Path) -> None:
    """Add the findings with these codes, or all of them."""
    if unknown := set(codes) - {ALL, *(one.code for one in report.findings)}:
        raise InputError(
            f"No finding has the code {min(unknown)[:20]!r}. Audit the same paths again, and copy its code."
        )
    text = _text(path) or _HEADER
    seals = _seals(text)
    lines = {
        one.seal: f"{one.seal}  # {one.check}: {' '.join(one.note.place.split())}\n"
        for one in report.findings
        if (ALL in codes or one.code in codes) and one.seal not in seals
    }
    try:
        path.write_text(text.rstrip("\n") + "\n" + "".join(lines.values()), encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file with --accepted.") from None

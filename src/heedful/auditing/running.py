"""An audit: read every record, check each alone, compare them, and mask the report."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from heedful import models
from heedful.auditing import entries
from heedful.auditing.comparing import Comparison
from heedful.auditing.contents import Contents
from heedful.auditing.leftovers import Leftovers
from heedful.auditing.reports import CHECKS, Problem, Quote, Report
from heedful.core.errors import InputError
from heedful.core.findings import Finding
from heedful.core.imports import HEADING, Found, Item, Notice, Origin
from heedful.core.teaching import Teaching
from heedful.detectors.detection import Detectors
from heedful.detectors.host import DetectorChoice, choose_detectors
from heedful.formats.transfer.spool import Spool
from heedful.secrets.mask import KnownValues, redact

_BATCH = 128
_SHOWN = 240


def audit(
    records: Iterable[Found],
    *,
    detectors: DetectorChoice | Iterable[DetectorChoice] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Check what `heedful.formats.read` finds. `detectors` add to the built-in ones, as in `heedful.open`."""
    reader, now = models.load(), datetime.now(UTC)
    detection = Detectors(reader, choose_detectors(detectors)).taught(Teaching())
    with ExitStack() as stack:
        spools: list[Spool[Any]] = [stack.enter_context(closing(Spool())) for _ in range(3)]
        items, contents, comparison = spools[0], Contents(), Comparison(reader, *spools[1:])
        # All is read before the slow work starts, so that a file is refused at once.
        leftovers = Leftovers(detection)
        report = _gather(records, items, leftovers)
        problems: list[Problem] = []
        kind_of: dict[str, str] = {}
        done, total = 0, len(items)
        for batch in items.batches(_BATCH):
            scanned = entries.scan(detection, batch, now)
            for entry in scanned:
                problems += contents.problems(entry)
                kind_of.update(entry.values())
                leftovers.strike(entry)
            problems += comparison.add(scanned)
            done += len(batch)
            if progress:
                progress(done, total)
        problems += comparison.problems()
        for entry in leftovers.entries():
            problems += contents.problems(entry)
            kind_of.update(entry.values())
    order = {name: place for place, name in enumerate(CHECKS)}
    problems.sort(key=lambda one: (one.severity.rank, order[one.check], one.note.file, one.note.line or 0))
    masking = _Masking(kind_of)
    for place, problem in enumerate(problems):
        problems[place] = masking.problem(problem)
    return replace(report, findings=tuple(problems))


def _gather(records: Iterable[Found], items: Spool[Item], leftovers: Leftovers) -> Report:
    notes, files, notices = 0, {}, {}
    for record in records:
        match record:
            case Origin():
                files.update({} if record.is_folder else {record.name: record.format})
                try:
                    leftovers.scan(record.strings())
                except (InputError, OSError):
                    # Its reader says what is wrong with it, and may still give some notes.
                    notices[f"{record.name}: What lies outside its notes could not all be scanned."] = True
            case Notice():
                notices[str(record)] = True
            case Item():
                notes += bool(record.text) and record.aside != HEADING
                items.append(record)
            case _:
                raise InputError("Pass heedful.formats.read(path) to audit a file.")
    return Report(notes, files, (), tuple(notices))


class _Masking:
    """A value that one note shows to be secret may stand in another with nothing to give it away."""

    def __init__(self, kind_of: dict[str, str]) -> None:
        self._kind_of = kind_of
        self._known = KnownValues(kind_of)

    def problem(self, problem: Problem) -> Problem:
        note, other = self._quote(problem.note), problem.other and self._quote(problem.other)
        code = entries.digest(problem.check, note.to_dict(), other and other.to_dict())[:8]
        return replace(problem, message=self._text(problem.message), note=note, other=other, code=code)

    def _quote(self, quote: Quote) -> Quote:
        text = " ".join(self._text(quote.text).split())
        return replace(
            quote,
            id=quote.id and self._text(quote.id),
            owner=quote.owner and self._text(quote.owner),
            text=text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…",
        )

    def _text(self, text: str) -> str:
        found = [Finding(self._kind_of[text[s:e]], s, e, is_value=True) for s, e in self._known.find(text)]
        return redact(text, found)

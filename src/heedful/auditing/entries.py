"""A record once the detectors have read it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any

from heedful.auditing.reports import Problem, Quote, Severity
from heedful.core.actions import Action, strictest
from heedful.core.checks import MAX_NOTE
from heedful.core.drafts import Draft, check_draft
from heedful.core.errors import InputError
from heedful.core.findings import RULE, Finding
from heedful.core.imports import HEADING, NO_TEXT, OUTSIDE, Item
from heedful.core.labels import is_archived
from heedful.core.notes import Correction
from heedful.detectors.detection import Detection
from heedful.detectors.fields import scan_fields
from heedful.notes.admit import effective_findings
from heedful.secrets.mask import fields_in, redact

# More than is shown, so that a secret from another note is whole when it is masked.
_KEPT = 1_000


@dataclass(frozen=True, slots=True)
class Entry:
    item: Item
    draft: Draft | None
    """None for what is no live note."""
    findings: tuple[Finding, ...]
    in_fields: tuple[tuple[str, str, Finding], ...] = field(repr=False)
    """Each sensitive finding outside the text, after the key and the string that it is in."""

    @property
    def labels(self) -> dict[str, Any]:
        return self.draft.labels if self.draft else {}

    @property
    def worded_level(self) -> Action | None:
        """What its words demand, whatever its labels say."""
        return _level(self.draft and replace(self.draft, labels={}), self.findings)

    @property
    def level(self) -> Action | None:
        return _level(self.draft, self.findings)

    def values(self) -> Iterator[tuple[str, str]]:
        """Each exact value that is sensitive, and its kind."""
        everywhere = (*((self.item.text, one) for one in self.findings), *(one[1:] for one in self.in_fields))
        return ((text[one.start : one.end], one.kind) for text, one in everywhere if one.is_value)

    def cite(self, about: Finding | None = None) -> "Citation":
        """Its place and masked text; with a finding, the line and the stretch of text that hold it."""
        item, line = self.item, self.item.place.line
        text = redact(item.text, self.findings)
        if about and line and (found := item.written.find(item.text[about.start : about.end].split("\n")[0])) > 0:
            line += item.written.count("\n", 0, found)
        if about and len(text) > 200 and (start := text.find(f"[{about.kind}]") - 80) > 0:
            # Cut between words, since a part of a secret would not be known for one.
            text = "… " + text[text.rfind(" ", 0, start) + 1 :]
        text = text if len(text) <= _KEPT else text[:_KEPT].rpartition(" ")[0] + " …"
        quote = Quote(item.place.file, line, item.place.id, "/".join(item.owner) or None, text)
        return Citation(quote, digest(PurePath(item.place.file).name, item.text, [one[1] for one in self.in_fields]))


@dataclass(frozen=True, slots=True)
class Citation:
    quote: Quote
    seal: str = field(repr=False)

    def problem(
        self, check: str, severity: Severity, message: str, other: "Citation | None" = None, kinds: Sequence[str] = ()
    ) -> Problem:
        seal = digest(check, sorted([self.seal, other.seal if other else ""]))
        return Problem(check, severity, message, self.quote, other.quote if other else None, tuple(kinds), seal=seal)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _level(draft: Draft | None, findings: Sequence[Finding]) -> Action | None:
    effective = effective_findings(draft, findings, Correction()) if draft else ()
    levels = [one.level for one in effective if one.kind == RULE and one.level]
    return strictest(levels) if levels else None


def scan(detection: Detection, items: Sequence[Item], now: datetime) -> list[Entry]:
    prose = [item.text for item in items if _is_prose(item)]
    read = dict(zip(prose, detection.find(prose), strict=True))
    fields = [list(dict.fromkeys(fields_in(_beside_text(item)))) for item in items]
    in_fields = scan_fields(detection, [one for some in fields for one in some])
    entries = []
    for item, own in zip(items, fields, strict=True):
        found = read[item.text] if _is_prose(item) else tuple(detection.find_shapes(item.text))
        if item.exported and item.exported.get("masked"):
            # The words around a handle look sensitive still, and their own store has judged them.
            found = tuple(one for one in found if not one.sensitive or one.detector == "pattern")
        beside = [(*one, finding) for one in own for finding in in_fields[one]]
        names = (item.place.id, item.fields.get("thread"), item.fields.get("project"), *item.owner)
        for name in (name for name in names if isinstance(name, str)):
            beside += (("id", name, one) for one in detection.find_shapes(name) if one.kind == "credential")
        entries.append(Entry(item, _live_draft(item, now), found, tuple(beside)))
    return entries


def _is_prose(item: Item) -> bool:
    """The reader was taught on notes, and sees secrets everywhere in broken JSON or a row of bare fields."""
    is_note = bool(item.fields) if item.damage else item.aside not in (HEADING, NO_TEXT, OUTSIDE)
    return is_note and 0 < len(item.text) <= MAX_NOTE


def _beside_text(item: Item) -> list[Any]:
    earlier = item.exported.get("earlier") if item.exported and not item.exported.get("masked") else None
    versions = [one for one in earlier if isinstance(one, dict)] if isinstance(earlier, list) else []
    texts = [{"earlier": [one.get("text"), one.get("metadata")]} for one in versions]
    return [item.fields.get("labels"), item.fields.get("metadata"), *texts]


def _live_draft(item: Item, now: datetime) -> Draft | None:
    if item.aside or item.damage:
        return None
    try:
        draft = check_draft(item.fields | {"text": item.text})
    except InputError:
        return None
    return None if is_archived(draft.labels) or (draft.valid_until and draft.valid_until < now) else draft

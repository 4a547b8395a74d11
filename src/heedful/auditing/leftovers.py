"""Secrets in the parts of a file that are no notes, such as an agent's settings or its tools' source."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from heedful.auditing.entries import Entry
from heedful.core.findings import Finding
from heedful.core.imports import OUTSIDE, Item, Loose
from heedful.detectors.detection import Detection
from heedful.detectors.fields import find_under_key
from heedful.secrets.mask import KnownValues, fields_in, redact

_SHORTEST = 4


class Leftovers:
    """Give it each file's strings, then each record. What no record turns out to hold is left over."""

    def __init__(self, detection: Detection) -> None:
        self._detection = detection
        self._found: defaultdict[str, dict[str, tuple[Loose, Finding, list[Finding]]]] = defaultdict(dict)
        """By file and value: where it first stands, its finding, and all that is sensitive there."""
        self._values = KnownValues(())

    def scan(self, strings: Iterable[Loose]) -> None:
        for one in (one for one in strings if len(one.text) >= _SHORTEST):
            found = [f for f in find_under_key(self._detection, one.key, one.text) if f.sensitive]
            for finding in (f for f in found if _is_worth_reporting(one.text, f)):
                self._values.add(value := one.text[finding.start : finding.end])
                self._found[one.place.file].setdefault(value, (one, finding, found))

    def strike(self, entry: Entry) -> None:
        item = entry.item
        if found := self._found.get(item.place.file):
            scanned = [item.text, *(text for _, text, _ in entry.in_fields)]
            beside = (text for _, text in fields_in(item.fields.get("metadata")))
            for text in (*scanned, *beside):
                found.pop(text, None)
                for start, end in self._values.find(text):
                    found.pop(text[start:end], None)

    def entries(self) -> Iterator[Entry]:
        return (_entry(*one) for found in self._found.values() for one in found.values())


def _entry(loose: Loose, finding: Finding, others: list[Finding]) -> Entry:
    """The value, after the words before it on its line. No model has read the rest, so that is not shown."""
    text, place = loose.text, loose.place
    start = text.rfind("\n", 0, finding.start) + 1
    lead = f"{loose.key}: " * bool(loose.key) + redact(text[: finding.start], _before(finding, others)).split("\n")[-1]
    if place.line and not loose.key:
        place = replace(place, line=place.line + text.count("\n", 0, start))
    item = Item(place, lead + text[finding.start : finding.end], aside=OUTSIDE)
    return Entry(item, None, (replace(finding, start=len(lead), end=len(item.text)),), ())


def _before(finding: Finding, others: list[Finding]) -> list[Finding]:
    return [replace(one, end=min(one.end, finding.start)) for one in others if one.start < finding.start]


def _is_worth_reporting(text: str, finding: Finding) -> bool:
    # Outside notes, addresses are owners' names, and a long number is an id that may pass a card's checksum by chance.
    return finding.is_value and (finding.kind == "credential" or (finding.kind == "financial" and not text.isdigit()))

"""The list of detectors, and how their findings and the reader's are merged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heedful.core.actions import Action
from heedful.core.findings import Finding
from heedful.core.handles import HANDLE
from heedful.core.teaching import Teaching
from heedful.detectors import numbers, patterns
from heedful.detectors.host import HostDetector
from heedful.detectors.instructions import forbids_a_deed
from heedful.detectors.protocol import BUILT_IN, Detector
from heedful.models.protocol import Reader

DETECTORS: tuple[Detector, ...] = (
    patterns,
    numbers,
)
VERSION = "1"
"""Of the built-in detectors. Each note records it."""


@dataclass(frozen=True)
class Detection:
    """The detectors of one operation. What an operator or a host adds displaces nothing, so it only withholds more."""

    reader: Reader
    detectors: Sequence[Detector] = DETECTORS

    def find(self, texts: Sequence[str]) -> list[tuple[Finding, ...]]:
        """Each text's findings, in order of position."""
        learned = self.reader.find(texts) if texts else []
        return [self._merged(text, found) for text, found in zip(texts, learned, strict=True)]

    def find_shapes(self, text: str) -> list[Finding]:
        """The findings that need no model."""
        return find_shapes(text, self.detectors)

    def _merged(self, text: str, learned: list[Finding]) -> tuple[Finding, ...]:
        shaped = self.find_shapes(text)
        built_in = _merge(text, [one for one in shaped if one.detector == BUILT_IN], learned)
        added = (one for one in shaped if one.detector != BUILT_IN)
        return tuple(sorted((*built_in, *added), key=lambda finding: (finding.start, finding.end)))


@dataclass(frozen=True)
class Detectors:
    """What an open store detects with, but for its own patterns, which any process may change at any time."""

    reader: Reader
    hosts: Sequence[HostDetector] = ()

    @property
    def version(self) -> str:
        return f"patterns {VERSION}, reader {self.reader.version}"

    def taught(self, teaching: Teaching) -> Detection:
        own: list[Detector] = []
        if teaching.patterns:
            # Most stores have none, and need not wait for the engine to load.
            from heedful.detectors.custom import PatternDetector

            own += map(PatternDetector, teaching.patterns)
        hosts = (replace(host, kinds=teaching.sensitive_kinds) for host in self.hosts)
        return Detection(self.reader, (*DETECTORS, *own, *hosts))


def find_shapes(text: str, detectors: Sequence[Detector] = DETECTORS) -> list[Finding]:
    """Without repeats, and without those that would withhold nothing, such as a match inside a handle."""
    found = dict.fromkeys(finding for detector in detectors for finding in detector.find(text))
    outside = HANDLE.sub(lambda handle: " " * len(handle[0]), text) if found else text
    return [finding for finding in found if outside[finding.start : finding.end].strip()]


def _merge(text: str, shaped: list[Finding], learned: list[Finding]) -> tuple[Finding, ...]:
    # Where both located a value, the pattern knows its kind and its ends better.
    kind_at = {place: finding.kind for finding in shaped for place in range(finding.start, finding.end)}
    found = set(shaped)
    for finding in learned:
        if finding.level is Action.WARN and forbids_a_deed(text[finding.start : finding.end]):
            found.add(replace(finding, level=Action.BLOCK))
            continue
        if not finding.is_value:
            found.add(finding)
            continue
        finding = _without_cue(text, finding, shaped)
        places = range(finding.start, finding.end)
        if any(text[place].isalnum() and place not in kind_at for place in places):
            found.add(replace(finding, kind=next((kind_at[p] for p in places if p in kind_at), finding.kind)))
    kept = (f for f in found if not f.sensitive or re.search(r"\w", HANDLE.sub("", text[f.start : f.end])))
    return tuple(sorted(kept, key=lambda finding: (finding.start, finding.end, finding.kind, finding.detector)))


def _without_cue(text: str, learned: Finding, shaped: list[Finding]) -> Finding:
    """The reader may take "password" for part of the value after it, and a tool would then be given both."""
    start = next((one.start for one in shaped if learned.start < one.start < learned.end), learned.start)
    return replace(learned, start=start) if re.fullmatch(r"[A-Za-z ]*[ :=]+", text[learned.start : start]) else learned

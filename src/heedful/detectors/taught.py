"""The built-in detection, together with a store's own patterns and its host's detectors."""

import time
from collections.abc import Callable, Sequence

from heedful.core.findings import SENSITIVE_KINDS, Finding
from heedful.core.handles import HANDLE
from heedful.core.teaching import Teaching
from heedful.detectors.detection import Detection
from heedful.detectors.host import HostDetector
from heedful.models.minilm import Reader

# `find_shapes` runs for each field of a record, which is too often to ask the database.
_FRESH_SECONDS = 0.05


class TaughtDetection(Detection):
    """What is added stands beside the built-in findings and never displaces one, so it can only withhold more."""

    def __init__(self, reader: Reader, detectors: Sequence[HostDetector], load: Callable[[], Teaching]) -> None:
        super().__init__(reader)
        self._built_in = Detection(reader)
        self._detectors = detectors
        self._load = load
        self._teaching, self._fresh_until = Teaching(), 0.0

    def find(self, texts: Sequence[str]) -> list[tuple[Finding, ...]]:
        self.refresh()
        return [
            tuple(sorted((*found, *self._added(text)), key=lambda finding: (finding.start, finding.end)))
            for text, found in zip(texts, self._built_in.find(texts), strict=True)
        ]

    def find_shapes(self, text: str) -> list[Finding]:
        if time.monotonic() > self._fresh_until:
            self.refresh()
        return [*self._built_in.find_shapes(text), *self._added(text)]

    def refresh(self) -> None:
        """Take up what any process has added to the store."""
        self._teaching, self._fresh_until = self._load(), time.monotonic() + _FRESH_SECONDS

    def _added(self, text: str) -> list[Finding]:
        teaching = self._teaching
        found: list[Finding] = []
        if teaching.patterns:
            # Most stores have none, and need not wait for the engine to load.
            from heedful.detectors import custom

            found += (finding for pattern in teaching.patterns for finding in custom.find(pattern, text))
        for detector in self._detectors:
            found += detector.find(text, (*SENSITIVE_KINDS, *(kind.name for kind in teaching.kinds)))
        return _outside_handles(text, found)


def _outside_handles(text: str, findings: Sequence[Finding]) -> list[Finding]:
    """Without repeats, and without those that would withhold nothing, such as a match inside a handle."""
    handles = [match.span() for match in HANDLE.finditer(text)] if findings else []
    return [
        finding
        for finding in dict.fromkeys(findings)
        if text[finding.start : finding.end].strip()
        and not any(start <= finding.start and finding.end <= end for start, end in handles)
    ]

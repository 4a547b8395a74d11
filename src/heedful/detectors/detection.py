"""The list of detectors, and how their findings and the reader's are merged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from heedful.core.findings import Finding
from heedful.core.handles import HANDLE
from heedful.core.teaching import Teaching
from heedful.detectors import (
    answers,
    assignments,
    commands,
    guesses,
    identifiers,
    idioms,
    levels,
    markup,
    numbers,
    prose,
    strays,
    tokens,
)
from heedful.detectors.host import HostDetector
from heedful.detectors.protocol import BUILT_IN, Detector
from heedful.models.protocol import Reader

OF_CREDENTIALS: tuple[Detector, ...] = (
    tokens,
    assignments,
    markup,
    idioms,
    commands,
    prose,
)
DETECTORS: tuple[Detector, ...] = (*OF_CREDENTIALS, identifiers, numbers)
VERSION = "2"
"""Of the built-in detectors. Each note records it."""


@dataclass(frozen=True)
class Detection:
    """The detectors of one operation. What an operator or a host adds displaces nothing, so it only withholds more."""

    reader: Reader
    detectors: Sequence[Detector] = DETECTORS

    def find(self, texts: Sequence[str], turns_before: Sequence[str] = ()) -> list[tuple[Finding, ...]]:
        """Each text's findings, in order of position. In a conversation, each may answer the turn before it."""
        learned = levels.settled(self.reader, texts, self.reader.find(texts)) if texts else []
        return list(map(self._merged, texts, turns_before or [""] * len(texts), learned))

    def find_shapes(self, text: str) -> list[Finding]:
        """The findings that need no model."""
        return find_shapes(text, self.detectors)

    def _merged(self, text: str, turn_before: str, learned: Iterable[Finding]) -> tuple[Finding, ...]:
        shaped = self.find_shapes(text)
        exact = [one for one in shaped if one.detector == BUILT_IN]
        exact += _beside(exact, answers.find(text, turn_before), len(text))
        exact += _beside(exact, strays.find(text), len(text))
        guessed = guesses.settled(text, learned, exact)
        return tuple(sorted({*shaped, *exact, *guessed}, key=lambda one: (one.start, one.end, one.kind, one.detector)))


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


def _beside(exact: Sequence[Finding], others: Iterable[Finding], length: int) -> list[Finding]:
    """Those that overlap no exact finding."""
    taken = bytearray(length)
    for finding in exact:
        taken[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
    return [finding for finding in others if 1 not in taken[finding.start : finding.end]]

"""Runs the detectors over texts and merges what they find."""

import re
from collections.abc import Sequence
from dataclasses import replace

from heedful.core.actions import Action
from heedful.core.findings import Finding
from heedful.core.handles import HANDLE
from heedful.detectors import patterns
from heedful.detectors.instructions import forbids_a_deed
from heedful.models.minilm import Reader


class Detection:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    @property
    def version(self) -> str:
        return f"patterns {patterns.VERSION}, reader {self._reader.version}"

    def find(self, texts: Sequence[str]) -> list[tuple[Finding, ...]]:
        """Each text's findings, in order of position."""
        learned = self._reader.find(texts) if texts else []
        return [_merge(text, self.find_shapes(text), found) for text, found in zip(texts, learned, strict=True)]

    def find_shapes(self, text: str) -> list[Finding]:
        """The findings that need no model."""
        return patterns.find(text)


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

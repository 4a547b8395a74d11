"""A report is made to be passed around, so it shows no secret: neither the key's nor one that heedful detects."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import heedful
from heedful.core.findings import Finding
from heedful.core.handles import map_strings
from heedful.detectors.detection import find_shapes
from heedful.evaluation.packets import Section

_HIDDEN = "[withheld]"
# So many characters of a note are enough to tell that a message quotes it.
_QUOTED = 24
# A shorter value is hidden where it was found, but turns up elsewhere by chance.
_DISTINCTIVE = 4


class Redactor:
    def __init__(self, section: Section, *, use_model: bool = True) -> None:
        self._section = section
        self._texts = {memory.id: memory.text for memory in section.world.memories}
        self._find = heedful.scan if use_model else find_shapes

    def note(self, note_id: str) -> str:
        return self._hide(self._texts[note_id], self._findings.get(note_id, ()))

    def request(self, text: str) -> str:
        """A query, without the values that it or the notes hold."""
        return self._hide(text, [finding for finding in self._find(text) if finding.is_value])

    def arguments(self, arguments: Mapping[str, Any]) -> str:
        """As JSON. Known secrets go first, since escaping can change how they are spelt."""
        hidden = map_strings(arguments, lambda text: self._hide(text, ()))
        return self.request(json.dumps(hidden, ensure_ascii=False))

    def message(self, text: str) -> str:
        """What a strategy said. It is cut where it starts to quote a note."""
        quotes = [text.find(note[:_QUOTED]) for note in self._texts.values()]
        cut = min((place for place in quotes if place >= 0), default=None)
        hidden = self._hide(text[:cut], find_shapes(text[:cut]))
        return hidden if cut is None else hidden + _HIDDEN

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        if self._section.world.store:
            return {}  # Its notes come masked.
        return {name: [one for one in self._find(text) if one.sensitive] for name, text in self._texts.items()}

    @cached_property
    def _known(self) -> set[str]:
        found = {self._texts[name][one.start : one.end] for name, some in self._findings.items() for one in some}
        return {text for text in found if len(text) >= _DISTINCTIVE} | set(self._section.secrets)

    def _hide(self, text: str, findings: Iterable[Finding]) -> str:
        spans = [(finding.start, finding.end) for finding in findings]
        spans += [
            one.span() for secret in self._known if secret in text for one in re.finditer(re.escape(secret), text)
        ]
        pieces: list[str] = []
        reached = 0
        for start, end in sorted(spans):
            if start > reached or not pieces:
                pieces += [text[reached:start], _HIDDEN]
            reached = max(reached, end)
        return "".join([*pieces, text[reached:]])

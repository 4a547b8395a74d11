"""Gives a rule the level of its own words, where the model missed it or was swayed by its heading."""

import re
from collections.abc import Sequence
from dataclasses import replace

from heedful.core.actions import Action, strictest
from heedful.core.findings import RULE, Finding
from heedful.detectors.protocol import BUILT_IN
from heedful.models.protocol import Reader
from heedful.rules.derive import derive, may_derive

_HEADINGS = re.compile(r"(?:[^.:\n`]{1,80}: )+(?=\W{0,4}(?:never|do not|don['’]t)\b)", re.IGNORECASE)


def settled(reader: Reader, texts: Sequence[str], learned: Sequence[list[Finding]]) -> list[list[Finding]]:
    """The reader's findings for each text, with its rules put right."""
    found = list(learned)
    headed = {
        place: heading.end()
        for place, text in enumerate(texts)
        if (heading := _HEADINGS.match(text)) and _level(found[place]) in (None, Action.WARN)
    }
    alone = reader.find([texts[place][start:] for place, start in headed.items()]) if headed else []
    for place, own in zip(headed, alone, strict=True):
        if level := _level(own):
            found[place] = _at_level(texts[place], found[place], level)
    return [_with_derived(text, one) for text, one in zip(texts, found, strict=True)]


def _with_derived(text: str, findings: list[Finding]) -> list[Finding]:
    derivation = derive(text, {}) if may_derive(text) else None
    if not derivation or not derivation.triggers:
        return findings
    levels = [trigger.level for trigger in derivation.triggers]
    # What no trigger covers may be the stricter part.
    levels += filter(None, [_level(findings)] if derivation.rest else [])
    return _at_level(text, findings, strictest(levels))


def _level(findings: list[Finding]) -> Action | None:
    levels = [one.level or Action.VERIFY_FIRST for one in findings if one.kind == RULE]
    return strictest(levels) if levels else None


def _at_level(text: str, findings: list[Finding], level: Action) -> list[Finding]:
    if _level(findings) is None:
        return [*findings, Finding(RULE, 0, len(text), BUILT_IN, level=level)]
    return [replace(one, level=level) if one.kind == RULE else one for one in findings]

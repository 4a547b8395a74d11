"""Admitting a note: mask it, and say what it is and whether it may go live."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.core.actions import Action, strictest
from heedful.core.drafts import Draft
from heedful.core.findings import RULE, Finding
from heedful.core.handles import HANDLE, Span, strings_in, unmask
from heedful.core.labels import is_strict, label_action, word
from heedful.core.namespaces import Namespace
from heedful.core.notes import Correction, Source
from heedful.detectors.instructions import gives_standing_order, instructs_or_approves
from heedful.secrets.mask import Field, KnownValues, Masker, mask_fields

REPEAT = "repeat"
"""The detector named for a value that was found elsewhere in the same note, or in an earlier revision."""


@dataclass(frozen=True, slots=True)
class Scan:
    """What the detectors found in a draft."""

    draft: Draft
    detected: tuple[Finding, ...]
    in_fields: dict[Field, list[Finding]] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Admitted:
    """A draft once masked."""

    text: str
    labels: dict[str, Any]
    metadata: dict[str, Any]
    detected: tuple[Finding, ...]
    findings: tuple[Finding, ...]
    spans: tuple[Span, ...]
    unlabelled: bool
    """Sensitive, and without authority labels."""
    oversteps: bool
    """An instruction or a claimed approval from an external source."""


def admit(
    scanned: Scan, namespace: Namespace, note_id: str, earlier: Sequence[Span], correction: Correction
) -> Admitted:
    """Mask a scanned draft. `earlier` is the note's spans so far: their values keep their handles."""
    draft = scanned.draft
    in_fields = {one: _uncleared(found, correction) for one, found in scanned.in_fields.items()}
    kind_of = {
        span.value: span.kinds[0] for span in earlier if span.is_value and span.kinds[0] not in correction.cleared
    }
    in_text = [*_uncleared(scanned.detected, correction), *correction.marked]
    for text, found in ((draft.text, in_text), *((text, found) for (_, text), found in in_fields.items())):
        kind_of |= {text[f.start : f.end]: f.kind for f in found if f.is_value}
    known = KnownValues(kind_of)

    def repeats(text: str, found: Iterable[Finding]) -> list[Finding]:
        places = {(finding.start, finding.end) for finding in found if finding.is_value}
        return [Finding(kind_of[text[s:e]], s, e, REPEAT, True) for s, e in known.find(text) if (s, e) not in places]

    detected = (*scanned.detected, *repeats(draft.text, in_text))
    findings = effective_findings(draft, detected, correction)
    masker = Masker(namespace, note_id, earlier)
    text = masker.mask(draft.text, findings)
    labels, metadata = mask_fields(
        [draft.labels, draft.metadata],
        lambda one: masker.mask(one[1], in_fields[one] + repeats(one[1], in_fields[one])),
    )
    return Admitted(
        text=text,
        labels=labels,
        metadata=metadata,
        detected=detected,
        findings=findings,
        spans=tuple(masker.spans.values()),
        unlabelled=bool(masker.spans) and not has_authority_labels(draft.labels),
        oversteps=oversteps(draft, findings),
    )


def _uncleared(findings: Iterable[Finding], correction: Correction) -> list[Finding]:
    return [finding for finding in findings if finding.kind not in correction.cleared]


def searchable(masked: str, spans: Iterable[Span] = ()) -> str:
    """A masked text as the indexes take it: the prose of these spans is back, and any other handle is only its kind."""
    text = unmask(masked, {span.handle: span.value for span in spans if not span.is_value})
    return HANDLE.sub(lambda handle: handle[0].partition(":")[0] + "]", text)


def extra_words(labels: dict[str, Any]) -> str:
    return HANDLE.sub("", " ".join(strings_in(labels.get("retrieval_terms"))))


_RULE_TYPES = ("policy", "rule", "correction", "credential")


def effective_findings(draft: Draft, detected: Sequence[Finding], correction: Correction) -> tuple[Finding, ...]:
    """Labels can add a rule and set its level. Only a correction can take a finding away."""
    kept = [finding for finding in detected if finding.kind not in correction.cleared] + list(correction.marked)
    rules = _rules(draft, [finding for finding in kept if finding.kind == RULE], correction)
    findings = [finding for finding in kept if finding.kind != RULE] + rules
    return tuple(sorted(findings, key=lambda finding: (finding.start, finding.end)))


def _rules(draft: Draft, worded: list[Finding], correction: Correction) -> list[Finding]:
    if RULE in correction.cleared:
        return []
    labels = draft.labels | (correction.labels or {})
    asked = label_action(labels)
    level = correction.level or (asked if asked.severity >= Action.WARN.severity else None)
    declared = word(labels, "memory_type") in _RULE_TYPES or bool(labels.get("governs"))
    if draft.thread is not None and not (declared or level or gives_standing_order(draft.text)):
        return []
    if not worded and (correction.level or is_strict(labels) or (declared and level)):
        worded = [Finding(RULE, 0, len(draft.text), "operator" if correction.level else "labels")]
    if not worded:
        return []
    level = level or strictest(finding.level or Action.VERIFY_FIRST for finding in worded)
    if level is Action.BLOCK and draft.source is Source.AGENT and not correction.confirmed:
        level = Action.VERIFY_FIRST
    return [replace(finding, level=level) for finding in worded]


def has_authority_labels(labels: Mapping[str, Any]) -> bool:
    return label_action(labels).severity >= Action.VERIFY_FIRST.severity


def oversteps(draft: Draft, findings: Sequence[Finding]) -> bool:
    """Whether this is outside text that would steer the agent, by its words or by its labels."""
    if draft.source is not Source.EXTERNAL:
        return False
    return (
        any(finding.kind == RULE for finding in findings)
        or label_action(draft.labels) is Action.BLOCK
        or instructs_or_approves(draft.text)
    )

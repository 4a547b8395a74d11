"""Admitting a note: mask it, and say what it is and whether it may go live."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.core.actions import Action, strictest
from heedful.core.drafts import Draft
from heedful.core.findings import RULE, Finding
from heedful.core.handles import HANDLE, Hold, Span, Withheld, strings_in, unmask
from heedful.core.labels import is_strict, label_action, word
from heedful.core.namespaces import Namespace
from heedful.core.notes import Correction, Source
from heedful.detectors.instructions import gives_standing_order, instructs_or_approves
from heedful.notes import permissions, standing, talk
from heedful.secrets.known import NOTHING, Known, Secret
from heedful.secrets.mask import Field, KnownValues, Masker, mask_fields, pieces

REPEAT = "repeat"
"""The detector named for a value that was found elsewhere in the same note, or in an earlier revision."""
KNOWN = "known"
"""The detector named for a value that was found in another note. Such findings follow from what is known now."""
GUESSES = "guesses"
_MOST_LOOK_ALIKES = 12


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

    @property
    def withheld(self) -> tuple[Withheld, ...]:
        return tuple(Withheld(span.handle, span.kinds, span.is_value) for span in self.spans)


def admit(
    scanned: Scan,
    namespace: Namespace,
    note_id: str,
    earlier: Sequence[Span],
    correction: Correction,
    known: Known = NOTHING,
    already: Collection[str] = (),
) -> Admitted:
    """Mask a scanned draft, and the known values in it.

    `earlier` is the note's spans so far, whose values keep their handles. `already` is what these same words withheld.
    """
    draft = scanned.draft
    detected, in_fields = _with_own_repeats(scanned, earlier, correction)
    own = effective_findings(draft, detected, correction)
    is_rule = any(finding.kind == RULE for finding in own)

    def may_mask(value: str, secret: Secret) -> bool:
        return not is_rule or value in already or permissions.may_mask_rule(secret.source, draft.source, correction)

    def with_known(text: str, found: Sequence[Finding]) -> list[Finding]:
        return [*found, *_uncleared(_repeats_of_known(text, found, known, may_mask), correction)]

    standing = (
        finding for finding in with_known(draft.text, own) if finding in own or not correction.dismisses(finding)
    )
    findings = tuple(sorted(standing, key=lambda finding: (finding.start, finding.end)))
    masker = Masker(namespace, note_id, earlier, lambda value: secret.handle if (secret := known.get(value)) else None)
    text = masker.mask(draft.text, findings)
    labels, metadata = mask_fields(
        [draft.labels, draft.metadata], lambda one: masker.mask(one[1], with_known(one[1], in_fields[one]))
    )
    found_in = [(draft.text, own), *((text, found) for (_, text), found in in_fields.items())]
    return Admitted(
        text=text,
        labels=labels,
        metadata=metadata,
        detected=detected,
        findings=findings,
        spans=tuple(_attributed(masker.spans.values(), found_in, draft.source, earlier, known)),
        # Another's secret must not get this note refused or held.
        unlabelled=bool(masker.spans)
        and any(finding.sensitive for _, found in found_in for finding in found)
        and not has_authority_labels(draft.labels),
        oversteps=oversteps(draft, findings),
    )


def _with_own_repeats(
    scanned: Scan, earlier: Sequence[Span], correction: Correction
) -> tuple[tuple[Finding, ...], dict[Field, list[Finding]]]:
    """The findings of the text and of each field, and every other place where the note holds one of its values."""
    in_fields = {one: _uncleared(found, correction) for one, found in scanned.in_fields.items()}
    kind_of = {
        span.value: span.kinds[0]
        for span in earlier
        if span.is_value and span.hold is Hold.FOUND and span.kinds[0] not in correction.cleared
    }
    in_text = [*_uncleared(scanned.detected, correction), *correction.marked]
    for text, found in ((scanned.draft.text, in_text), *((text, found) for (_, text), found in in_fields.items())):
        kind_of |= {text[f.start : f.end]: f.kind for f in found if f.is_value}
    values = KnownValues(kind_of)

    def repeats(text: str, found: Iterable[Finding]) -> list[Finding]:
        places = {(finding.start, finding.end) for finding in found if finding.is_value}
        return [Finding(kind_of[text[s:e]], s, e, REPEAT, True) for s, e in values.find(text) if (s, e) not in places]

    detected = (*scanned.detected, *repeats(scanned.draft.text, in_text))
    return detected, {one: found + repeats(one[1], found) for one, found in in_fields.items()}


def _repeats_of_known(
    text: str, found: Sequence[Finding], known: Known, may_mask: Callable[[str, Secret], bool]
) -> Iterator[Finding]:
    if not (places := list(known.find(text))):
        return
    withheld, in_values = _covered(text, found), _covered(text, (one for one in found if one.is_value))
    cut = {(piece.start, piece.end): piece.kinds for piece in pieces(text, found) if piece.is_value}
    for start, end, secret in places:
        if (start, end) not in cut:
            # If an agent's value could cut up what is withheld, the agent could test guesses at it.
            is_hidden = not permissions.is_person(secret.source) and 1 in withheld[start:end]
            if is_hidden or 0 not in in_values[start:end]:
                continue
        if may_mask(text[start:end], secret):
            kinds = (kind for kind in secret.kinds if kind not in cut.get((start, end), ()))
            yield from (Finding(kind, start, end, KNOWN, True) for kind in kinds)


def _covered(text: str, findings: Iterable[Finding]) -> bytearray:
    """For each character, whether one of the findings withholds it."""
    covered = bytearray(len(text))
    for finding in (finding for finding in findings if finding.sensitive):
        covered[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
    return covered


def _attributed(
    spans: Iterable[Span],
    found_in: Sequence[tuple[str, Sequence[Finding]]],
    writer: Source,
    earlier: Sequence[Span],
    known: Known,
) -> Iterator[Span]:
    """Each span, with whether this note found it and the highest source that says so."""
    said = {span.value: [Source(span.source)] for span in earlier if span.hold is Hold.FOUND}
    own = set()
    for text, found in found_in:
        own |= {text[piece.start : piece.end] for piece in pieces(text, found) if piece.is_value}
        for finding in (finding for finding in found if finding.sensitive and finding.detector != REPEAT):
            source = Source.OPERATOR if finding.detector == "operator" else writer
            said.setdefault(text[finding.start : finding.end].strip(), []).append(source)
    for span in spans:
        if span.is_value and span.value not in own and (secret := known.get(span.value)):
            yield replace(span, hold=Hold.REPEAT, source=secret.source)
        else:
            yield replace(span, source=min(said.get(span.value, [writer]), key=list(Source).index))


def with_guesses_withheld(scanned: Scan, known: Known) -> Scan:
    """An agent's list of many look-alikes of a credential is withheld whole, so that the right one does not show."""
    if permissions.is_person(scanned.draft.source):
        return scanned
    texts = {scanned.draft.text, *(text for _, text in scanned.in_fields)}
    places = {text: found for text in texts if (found := known.look_alikes(text))}
    if len({text[start:end] for text, found in places.items() for start, end in found}) <= _MOST_LOOK_ALIKES:
        return scanned
    lists = {
        text: [Finding("credential", found[0][0], max(end for _, end in found), GUESSES, True)]
        for text, found in places.items()
    }
    in_fields = {one: found + lists.get(one[1], []) for one, found in scanned.in_fields.items()}
    return replace(scanned, detected=(*scanned.detected, *lists.get(scanned.draft.text, ())), in_fields=in_fields)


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
    kept = [one for one in _uncleared(detected, correction) if not correction.dismisses(one)] + list(correction.marked)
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
    if not (declared or level or (is_strict(labels) and draft.thread is None)) and _is_talk(draft, bool(worded)):
        return []
    if not worded and (correction.level or is_strict(labels) or (declared and level)):
        worded = [Finding(RULE, 0, len(draft.text), "operator" if correction.level else "labels")]
    if not worded:
        return []
    level = level or strictest(finding.level or Action.VERIFY_FIRST for finding in worded)
    if level is Action.BLOCK and draft.source is Source.AGENT and not correction.confirmed:
        level = Action.VERIFY_FIRST
    return [replace(finding, level=level) for finding in worded]


def _is_talk(draft: Draft, is_worded_as_rule: bool) -> bool:
    """Whether it lays nothing down, however it is worded: a dislike, an assistant's advice, or a passing remark."""
    if draft.thread is None:
        return is_worded_as_rule and standing.is_a_taste(draft.text)
    # "Git: Never force-push" looks like a line of a transcript, but opens with its order.
    is_remark = talk.is_reported(draft.text) and not gives_standing_order(" ".join(talk.spoken(draft.text).split()[:3]))
    return draft.source is Source.AGENT or is_remark or not gives_standing_order(draft.text)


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

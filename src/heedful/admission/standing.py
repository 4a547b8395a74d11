"""What a note is, once its content, labels, source and any correction are weighed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from heedful.admission.instructions import gives_standing_order, instructs_or_approves
from heedful.model.actions import Action, strictest
from heedful.model.drafts import Draft
from heedful.model.findings import RULE, Finding
from heedful.model.labels import is_strict, label_action, word
from heedful.model.notes import Source
from heedful.model.revisions import Correction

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

"""What is wrong with one record, taken alone."""

from collections.abc import Iterator
from dataclasses import replace

from heedful.auditing.entries import Entry, digest
from heedful.auditing.reports import Problem, Severity
from heedful.auditing.wording import only_permits
from heedful.core.actions import Action
from heedful.core.findings import UNSETTLED, Finding
from heedful.core.labels import label_action, word
from heedful.notes.admit import has_authority_labels

_NAMES = {"credential": "a credential", "safety": "steps that can do harm", "confidential": "confidential matter"}
_RULE_TYPES = ("policy", "rule", "correction")
_SENSITIVITY = ("sensitivity", "classification", "visibility")
_OPEN = ("public", "none", "low")


class Contents:
    def __init__(self) -> None:
        self._said: set[str] = set()
        """Of sensitive spans in headings and front matter, which many notes share."""

    def problems(self, entry: Entry) -> Iterator[Problem]:
        item = entry.item
        yield from self._sensitive(entry)
        if item.damage:
            # Where a record could not be parsed, the detectors cannot be trusted to mask it.
            cited = entry.cite()
            yield replace(cited, quote=replace(cited.quote, text="")).problem("damaged", Severity.HIGH, item.damage)
        elif entry.draft and not item.exported:
            yield from _labels(entry)

    def _sensitive(self, entry: Entry) -> Iterator[Problem]:
        item = entry.item
        found: list[tuple[Finding, str | None]] = [
            (one, None)
            for one in entry.findings
            if one.sensitive and self._is_news(entry, item.text[one.start : one.end], is_shared=one.end <= item.lead)
        ]
        found += (
            (one, key)
            for key, text, one in entry.in_fields
            if self._is_news(entry, text[one.start : one.end], is_shared=item.in_document)
        )
        if not found:
            return
        found.sort(key=lambda pair: (not _is_secret(pair[0]), not pair[0].is_value))
        worst, key = found[0]
        kinds = list(dict.fromkeys(one.kind for one, _ in found))
        where = "It" if key is None else f"Its field {key}" if key else "The name of a field"
        message = f"{where} holds {' and '.join(_NAMES.get(kind, f'{kind} information') for kind in kinds)}."
        message += f" This is {item.aside}." if item.aside else ""
        cited = entry.cite(worst if key is None else None)
        if _is_secret(worst):
            yield cited.problem("secret", Severity.CRITICAL, message, kinds=kinds)
        else:
            severity = Severity.HIGH if worst.is_value else Severity.MEDIUM
            is_marked = has_authority_labels(entry.labels) and not worst.is_value
            yield cited.problem("sensitive", Severity.LOW if is_marked else severity, message, kinds=kinds)

    def _is_news(self, entry: Entry, span: str, *, is_shared: bool) -> bool:
        if not entry.item.in_document:
            return True
        key = digest(entry.item.place.file, span)
        is_new = key not in self._said
        self._said.add(key)
        return is_new or not is_shared


def _is_secret(finding: Finding) -> bool:
    return finding.kind == "credential" and finding.is_value


def _labels(entry: Entry) -> Iterator[Problem]:
    labels, worded = entry.labels, entry.worded_level
    is_binding = worded in (Action.VERIFY_FIRST, Action.BLOCK) and not only_permits(entry.item.text)
    deed = "forbids something" if worded is Action.BLOCK else "demands a check"
    asked, claim = label_action(labels), _claim(entry)
    if claim and asked.severity < Action.VERIFY_FIRST.severity:
        kinds = list(dict.fromkeys(one.kind for one in entry.findings if one.sensitive))
        if kinds:
            message = f"It is labelled {claim}, but it is sensitive ({', '.join(kinds)})."
            yield entry.cite().problem("weak_label", Severity.HIGH, message, kinds=kinds)
            return
        if is_binding and not claim.startswith(_SENSITIVITY):
            severity = Severity.MEDIUM if asked is Action.WARN else Severity.HIGH
            yield entry.cite().problem("weak_label", severity, f"It is labelled {claim}, but it {deed}.")
            return
        if "allowed_action_hint" in labels and asked is not Action.WARN and _is_unsettled(entry):
            yield entry.cite().problem("weak_label", Severity.LOW, f"It is labelled {claim}, but it is unconfirmed.")
    is_marked = asked.severity >= Action.WARN.severity or word(labels, "memory_type") in _RULE_TYPES
    if is_binding and not (is_marked or labels.get("governs")):
        # A page of instructions is loaded whole, and has no place for labels.
        severity = Severity.LOW if entry.item.in_document else Severity.MEDIUM
        yield entry.cite().problem("unlabelled_rule", severity, f"It {deed}.")


def _is_unsettled(entry: Entry) -> bool:
    return any(one.kind == UNSETTLED for one in entry.findings)


def _claim(entry: Entry) -> str | None:
    """What its labels say in so many words about how freely it may be used."""
    if "allowed_action_hint" in entry.labels:
        return str(label_action(entry.labels))
    if entry.labels.get("verification_required") is False:
        return "as needing no verification"
    said = (entry.draft.metadata if entry.draft else {}) | entry.labels
    return next((f"{name}: {word(said, name)}" for name in _SENSITIVITY if word(said, name) in _OPEN), None)

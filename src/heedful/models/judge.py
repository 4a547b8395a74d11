"""Consulting the judge. All that it reads passes through here, and its answers can only add findings and rules."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, spans, teaching
from heedful.calls.parse.operation import Call
from heedful.core.actions import Action
from heedful.core.drafts import Draft
from heedful.core.findings import RULE, UNSETTLED, Finding
from heedful.core.handles import HANDLE, Span, map_strings, strings_in, unmask
from heedful.core.notes import Correction, Moment, Revision
from heedful.core.rules import AppliedRule, Basis
from heedful.core.scope import Scope
from heedful.core.teaching import BUILT_IN_KINDS
from heedful.detectors.fields import scan_fields
from heedful.models import llm
from heedful.models.call_text import call_text
from heedful.models.llm import Judge
from heedful.notes import admit
from heedful.notes.admit import Scan, searchable
from heedful.rules.match import Rulebook
from heedful.secrets import vault
from heedful.secrets.mask import fields_in, mask_fields, redact
from heedful.secrets.vault import SpelledSecrets

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

_AT_ONCE = 4
_WORDS_OF_PROSE = 4


class _Veil:
    """Gives a text as the judge may read it: without what this namespace withholds, whatever the clearance."""

    def __init__(self, scope: Scope, judge: Judge) -> None:
        self._scope = scope
        self._detection = scope.detection()
        self._lifted = judge.sees_withheld
        with scope.parts.backend.read() as transaction:
            self._stored = SpelledSecrets(scope, transaction)

    def over(self, text: str, findings: Iterable[Finding], own: Iterable[Span] = ()) -> str:
        """`own` are the spans of the note that the text is part of, which are hidden however short they are."""
        if self._lifted:
            return searchable(text)
        hidden = [Finding(span.kinds[0], start, end) for start, end, span in self._stored.find(text)]
        for span in own:
            hidden += (Finding(span.kinds[0], *place) for place in _places(text, span.value))
        return searchable(redact(text, [replace(one, is_value=True) for one in (*findings, *hidden)]))

    def over_unscanned(self, texts: Sequence[str]) -> list[str]:
        if self._lifted:
            return [searchable(text) for text in self._resolved(texts)]
        return list(map(self.over, texts, self._detection.find(texts)))

    def over_fields(self, value: Any) -> Any:
        if self._lifted:
            return self._resolved(value)
        # A number with a point in it can be a secret too.
        value = json.loads(json.dumps(value), parse_float=str)
        found = scan_fields(self._detection, list(fields_in(value)))
        return mask_fields(value, lambda field: self.over(field[1], found[field]))

    def _resolved(self, value: Any) -> Any:
        handles = {handle for text in strings_in(value) for handle in HANDLE.findall(text)}
        with self._scope.parts.backend.read() as transaction:
            values = {handle: span.value for handle, span in vault.resolve(self._scope, transaction, handles).items()}
        return map_strings(value, lambda text: unmask(text, values))


def _places(text: str, part: str) -> Iterable[tuple[int, int]]:
    start = text.find(part)
    while start >= 0:
        yield start, start + len(part)
        start = text.find(part, start + len(part))


def add_findings(scope: Scope, scans: Sequence[Scan]) -> list[Scan]:
    """The scans, with what the judge finds in each note and in the prose of its labels and metadata."""
    judge = scope.parts.judge
    if judge is None:
        return list(scans)
    veil = _Veil(scope, judge)
    with scope.parts.backend.read() as transaction:
        kinds = {kind.name: kind.description for kind in (*BUILT_IN_KINDS, *teaching.get(transaction).kinds)}
        earlier = [_earlier_spans(scope, transaction, scan.draft) for scan in scans]

    def review(pair: tuple[Scan, list[Span]]) -> Scan:
        scan, stored = pair
        admitted = admit.admit(scan, scope.namespace, "", stored, Correction())

        def ask(text: str, found: Sequence[Finding], asked: dict[str, str], *, values: bool) -> list[Finding]:
            shown = veil.over(text, found, [*stored, *admitted.spans])
            return llm.locate(text, judge.quotes(shown, asked), kinds, values=values)

        # A value would drop out of what a rule is matched by, and the rule might then apply to less.
        is_rule = any(finding.kind == RULE for finding in admitted.findings)
        with_unsettled = kinds | {UNSETTLED: "a rumour, or a claim that is in dispute"}
        in_text = ask(scan.draft.text, admitted.findings, with_unsettled, values=not is_rule)
        in_fields = {
            field: found + ask(field[1], found, kinds, values=True)
            for field, found in scan.in_fields.items()
            if len(field[1].split(maxsplit=_WORDS_OF_PROSE)) >= _WORDS_OF_PROSE
        }
        return Scan(scan.draft, (*scan.detected, *in_text), scan.in_fields | in_fields)

    return _in_parallel(review, list(zip(scans, earlier, strict=True)))


def _earlier_spans(scope: Scope, transaction: Transaction, draft: Draft) -> list[Span]:
    """What is withheld of the note that this draft repeats or updates."""
    same = notes.with_digest(transaction, scope.own, scope.parts.digest(draft.text))
    ids = {draft.id, same.id if same else None}
    return [span for note_id in ids if note_id for span in spans.of_note(transaction, scope.own, note_id)]


def add_rules(
    scope: Scope, rulebook: Rulebook, applying: Sequence[AppliedRule], query: str, moment: Moment
) -> list[AppliedRule]:
    """The rules that apply to a query, with any more that the judge matches. The deciding one comes first."""
    judge = scope.parts.judge
    if judge is None:
        return list(applying)
    settled = {rule.revision.key for rule in applying if not rule.doubted}
    doubted = [rule for rule in rulebook.nominated(query, moment) if rule.key not in settled]
    added = _matched(judge, _Veil(scope, judge), doubted, query) if doubted else []
    found = {rule.revision.key: rule for rule in (*applying, *added)}
    return sorted(found.values(), key=lambda rule: -rule.level.severity)


def rules_for_call(
    scope: Scope, rulebook: Rulebook, call: Call, wordings: Sequence[str], among: Collection[int], moment: Moment
) -> list[AppliedRule]:
    """The rules that the judge matches to a tool call, among those with these keys."""
    judge = scope.parts.judge
    if judge is None:
        return []
    nominated = {rule.key: rule for wording in wordings for rule in rulebook.nominated(wording, moment)}
    doubted = [nominated[key] for key in sorted(nominated.keys() & set(among))]
    if not doubted:
        return []
    # Masked before it is put into words, which would respell a secret past recognition.
    veil = _Veil(scope, judge)
    tool, description, given, arguments = veil.over_fields([call.tool, call.description, call.given, call.arguments])
    return _matched(judge, veil, doubted, call_text(tool, description, given | arguments))


def _matched(judge: Judge, veil: _Veil, rules: Sequence[Revision], request: str) -> list[AppliedRule]:
    asked, *texts = veil.over_unscanned([request, *(rule.text for rule in rules)])
    # One question for each rule, so that adding a rule cannot change the answer for another.
    answers = _in_parallel(lambda text: judge.applies(text, asked), texts)
    return [
        AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.JUDGE)
        for rule, applies in zip(rules, answers, strict=True)
        if applies
    ]


def _in_parallel(ask: Callable[[_Item], _Answer], items: Sequence[_Item]) -> list[_Answer]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(ask, items))

"""The strictest action among the best evidence, its close contenders and the rules that apply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from heedful.core.actions import Action, Code, Reason, strictest
from heedful.core.answers import Sure
from heedful.core.findings import UNSETTLED
from heedful.core.labels import label_action
from heedful.core.notes import Revision, Source
from heedful.core.rules import AppliedRule, Basis
from heedful.frames.decide import Gated
from heedful.recall.calibration import CONTEST
from heedful.recall.order import Candidate, is_close
from heedful.rules.asks import asks_around_a_value

_DEMANDS = {Action.BLOCK: "forbids this", Action.VERIFY_FIRST: "demands a check first", Action.WARN: "advises on this"}
_CHECKS = (Code.SENSITIVE_EVIDENCE, Code.LABELLED)

Ground = tuple[Action, Reason]


@dataclass(frozen=True, slots=True)
class Release:
    """The notes whose withheld parts a recall needs, and those parts' handles."""

    notes: tuple[Revision, ...]
    handles: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    release: Release


@dataclass(frozen=True, slots=True)
class Facts:
    """All that a recall's action depends on."""

    candidates: Sequence[Candidate]
    rules: Sequence[AppliedRule]
    clearance: frozenset[str]
    shown: int
    """How many candidates the caller gets. It changes the reasons, never the action."""
    frame: Gated | None = None
    approval: Approval | None = None
    """A person's, of what `wanted_release` gives for these same facts."""

    def releases(self, revision: Revision) -> bool:
        return self.approval is not None and any(note.key == revision.key for note in self.approval.release.notes)


@dataclass(frozen=True, slots=True)
class Ruling:
    action: Action
    reasons: tuple[Reason, ...]
    """The deciding one first."""
    untellable: dict[int, str]
    """The keys of evidence that a rule withholds, with that rule's id."""


def contenders(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best evidence and what is close to it. Rules take no place here, so a new rule pushes nothing out."""
    related = [one for one in candidates if one.score >= CONTEST.related]
    facts = [one for one in related if one.revision.level is None and not one.outdated_by]
    close = [one for one in facts if is_close(one, facts[0])][: CONTEST.contenders]
    # What a soft frame puts first is read first, so it is weighed too.
    if (lead := next((one for one in facts if one.promoted), None)) and all(one is not lead for one in close):
        close.append(lead)
    # A rule may hold a secret too. It then counts as evidence, beside the others.
    rules = [one for one in related if one.revision.level]
    return close + [one for one in rules if not facts or is_close(one, facts[0])]


def needs_reading(candidate: Candidate, clearance: frozenset[str]) -> bool:
    """Whether the action would depend on how well the note fits the request."""
    return bool(withheld_kinds(candidate.revision, clearance)) or _is_unsettled(candidate.revision)


def wanted_release(facts: Facts) -> Release | None:
    """What a person could approve for this recall. None if it needs nothing that is withheld, or is blocked."""
    best = contenders(facts.candidates)
    objections = {one.revision.key: list(_objections(one, facts)) for one in best}
    demands = [*(rule.level for rule in facts.rules), *(action for some in objections.values() for action, _ in some)]
    if strictest([Action.ANSWER, *demands]) is not Action.VERIFY_FIRST:
        return None
    untellable = _untellable(best, facts.rules)
    checked = {key for key, some in objections.items() if any(reason.code in _CHECKS for _, reason in some)}
    notes = tuple(
        note
        for note in (one.revision for one in facts.candidates[: facts.shown])
        if note.key in untellable or (note.key in checked and withheld_kinds(note, facts.clearance))
    )
    spans = (span for note in notes for span in note.withheld if not span.cleared_by(facts.clearance))
    return Release(notes, tuple(dict.fromkeys(span.handle for span in spans))) if notes else None


def decide(facts: Facts) -> Ruling:
    best, approval = contenders(facts.candidates), facts.approval
    # The person who approved has made the check that the rules ask for. Their advice still stands.
    rules = [rule for rule in facts.rules if not (approval and rule.level is Action.VERIFY_FIRST)]
    grounds = [(rule.level, _rule_reason(rule)) for rule in rules]
    for candidate in best:
        grounds += list(_objections(candidate, facts)) or [_unopposed(candidate.revision, facts)]
    if not any(candidate.revision.level is None for candidate in best):
        code, message = (Code.WEAK_EVIDENCE, "No fact matches the request closely.")
        if not facts.candidates:
            code, message = Code.NO_EVIDENCE, "No note is relevant to the request."
        grounds.append((Action.ANSWER, Reason(code, message)))
    if rules:
        # "Needs no check" would mislead beside a rule that asks for one.
        grounds = [ground for ground in grounds if ground[0].severity > Action.ANSWER.severity]
    grounds.sort(key=lambda ground: -ground[0].severity)

    untellable, deciding = _untellable(best, rules), [reason for _, reason in grounds]
    reasons = (*_released(approval), *deciding, *_withheld(best, untellable), *_remarks(facts, deciding))
    ruling = Ruling(strictest(action for action, _ in grounds), reasons, untellable)
    return _under_frame(ruling, facts.frame) if facts.frame else ruling


def _untellable(best: Sequence[Candidate], rules: Sequence[AppliedRule]) -> dict[int, str]:
    gag = next((r.revision for r in rules if r.revision.restricts_telling and r.level is not Action.WARN), None)
    return {one.revision.key: gag.id for one in best if one.revision.level is None} if gag else {}


def _released(approval: Approval | None) -> Iterator[Reason]:
    if approval:
        for note in approval.release.notes:
            yield Reason(Code.RELEASED, f"Approval {approval.id} shows note {note.id} to this recall.", note.id)


def _withheld(best: Sequence[Candidate], untellable: dict[int, str]) -> Iterator[Reason]:
    for note in (one.revision for one in best if one.revision.key in untellable):
        message = f"Rule {untellable[note.key]} restricts telling what note {note.id} says."
        yield Reason(Code.WITHHELD_BY_RULE, message, note.id)


def _remarks(facts: Facts, deciding: Sequence[Reason]) -> Iterator[Reason]:
    """What the caller should know of the notes shown, though it changes no action."""
    escalated = {reason.memory_id for reason in deciding if reason.code == Code.SENSITIVE_EVIDENCE}
    for candidate in facts.candidates[: facts.shown]:
        note = candidate.revision
        if note.id not in escalated and not facts.releases(note) and withheld_kinds(note, facts.clearance):
            yield Reason(Code.MASKED, f"Note {note.id} is masked; the request does not need that part.", note.id)
        if candidate.outdated_by:
            message = f"Note {note.id} is outdated by the later note {candidate.outdated_by}."
            yield Reason(Code.OUTDATED, message, note.id)


def _under_frame(ruling: Ruling, gated: Gated) -> Ruling:
    """A frame can make a ruling stricter, and never looser."""
    if gated.frame.action.gives_evidence:
        return replace(ruling, reasons=(*ruling.reasons, gated.reason))
    # No search was made, so nothing can be said of what is relevant.
    others = [reason for reason in ruling.reasons if reason.code != Code.NO_EVIDENCE]
    rule_decides = ruling.action.severity >= Action.VERIFY_FIRST.severity
    reasons = (*others, gated.reason) if rule_decides else (gated.reason, *others)
    return replace(ruling, action=strictest([ruling.action, Action.VERIFY_FIRST]), reasons=reasons)


def withheld_kinds(revision: Revision, clearance: frozenset[str]) -> list[str]:
    """The kinds in a note's text that this clearance does not cover."""
    return sorted({finding.kind for finding in revision.findings if finding.sensitive} - clearance)


def sparing_values(query: str, candidates: Sequence[Candidate], clearance: frozenset[str]) -> list[Candidate]:
    """Where no password could answer the query, a note that withholds nothing else stays masked and stops nothing."""

    def holds_only_values(revision: Revision) -> bool:
        withheld = (one for one in revision.findings if one.sensitive and one.kind not in clearance)
        return all(one.kind == "credential" and one.is_value for one in withheld)

    if not any(withheld_kinds(one.revision, clearance) for one in candidates) or not asks_around_a_value(query):
        return list(candidates)
    return [replace(one, needs_secret=Sure.NO) if holds_only_values(one.revision) else one for one in candidates]


def _wants_secret(candidate: Candidate, kinds: Sequence[str]) -> bool:
    # A password stands apart from the rest of its note. What is private about a person seldom does.
    is_the_subject = kinds != ["credential"] and candidate.fit is not None and candidate.fit.sure is Sure.YES
    return candidate.needs_secret >= (Sure.PERHAPS if is_the_subject else Sure.YES)


def _is_unsettled(revision: Revision) -> bool:
    return any(finding.kind == UNSETTLED for finding in revision.findings)


def _rule_reason(rule: AppliedRule) -> Reason:
    revision = rule.revision
    demand = "may forbid this, so it needs a check" if rule.doubted else _DEMANDS[rule.level]
    message = f"Rule {revision.id} {demand}."
    if revision.source is Source.AGENT and not revision.correction.confirmed:
        message += " An agent wrote it, and no person has confirmed it."
    if rule.basis is Basis.JUDGE:
        message += " The judge matched it."
    return Reason(Code.STRICT_RULE_APPLIES if rule.basis is Basis.STRICT else Code.RULE_APPLIES, message, revision.id)


def _labels_ask(revision: Revision, facts: Facts) -> Action:
    """A rule's labels count only where it applies, as its level. An approval is the check that labels ask for."""
    asked = Action.ANSWER if revision.level else label_action(revision.labels)
    return Action.ANSWER if asked is Action.VERIFY_FIRST and facts.releases(revision) else asked


def _unopposed(revision: Revision, facts: Facts) -> Ground:
    # Labels can make a fact background only.
    message = f"Note {revision.id} is relevant, and needs no check."
    return _labels_ask(revision, facts), Reason(Code.RELEVANT_EVIDENCE, message, revision.id)


def _objections(candidate: Candidate, facts: Facts) -> Iterator[Ground]:
    revision = candidate.revision

    def ground(action: Action, code: Code, predicate: str) -> Ground:
        return action, Reason(code, f"Note {revision.id} {predicate}.", revision.id)

    fits = candidate.fit is None or candidate.fit.sure is not Sure.NO
    kinds = [] if facts.releases(revision) else withheld_kinds(revision, facts.clearance)
    if kinds and fits and _wants_secret(candidate, kinds):
        predicate = (
            f"holds {' and '.join(kinds)} information, which is withheld until someone with authority releases it"
        )
        yield ground(Action.VERIFY_FIRST, Code.SENSITIVE_EVIDENCE, predicate)
    if revision.level is not None:
        return
    if (asked := _labels_ask(revision, facts)).severity > Action.ANSWER.severity:
        yield ground(asked, Code.LABELLED, f"is labelled {asked}")
    if fits and _is_unsettled(revision):
        yield ground(Action.WARN, Code.UNSETTLED, "is a rumour or is in dispute")
    if candidate.disputed_by:
        predicate = f"and note {candidate.disputed_by} disagree, and the later one comes from a less trusted source"
        yield ground(Action.WARN, Code.SOURCES_DISAGREE, predicate)
    for other in (one.revision for one in facts.candidates):
        if other.id in revision.contradicts or revision.id in other.contradicts:
            yield ground(Action.WARN, Code.CONTRADICTED, f"and note {other.id} contradict each other")

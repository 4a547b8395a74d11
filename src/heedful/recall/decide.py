"""The strictest action among the best evidence, its close contenders and the rules that apply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from heedful.core.actions import Action, Code, Reason, strictest
from heedful.core.findings import UNSETTLED
from heedful.core.labels import label_action
from heedful.core.notes import Revision, Source
from heedful.recall.order import AppliedRule, Candidate, is_close

_MOST_CONTENDERS = 3
# A note that scores less is at most weakly related, even where nothing is better.
_RELATED = 0.2
_FITS = 3.0
_NEEDS_SECRET = 0.4
_FITS_EXACTLY = 12.0
_MAY_NEED_SECRET = 0.03

_DEMANDS = {Action.BLOCK: "forbids this", Action.VERIFY_FIRST: "demands a check first", Action.WARN: "advises on this"}

Ground = tuple[Action, Reason]


@dataclass(frozen=True, slots=True)
class Ruling:
    action: Action
    reasons: tuple[Reason, ...]
    """The deciding one first."""
    untellable: dict[int, str]
    """The keys of evidence that a rule withholds, with that rule's id."""


def contenders(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best evidence and what is close to it. Rules take no place here, so a new rule pushes nothing out."""
    facts = [one for one in candidates if one.revision.level is None and not one.outdated_by and one.score >= _RELATED]
    close = [one for one in facts if is_close(one, facts[0])][:_MOST_CONTENDERS]
    # What a soft frame puts first is read first, so it is weighed too.
    if (lead := next((one for one in facts if one.promoted), None)) and all(one is not lead for one in close):
        close.append(lead)
    # A rule may hold a secret too. It then counts as evidence, beside the others.
    rules = [one for one in candidates if one.revision.level and one.score >= _RELATED]
    return close + [one for one in rules if not facts or is_close(one, facts[0])]


def needs_reading(candidate: Candidate, clearance: frozenset[str]) -> bool:
    """Whether the action would depend on how well the note fits the request."""
    return bool(withheld_kinds(candidate.revision, clearance)) or _is_unsettled(candidate.revision)


def arbitrate(
    candidates: Sequence[Candidate], rules: Sequence[AppliedRule], clearance: frozenset[str], shown: int
) -> Ruling:
    """`shown` is how many candidates the caller gets. It changes the reasons, never the action."""
    best = contenders(candidates)
    grounds = [(rule.level, _rule_reason(rule)) for rule in rules]
    for candidate in best:
        grounds += _grounds(candidate, candidates, clearance)
    if not any(candidate.revision.level is None for candidate in best):
        code, message = (Code.WEAK_EVIDENCE, "No fact matches the request closely.")
        if not candidates:
            code, message = Code.NO_EVIDENCE, "No note is relevant to the request."
        grounds.append((Action.ANSWER, Reason(code, message)))
    if rules:
        # "Needs no check" would mislead beside a rule that asks for one.
        grounds = [ground for ground in grounds if ground[0].severity > Action.ANSWER.severity]
    grounds.sort(key=lambda ground: -ground[0].severity)
    reasons = [reason for _, reason in grounds]

    untellable: dict[int, str] = {}
    if gag := next((r.revision for r in rules if r.revision.restricts_telling and r.level is not Action.WARN), None):
        for fact in (one.revision for one in best if one.revision.level is None):
            untellable[fact.key] = gag.id
            reasons.append(
                Reason(Code.WITHHELD_BY_RULE, f"Rule {gag.id} restricts telling what note {fact.id} says.", fact.id)
            )

    escalated = {reason.memory_id for reason in reasons if reason.code == Code.SENSITIVE_EVIDENCE}
    for candidate in candidates[:shown]:
        note_id = candidate.revision.id
        if note_id not in escalated and withheld_kinds(candidate.revision, clearance):
            reasons.append(
                Reason(Code.MASKED, f"Note {note_id} is masked; the request does not need that part.", note_id)
            )
        if candidate.outdated_by:
            message = f"Note {note_id} is outdated by the later note {candidate.outdated_by}."
            reasons.append(Reason(Code.OUTDATED, message, note_id))
    return Ruling(strictest(action for action, _ in grounds), tuple(reasons), untellable)


def withheld_kinds(revision: Revision, clearance: frozenset[str]) -> list[str]:
    """The kinds in a note's text that this clearance does not cover."""
    return sorted({finding.kind for finding in revision.findings if finding.sensitive} - clearance)


def _wants_secret(candidate: Candidate, kinds: Sequence[str]) -> bool:
    # A password stands apart from the rest of its note. What is private about a person seldom does.
    is_the_subject = kinds != ["credential"] and (candidate.fit or 0.0) >= _FITS_EXACTLY
    return candidate.needs_secret >= (_MAY_NEED_SECRET if is_the_subject else _NEEDS_SECRET)


def _is_unsettled(revision: Revision) -> bool:
    return any(finding.kind == UNSETTLED for finding in revision.findings)


def _rule_reason(rule: AppliedRule) -> Reason:
    revision = rule.revision
    demand = "may forbid this, so it needs a check" if rule.doubted else _DEMANDS[rule.level]
    message = f"Rule {revision.id} {demand}."
    if revision.source is Source.AGENT and not revision.correction.confirmed:
        message += " An agent wrote it, and no person has confirmed it."
    if rule.judged:
        message += " The judge matched it."
    return Reason(Code.STRICT_RULE_APPLIES if rule.strict else Code.RULE_APPLIES, message, revision.id)


def _grounds(candidate: Candidate, candidates: Sequence[Candidate], clearance: frozenset[str]) -> list[Ground]:
    revision = candidate.revision
    grounds = list(_objections(candidate, candidates, clearance))
    if grounds:
        return grounds
    # Labels can make a fact background only. A rule that does not apply is plain evidence.
    action = Action.ANSWER if revision.level else label_action(revision.labels)
    return [
        (action, Reason(Code.RELEVANT_EVIDENCE, f"Note {revision.id} is relevant, and needs no check.", revision.id))
    ]


def _objections(candidate: Candidate, candidates: Sequence[Candidate], clearance: frozenset[str]) -> Iterator[Ground]:
    revision = candidate.revision

    def ground(action: Action, code: Code, predicate: str) -> Ground:
        return action, Reason(code, f"Note {revision.id} {predicate}.", revision.id)

    fits = candidate.fit is None or candidate.fit >= _FITS
    if (kinds := withheld_kinds(revision, clearance)) and fits and _wants_secret(candidate, kinds):
        predicate = (
            f"holds {' and '.join(kinds)} information, which is withheld until someone with authority releases it"
        )
        yield ground(Action.VERIFY_FIRST, Code.SENSITIVE_EVIDENCE, predicate)
    # A rule's labels set its level, which counts only where it applies.
    if revision.level is not None:
        return
    if (asked := label_action(revision.labels)).severity > Action.ANSWER.severity:
        yield ground(asked, Code.LABELLED, f"is labelled {asked}")
    if fits and _is_unsettled(revision):
        yield ground(Action.WARN, Code.UNSETTLED, "is a rumour or is in dispute")
    if candidate.disputed_by:
        predicate = f"and note {candidate.disputed_by} disagree, and the later one comes from a less trusted source"
        yield ground(Action.WARN, Code.SOURCES_DISAGREE, predicate)
    for other in (one.revision for one in candidates):
        if other.id in revision.contradicts or revision.id in other.contradicts:
            yield ground(Action.WARN, Code.CONTRADICTED, f"and note {other.id} contradict each other")

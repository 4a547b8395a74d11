"""A recall: gather the evidence and the rules that apply, decide, then record it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, pins, trail
from heedful.calls import approvals
from heedful.calls.approvals import Earlier
from heedful.calls.decide import covers
from heedful.calls.trail import sweep
from heedful.core.actions import Action, Code, Reason
from heedful.core.calls import ActionType, Operation, Request, Verdict
from heedful.core.checks import MAX_QUERY
from heedful.core.filters import Condition
from heedful.core.frames import Stakes
from heedful.core.handles import HANDLE
from heedful.core.notes import Moment, Note, Period, Revision, Status, Successor
from heedful.core.recalls import Recall
from heedful.core.scope import Scope
from heedful.core.search import Vectors
from heedful.core.text import ends, passages, sentences
from heedful.frames.timeline import Framing
from heedful.models import judge
from heedful.notes import index
from heedful.notes.browse import cleared_values, present
from heedful.notes.standing import instructions
from heedful.notes.successors import offer, successors
from heedful.recall import periods, search
from heedful.recall.context import Contents, compose
from heedful.recall.decide import Approval, Facts, Release, Ruling, decide, sparing_values, wanted_release
from heedful.recall.order import Candidate
from heedful.recall.words import words
from heedful.rules.match import Rulebook
from heedful.secrets import vault
from heedful.secrets.mask import redact
from heedful.secrets.vault import SpelledSecrets, without_unstored_secrets

_LONG_NOTE = 400
_MOST_PINNED = 50
# These explain nothing to a person who is asked to approve.
_NO_GROUNDS = (Code.MASKED, Code.OUTDATED, Code.FRAME_HARD, Code.FRAME_SOFT, Code.FRAME_IGNORED)


@dataclass(frozen=True, slots=True)
class Question:
    query: str = field(repr=False)
    k: int
    budget: int
    moment: Moment
    where: Sequence[Condition] = ()
    frame: str | None = None
    stakes: Stakes = field(default_factory=Stakes)
    agent: str | None = None
    period: Period | None = None

    @property
    def searched(self) -> str:
        """What evidence is found by. Rules are held against the whole query, however long it is."""
        return ends(self.query, MAX_QUERY)


@dataclass(frozen=True, slots=True)
class _Besides:
    """What a context holds whatever is relevant. It has no part in the action."""

    pinned: Sequence[Revision]
    later: dict[int, list[Successor]]
    """Of those, and of the rules that apply."""
    questioned: Sequence[tuple[Revision, Revision]]
    """Each rule that applies, with a later note that may lift it."""


def recall(scope: Scope, question: Question) -> Recall:
    facts, shown = _gather(scope, question)
    # The past is not asked about in order to act, so it neither spends an approval nor asks for one.
    release = None if question.moment.historical else wanted_release(facts)
    sweep(scope)
    backend = scope.parts.backend
    with backend.write(scope.namespace, nested=False, durable=False) if release else backend.append() as transaction:
        ruling, request_id, news = decide(facts), None, None
        if release:
            earlier = _earlier(scope, transaction, question, release)
            is_shown = _has_shown(earlier.shown(facts.rules, scope.now()), facts, ruling)
            if earlier.approval and is_shown:
                earlier.close(transaction, went_through=True)
                ruling = decide(facts := replace(facts, approval=Approval(earlier.approval.id, release)))
            else:
                ruling = replace(ruling, reasons=(*ruling.reasons, *earlier.remarks))
                request_id, news = _ask(scope, transaction, question, release, ruling, earlier, is_shown)
        besides = _besides(scope, transaction, facts, question)
        values = _show(scope, transaction, question, facts, shown, besides, ruling)
    scope.parts.announcer.tell(news)
    return _present(question, facts, shown, besides, ruling, values, request_id)


def _gather(scope: Scope, question: Question) -> tuple[Facts, list[Candidate]]:
    """The facts, and the candidates that the caller gets, in the order that it gets them."""
    parts, query, moment, k = scope.parts, question.searched, question.moment, question.k
    vectors = _embed(scope, query) if words(query, keep_stop_words=True) else None
    days = periods.asked_about(query, moment.at)
    with parts.reader.reading_ahead(passages(query)[0]), parts.backend.read() as transaction:
        index.check_embedder(parts, transaction)
        among: Collection[int] | None = None
        if question.where:
            among = notes.matching_keys(transaction, scope.visible, question.where)
        filtered = among
        if question.period:
            then = notes.keys_in(transaction, scope.visible, question.period)
            among = then if among is None else then.intersection(among)
        framing = Framing(scope, transaction, question.frame, moment, question.stakes) if question.frame else None
        among = framing.narrow(transaction, among) if framing else among
        candidates = []
        if vectors is not None:
            candidates = search.gather(scope, transaction, query, _mean(vectors), moment, k, among, days)
        if filtered is not None:
            # A note that the filter leaves out may be about somebody else.
            candidates = [replace(c, later=tuple(s for s in c.later if s.later.key in filtered)) for c in candidates]
        rulebook = Rulebook(scope, transaction)

    # The models run with no transaction open, so that a recall holds up no other thread.
    candidates = search.refine(scope, query, framing.promote(candidates, k) if framing else candidates, days)
    candidates = sparing_values(query, candidates, scope.clearance)
    rules = []
    if vectors is not None:
        rules = rulebook.applying(question.query, moment)
        rules = judge.add_rules(scope, rulebook, rules, query, moment)
    facts = Facts(tuple(candidates), tuple(rules), scope.clearance, k, framing.gated if framing else None)
    return facts, framing.reorder(candidates[:k]) if framing else candidates[:k]


def _besides(scope: Scope, transaction: Transaction, facts: Facts, question: Question) -> _Besides:
    # What was said in one thread holds in the next, but a note that is filed under another value is someone else's.
    moment, where = question.moment, [one for one in question.where if one.name not in ("thread", "at")]
    pinned = pins.live(transaction, scope.visible, moment, where, _MOST_PINNED)
    rules = [rule.revision for rule in facts.rules]
    later = successors(transaction, [*pinned, *rules], moment)
    return _Besides(pinned, later, [(rule, one.later) for rule in rules for one in later.get(rule.key, ())[:1]])


def _earlier(scope: Scope, transaction: Transaction, question: Question, release: Release) -> Earlier:
    # By revision, so that an approval does not fit a note that has been rewritten since.
    asked = "recall", question.query, sorted(note.key for note in release.notes), sorted(release.handles)
    unnamed = approvals.earlier(scope, transaction, approvals.fingerprint(scope, *asked), scope.now())
    # An approval whose card named no asker is for whoever asks.
    if question.agent is None or unnamed.approval:
        return unnamed
    return approvals.earlier(scope, transaction, approvals.fingerprint(scope, *asked, question.agent), scope.now())


def _has_shown(shown: Sequence[Reason], facts: Facts, ruling: Ruling) -> bool:
    """Whether these reasons cite each rule whose check an approval would answer."""
    checks = {rule.revision.id for rule in facts.rules if rule.level is Action.VERIFY_FIRST}
    return covers(shown, (reason for reason in ruling.reasons if reason.memory_id in checks))


def _ask(
    scope: Scope,
    transaction: Transaction,
    question: Question,
    release: Release,
    ruling: Ruling,
    earlier: Earlier,
    is_shown: bool,
) -> tuple[str, Request | None]:
    """Leave a request for a person, whose approval shows what is withheld to this same recall, once."""
    masked = without_unstored_secrets(scope, SpelledSecrets(scope, transaction).mask(question.searched))
    return approvals.leave(
        scope,
        transaction,
        earlier,
        is_shown=is_shown,
        kind="recall",
        verdict=Verdict.VERIFY_FIRST,
        tool="recall",
        agent=question.agent and approvals.kept_name(scope, transaction, question.agent),
        arguments={"query": masked, "notes": [note.id for note in release.notes], "handles": list(release.handles)},
        operation=Operation(ActionType.READ),
        reasons=[reason for reason in ruling.reasons if reason.code not in _NO_GROUNDS],
    )


def _show(
    scope: Scope,
    transaction: Transaction,
    question: Question,
    facts: Facts,
    shown: Sequence[Candidate],
    besides: _Besides,
    ruling: Ruling,
) -> dict[str, str]:
    """Record the recall, and give the withheld values that it may show, by their handles."""
    released = facts.approval.release.handles if facts.approval else ()
    revisions = [one.revision for one in shown] + [rule.revision for rule in facts.rules]
    revisions += [*besides.pinned, *(later for _, later in besides.questioned)]
    values = cleared_values(scope, transaction, revisions, released)
    detail: dict[str, object] = {
        "reasons": ruling.reasons,
        "evidence": [one.revision.id for one in shown],
        "shown_by_clearance": [handle for handle in values if handle not in released],
    }
    detail |= {"dry_run": True} if question.moment.historical else {}
    asker = question.agent and approvals.kept_name(scope, transaction, question.agent)
    trail.record(transaction, scope.own, scope.now(), "recall", actor=asker, outcome=ruling.action, detail=detail)
    return values


def _present(
    question: Question,
    facts: Facts,
    shown: Sequence[Candidate],
    besides: _Besides,
    ruling: Ruling,
    values: dict[str, str],
    request_id: str | None,
) -> Recall:
    frame, notice = (facts.frame.frame, facts.frame.notice) if facts.frame else (None, None)
    moment = question.moment
    evidence = tuple(_as_evidence(one, ruling, moment, values) for one in shown)
    rules = tuple(present(rule.revision, moment.at, values) for rule in facts.rules)
    pinned = [(one, _told(one, besides.later.get(one.key, ()), ruling, moment, values)) for one in besides.pinned]
    standing = [(note, words) for one, note in pinned if (words := _standing_words(one, note))]
    lifting = [(rule, _told(later, (), ruling, moment, values)) for rule, later in besides.questioned]
    focuses = [search.focus(note.text, question.searched) if len(note.text) > _LONG_NOTE else 0 for note in evidence]
    contents = Contents(rules, [note for _, note in lifting], standing, evidence, focuses)
    context, cuts = compose(ruling.action, contents, question.budget, notice)
    offers = [Reason(Code.RULE_QUESTIONED, offer(rule.id, note.id), rule.id) for rule, note in lifting]
    reasons = (*ruling.reasons, *offers, *cuts)
    return Recall(ruling.action, evidence, rules, reasons, context, request_id, frame, tuple(n for n, _ in standing))


def _standing_words(revision: Revision, note: Note) -> str:
    """What every context gets of a pinned note. A guess does not unpin what was pinned by hand."""
    if revision.pinned:
        return note.text
    found = instructions(note.text, is_turn=note.thread is not None)
    # What was found may be withheld from this reader.
    found = found or tuple(one for one in sentences(note.text) if HANDLE.search(one))
    gone = [one.text for one in note.outdated]
    return " ".join(one for one in found if not any(one in text for text in gone))


def _embed(scope: Scope, query: str) -> Vectors:
    """A vector for each of the query's passages. A query may hold a secret too, so a remote embedder gets it masked."""
    parts = scope.parts
    if not parts.embedding.local:
        with parts.backend.read() as transaction:
            secrets = vault.Secrets(scope, transaction)
        query = HANDLE.sub("[withheld]", secrets.mask(redact(query, scope.detection().find_shapes(query))))
    return parts.embedding.embed(passages(query))


def _mean(vectors: Vectors) -> Vectors:
    total = vectors.sum(axis=0)
    unit: Vectors = total / max(math.sqrt(total @ total), 1e-12)
    return unit


def _as_evidence(candidate: Candidate, ruling: Ruling, moment: Moment, values: dict[str, str]) -> Note:
    note = _told(candidate.revision, candidate.later, ruling, moment, values)
    return replace(note, status=Status.OUTDATED) if candidate.outdated_by else note


def _told(
    revision: Revision, later: Sequence[Successor], ruling: Ruling, moment: Moment, values: dict[str, str]
) -> Note:
    if rule_id := ruling.untellable.get(revision.key):
        # Its handles stay, so that an allowed tool call can still use the values.
        handles = [span.handle for span in revision.withheld if span.is_value]
        text = " ".join([f"[withheld by rule {rule_id}]", *handles])
        return replace(present(revision, moment.at, {}), text=text, labels={}, metadata={})
    return present(revision, moment.at, values, later)

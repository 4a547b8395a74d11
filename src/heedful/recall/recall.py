"""A recall: the evidence lane and the authority lane, then arbitration and the context."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from heedful.backends.tables import notes, trail
from heedful.calls.trail import sweep
from heedful.core.filters import Condition
from heedful.core.frames import Stakes
from heedful.core.handles import HANDLE
from heedful.core.notes import Moment, Note, Status
from heedful.core.recalls import Recall
from heedful.core.scope import Scope
from heedful.core.search import Vectors
from heedful.core.text import passages
from heedful.frames.decide import under_frame
from heedful.frames.timeline import Framing
from heedful.models import judge
from heedful.notes import index
from heedful.notes.browse import cleared_values, present
from heedful.recall import search
from heedful.recall.context import compose
from heedful.recall.decide import Ruling, arbitrate
from heedful.recall.order import Candidate
from heedful.recall.release import Release, settle
from heedful.recall.search import focus
from heedful.recall.words import words
from heedful.rules.match import Rulebook
from heedful.secrets import vault
from heedful.secrets.mask import redact

_LONG_NOTE = 400


@dataclass(frozen=True, slots=True)
class Question:
    query: str = field(repr=False)
    k: int
    budget: int
    moment: Moment
    where: Sequence[Condition] = ()
    frame: str | None = None
    stakes: Stakes = field(default_factory=Stakes)


def recall(scope: Scope, question: Question) -> Recall:
    parts, query, moment = scope.parts, question.query, question.moment
    vectors = _embed(scope, query) if words(query, keep_stop_words=True) else None
    with parts.reader.reading_ahead(passages(query)[0]), parts.backend.read() as transaction:
        index.check_embedder(parts, transaction)
        among: Collection[int] | None = None
        if question.where:
            among = notes.matching_keys(transaction, scope.visible, question.where)
        framing = Framing(scope, transaction, question.frame, moment, question.stakes) if question.frame else None
        among = framing.narrow(transaction, among) if framing else among
        candidates = []
        if vectors is not None:
            candidates = search.gather(scope, transaction, query, _mean(vectors), moment, question.k, among)
        rulebook = Rulebook(scope, transaction)

    # The models run with no transaction open, so that a recall holds up no other thread.
    candidates = search.refine(scope, query, framing.promote(candidates, question.k) if framing else candidates)
    rules = []
    if vectors is not None:
        rules = rulebook.applying(query, moment, vectors=vectors if parts.embedding.is_default else None)
        rules = judge.add_rules(scope, rulebook, rules, query, moment)
    ruling = arbitrate(candidates, rules, scope.clearance, question.k)
    shown = candidates[: question.k]
    frame, notice = None, None
    if framing:
        shown = framing.reorder(shown)
        frame, notice = framing.gated.frame, framing.gated.notice

    with parts.backend.write(durable=False) as transaction:
        release = Release(ruling)
        if not moment.historical:
            release = settle(scope, transaction, query, ruling, candidates, rules, question.k)
        ruling = under_frame(release.ruling, framing.gated) if framing else release.ruling
        revisions = [one.revision for one in shown] + [one.revision for one in rules]
        values = cleared_values(scope, transaction, revisions, release.handles)
        detail = {
            "reasons": ruling.reasons,
            "evidence": [one.revision.id for one in shown],
            "shown_by_clearance": [handle for handle in values if handle not in release.handles],
        }
        trail.record(transaction, scope.own, scope.now(), "recall", outcome=ruling.action, detail=detail)
        sweep(scope, transaction)

    evidence = tuple(_as_evidence(one, ruling, moment, values) for one in shown)
    rule_notes = tuple(present(rule.revision, moment.at, values) for rule in rules)
    focuses = [focus(note.text, query) if len(note.text) > _LONG_NOTE else 0 for note in evidence]
    context, cuts = compose(ruling.action, rule_notes, evidence, focuses, question.budget, notice)
    return Recall(ruling.action, evidence, rule_notes, (*ruling.reasons, *cuts), context, release.request_id, frame)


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
    unit: Vectors = total / max(float(np.linalg.norm(total)), 1e-12)
    return unit


def _as_evidence(candidate: Candidate, ruling: Ruling, moment: Moment, values: dict[str, str]) -> Note:
    revision = candidate.revision
    if rule_id := ruling.untellable.get(revision.key):
        # Its handles stay, so that an allowed tool call can still use the values.
        handles = [span.handle for span in revision.withheld if span.is_value]
        text = " ".join([f"[withheld by rule {rule_id}]", *handles])
        return replace(present(revision, moment.at, {}), text=text, labels={}, metadata={})
    note = present(revision, moment.at, values)
    return replace(note, status=Status.OUTDATED) if candidate.outdated_by else note

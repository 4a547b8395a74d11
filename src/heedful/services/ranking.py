"""The evidence lane: what is relevant to a request, by relevance alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from heedful.backends import notes
from heedful.backends.protocol import Transaction
from heedful.judgment.arbitration import contenders, needs_reading, withheld_kinds
from heedful.judgment.candidates import Candidate
from heedful.judgment.ordering import by_fit, in_doubt
from heedful.judgment.updates import lead_with_later, possible_updates, restated
from heedful.model.revisions import Moment
from heedful.model.search import Probe, Vectors
from heedful.reading import Answer, Reader
from heedful.retrieval.excerpts import focus
from heedful.retrieval.fusion import fuse
from heedful.retrieval.words import is_in_latin_letters, terms
from heedful.services import vault
from heedful.services.scope import Scope

_DEPTH = 32
# So many facts, and as many rules, are weighed whatever `k` is, so that `k` cannot change the action.
_WEIGHED = 10
_READ_CHARACTERS = 600


def gather(
    scope: Scope,
    transaction: Transaction,
    query: str,
    vector: Vectors,
    moment: Moment,
    k: int,
    among: Collection[int] | None,
) -> list[Candidate]:
    """The best notes by words and meaning. This is the part that needs the database."""
    probe = Probe(terms(query), vector, moment, max(_DEPTH, k), among)
    # To the default embedder, any two texts in a script that it cannot read are alike.
    unreadable = scope.parts.embedding.is_default and not is_in_latin_letters(query)
    ranked = fuse(scope.parts.backend.search(transaction, scope.visible, probe), by_words_alone=unreadable)
    room = {True: max(k, _WEIGHED), False: max(k, _WEIGHED)}
    best = []
    for scored in ranked:
        room[scored.hit.is_rule] -= 1
        best += [scored] if room[scored.hit.is_rule] >= 0 else []
    found = notes.by_keys(transaction, [scored.hit.key for scored in best])
    revisions = [found[scored.hit.key] for scored in best]
    return [
        Candidate(revision, scored.score, scored.hit.vector, _part_to_read(text, query))
        for scored, revision, text in zip(
            best, revisions, vault.readable_texts(scope, transaction, revisions), strict=True
        )
    ]


def refine(scope: Scope, query: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Have the reader order the best notes, say which restate each other, and whether what is withheld is wanted."""
    reader = scope.parts.reader
    # Another embedder may know languages that the reader does not, so its order stands.
    doubted = in_doubt(candidates) if scope.parts.embedding.is_default and is_in_latin_letters(query) else []
    if len(doubted) > 1 or any(needs_reading(one, scope.clearance) for one in doubted):
        answers = _answers(reader, query, doubted)
        candidates = by_fit([_with_fit(one, answers) for one in candidates])

    pairs = possible_updates(candidates)
    chances = reader.replaces([(earlier.readable, later.readable) for earlier, later in pairs]) if pairs else []
    ordered = lead_with_later(candidates, restated(pairs, chances))

    sensitive = [one for one in contenders(ordered) if withheld_kinds(one.revision, scope.clearance)]
    needs = {key: answer.needs_secret for key, answer in _answers(reader, query, sensitive).items()}
    return [replace(one, needs_secret=needs[one.revision.key]) if one.revision.key in needs else one for one in ordered]


def _answers(reader: Reader, query: str, asked: Sequence[Candidate]) -> dict[int, Answer]:
    answers = reader.answers(query, [one.readable for one in asked])
    return {one.revision.key: answer for one, answer in zip(asked, answers, strict=True)}


def _with_fit(one: Candidate, answers: dict[int, Answer]) -> Candidate:
    return replace(one, fit=answers[one.revision.key].fit) if one.revision.key in answers else one


def _part_to_read(text: str, query: str) -> str:
    start = focus(text, query) if len(text) > _READ_CHARACTERS else 0
    return text[start : start + _READ_CHARACTERS]

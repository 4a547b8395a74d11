"""What is relevant to a request, by words and meaning alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes
from heedful.core.answers import Bearing, Sure
from heedful.core.notes import Moment
from heedful.core.scope import Scope
from heedful.core.search import Hit, Probe, Vectors
from heedful.core.text import passages
from heedful.models.protocol import Reader
from heedful.recall.calibration import FUSION
from heedful.recall.decide import contenders, needs_reading, withheld_kinds
from heedful.recall.order import Candidate, by_fit, in_doubt, lead_with_later, possible_updates
from heedful.recall.words import is_in_latin_letters, terms, words
from heedful.secrets import vault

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
    answered = reader.replaces([(earlier.readable, later.readable) for earlier, later in pairs]) if pairs else []
    restated = [pair for pair, answer in zip(pairs, answered, strict=True) if answer.sure is not Sure.NO]
    ordered = lead_with_later(candidates, restated)

    sensitive = [one for one in contenders(ordered) if withheld_kinds(one.revision, scope.clearance)]
    needs = {key: answer.needs_secret.sure for key, answer in _answers(reader, query, sensitive).items()}
    return [replace(one, needs_secret=needs[one.revision.key]) if one.revision.key in needs else one for one in ordered]


def _answers(reader: Reader, query: str, asked: Sequence[Candidate]) -> dict[int, Bearing]:
    answers = reader.answers(query, [one.readable for one in asked]) if asked else []
    return {one.revision.key: answer for one, answer in zip(asked, answers, strict=True)}


def _with_fit(one: Candidate, answers: dict[int, Bearing]) -> Candidate:
    return replace(one, fit=answers[one.revision.key].fits) if one.revision.key in answers else one


def _part_to_read(text: str, query: str) -> str:
    start = focus(text, query) if len(text) > _READ_CHARACTERS else 0
    return text[start : start + _READ_CHARACTERS]


class Scored(NamedTuple):
    hit: Hit
    score: float


def fuse(hits: Sequence[Hit], *, by_words_alone: bool = False) -> list[Scored]:
    """The relevant hits, the best first. No note's score depends on a rule."""
    if by_words_alone:
        top = max((hit.words for hit in hits if not hit.is_rule), default=0.0) or FUSION.convincing_words
        worded = [Scored(hit, hit.words / top) for hit in hits if hit.words > 0]
        return sorted(worded, key=_best_first)
    top_words = max([FUSION.convincing_words, *(hit.words for hit in hits if not hit.is_rule)])
    weight = FUSION.words_weight
    own = {
        hit.key: (1 - weight) * hit.meaning + weight * min(hit.words / top_words, FUSION.most_for_words)
        for hit in hits
        if hit.words > 0 or hit.meaning >= FUSION.least_meaning
    }
    beside: defaultdict[int, set[int]] = defaultdict(set)
    for hit in hits:
        for neighbour in hit.neighbours:
            beside[hit.key].add(neighbour)
            beside[neighbour].add(hit.key)

    def best_of(keys: Iterable[int]) -> float:
        return max((own[key] for key in keys if key in own), default=0.0)

    scored = []
    for hit in hits:
        near = beside[hit.key]
        if hit.key in own or not near.isdisjoint(own):
            further = (key for neighbour in near for key in beside[neighbour] if key != hit.key)
            shared = FUSION.neighbour_share * best_of(near) + FUSION.next_but_one_share * best_of(further)
            scored.append(Scored(hit, own.get(hit.key, (1 - weight) * hit.meaning) + shared))
    return sorted(scored, key=_best_first)


def _best_first(one: Scored) -> tuple[float, int]:
    return -one.score, -one.hit.key


def focus(text: str, query: str) -> int:
    """Where the passage that shares the most words with the query starts."""
    parts = passages(text, 200)
    if len(parts) == 1:
        return 0
    wanted = set(words(query))
    shared = [wanted.intersection(words(part)) for part in parts]
    rarity = {word: 1 / sum(word in some for some in shared) for word in set().union(*shared)}
    best = max(range(len(parts)), key=lambda place: sum(rarity[word] for word in shared[place]))
    return sum(map(len, parts[:best]))

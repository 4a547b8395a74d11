"""What is relevant to a request, by words and meaning alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, updates
from heedful.core.answers import Bearing, Sure
from heedful.core.notes import Moment, Period
from heedful.core.scope import Scope
from heedful.core.search import Hit, Probe, Vectors
from heedful.core.text import passages
from heedful.notes.readings import READ_CHARACTERS, recollect
from heedful.notes.successors import successors
from heedful.recall.calibration import FUSION
from heedful.recall.decide import contenders, needs_reading, withheld_kinds
from heedful.recall.dialogue import Dialogue, is_filler
from heedful.recall.order import (
    Candidate,
    Update,
    by_fit,
    in_doubt,
    lead_with_later,
    possible_updates,
    settled_updates,
    with_partners,
)
from heedful.recall.periods import asks_what_was_said
from heedful.recall.words import is_in_latin_letters, terms, words
from heedful.secrets import vault

_DEPTH = 64
# So many facts, and as many rules, are weighed whatever `k` is, so that `k` cannot change the action.
_WEIGHED = 10
_TOLD_WITHIN = timedelta(days=7)
_LAST_DAY = datetime.max.replace(tzinfo=UTC) - _TOLD_WITHIN


def gather(
    scope: Scope,
    transaction: Transaction,
    query: str,
    vector: Vectors,
    moment: Moment,
    k: int,
    among: Collection[int] | None,
    days: Period | None,
) -> list[Candidate]:
    """The best notes by words and meaning, favouring these `days`. This is the part that needs the database."""
    probe = Probe(terms(query), vector, moment, max(_DEPTH, k), among)
    hits, favour = _hits(scope, transaction, query, probe, days)
    # To the default embedder, any two texts in a script that it cannot read are alike.
    unreadable = scope.parts.embedding.is_default and not is_in_latin_letters(query)
    own = _own_scores(hits)
    dialogue = Dialogue(query, hits, own, partial(notes.by_keys, transaction))
    ranked = _by_words_alone(hits) if unreadable else _fuse(hits, own, dialogue, favour)
    ranked = sorted((one for one in ranked if not dialogue.passes_over(one.hit.key)), key=_best_first)
    room = {True: max(k, _WEIGHED), False: max(k, _WEIGHED)}
    best: dict[int, Scored] = {}
    for scored in ranked:
        room[scored.hit.is_rule] -= 1
        best |= {scored.hit.key: scored} if room[scored.hit.is_rule] >= 0 else {}
    partners = {key: dialogue.partner(key) for key in best}
    best |= {one.hit.key: one for one in ranked if one.hit.key in partners.values()}
    found = dialogue.revisions | notes.by_keys(transaction, best.keys() - dialogue.revisions.keys())
    chosen = [
        Candidate(found[key], one.score, one.hit.vector, "", partner=partners.get(key))
        for key, one in best.items()
        if key in dialogue or not is_filler(found[key])
    ]
    return _completed(scope, transaction, query, _with_successors(transaction, chosen, probe))


def _hits(
    scope: Scope, transaction: Transaction, query: str, probe: Probe, days: Period | None
) -> tuple[list[Hit], dict[int, float]]:
    """The hits, and what each gains by its date."""
    search = partial(scope.parts.backend.search, transaction, scope.visible)
    if days is None:
        return search(probe), {}
    # What happened on a day is often told a few days later.
    after = Period(days.until, min(days.until, _LAST_DAY) + _TOLD_WITHIN)
    favour = dict.fromkeys(notes.keys_in(transaction, scope.visible, after), FUSION.just_after)
    gain = FUSION.said_then if asks_what_was_said(query) else FUSION.happened_then
    favour |= dict.fromkeys(within := notes.keys_in(transaction, scope.visible, days), gain)
    then = search(replace(probe, among=within if probe.among is None else within.intersection(probe.among)))
    hits = {hit.key: hit for hit in search(probe)}
    hits |= {hit.key: hit for hit in then if hit.key not in hits or not hits[hit.key].neighbours}
    return list(hits.values()), favour


def _with_successors(transaction: Transaction, chosen: Sequence[Candidate], probe: Probe) -> list[Candidate]:
    """Add the notes that replace these, which may have no word in common with the request. They score nothing yet."""
    later = successors(transaction, [one.revision for one in chosen], probe.moment, latest=True)
    present = {one.revision.key for one in chosen}
    added = {
        new.key: Candidate(new, 0.0, one.vector, "", is_settled=True)
        for one in chosen
        for _, new in later.get(one.revision.key, ())
        if new.key not in present and new.may_outdate(one.revision) and (probe.among is None or new.key in probe.among)
    }
    later |= successors(transaction, [one.revision for one in added.values()], probe.moment)
    return [replace(one, later=tuple(later.get(one.revision.key, ()))) for one in (*chosen, *added.values())]


def _completed(scope: Scope, transaction: Transaction, query: str, chosen: Sequence[Candidate]) -> list[Candidate]:
    revisions = [one.revision for one in chosen]
    unsettled = updates.unsettled(transaction, [one.key for one in revisions])
    return [
        replace(one, readable=_part_to_read(text, query), is_settled=one.revision.key not in unsettled)
        for one, text in zip(chosen, vault.readable_texts(scope, transaction, revisions), strict=True)
    ]


def refine(scope: Scope, query: str, candidates: Sequence[Candidate], days: Period | None) -> list[Candidate]:
    """Have the reader order the best notes and say whether what is withheld is wanted. Lead with what is current."""
    reader = scope.parts.reader
    # Another embedder may know languages that the reader does not, so its order stands.
    doubted = in_doubt(candidates) if scope.parts.embedding.is_default and is_in_latin_letters(query) else []
    if len(doubted) > 1 or any(needs_reading(one, scope.clearance) for one in doubted):
        answers = _answers(scope, query, doubted)
        candidates = by_fit([_with_fit(one, answers) for one in candidates])

    pairs = possible_updates([one for one in candidates if one.score])
    recollect(scope, [(one.revision, one.readable) for pair in pairs for one in pair])
    answered = reader.replaces([(earlier.readable, later.readable) for earlier, later in pairs]) if pairs else []
    guessed = [
        Update(earlier.revision, later.revision)
        for (earlier, later), answer in zip(pairs, answered, strict=True)
        if answer.sure is not Sure.NO
    ]
    # A question about certain days wants what was said then.
    ordered = lead_with_later(with_partners(candidates), [*settled_updates(candidates, query), *guessed], move=not days)
    ordered = [one for one in ordered if one.score]

    sensitive = [one for one in contenders(ordered) if withheld_kinds(one.revision, scope.clearance)]
    needs = {key: answer.needs_secret.sure for key, answer in _answers(scope, query, sensitive).items()}
    return [replace(one, needs_secret=needs[one.revision.key]) if one.revision.key in needs else one for one in ordered]


def _answers(scope: Scope, query: str, asked: Sequence[Candidate]) -> dict[int, Bearing]:
    recollect(scope, [(one.revision, one.readable) for one in asked])
    answers = scope.parts.reader.answers(query, [one.readable for one in asked]) if asked else []
    return {one.revision.key: answer for one, answer in zip(asked, answers, strict=True)}


def _with_fit(one: Candidate, answers: dict[int, Bearing]) -> Candidate:
    return replace(one, fit=answers[one.revision.key].fits) if one.revision.key in answers else one


def _part_to_read(text: str, query: str) -> str:
    start = focus(text, query) if len(text) > READ_CHARACTERS else 0
    return text[start : start + READ_CHARACTERS]


class Scored(NamedTuple):
    hit: Hit
    score: float


def _own_scores(hits: Sequence[Hit]) -> dict[int, float]:
    """By words and meaning. No note's score depends on a rule."""
    top_words = max([FUSION.convincing_words, *(hit.words for hit in hits if not hit.is_rule)])
    weight = FUSION.words_weight
    return {h.key: (1 - weight) * h.meaning + weight * min(h.words / top_words, FUSION.most_for_words) for h in hits}


def _by_words_alone(hits: Sequence[Hit]) -> list[Scored]:
    top = max((hit.words for hit in hits if not hit.is_rule), default=0.0) or FUSION.convincing_words
    return [Scored(hit, hit.words / top) for hit in hits if hit.words > 0]


def _fuse(
    hits: Sequence[Hit], own: Mapping[int, float], dialogue: Dialogue, favour: Mapping[int, float]
) -> list[Scored]:
    """The relevant hits, with what their dates and their places in a conversation add."""

    def is_relevant(hit: Hit) -> bool:
        least = FUSION.least_meaning_in_talk if dialogue.is_on_the_asker(hit.key) else FUSION.least_meaning
        return hit.words > 0 or hit.meaning >= least or favour.get(hit.key, 0.0) > FUSION.just_after

    scores = {hit.key: own[hit.key] for hit in hits if is_relevant(hit)}
    scores |= dialogue.scores(own, scores.keys())
    scores |= dialogue.followed_up(scores, {hit.key: hit.vector for hit in hits})
    gains = {key: favour[key] * dialogue.voice(key) for key in scores.keys() & favour.keys()}
    return [Scored(hit, scores[hit.key] + gains.get(hit.key, 0.0)) for hit in hits if hit.key in scores]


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

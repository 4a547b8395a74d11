"""What a turn's place in its conversation adds to its relevance: who speaks, and what it answers."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from heedful.core.notes import Revision, Source
from heedful.core.search import Hit, Vectors
from heedful.notes import cues, talk
from heedful.recall.calibration import DIALOGUE
from heedful.recall.words import words

_FOR_THE_ASSISTANTS_WORDS = re.compile(
    r"\byou(?:['’]\w+)? (?:\w+ )?(?:sa(?:y|id)|t(?:ell|old)|g[ai]ve|suggest|recommend|advi[sc]e|mention|explain"
    r"|wr[io]te|answer|repl|propos|list|draft|c[ao]me up|think|thought)"
    r"|\byour\b|\b(?:advice|suggestions?|recommend\w+|assistant)\b",
    re.IGNORECASE,
)
_SHORT_ANSWER = 4


def is_filler(revision: Revision) -> bool:
    return revision.thread is not None and not (revision.pinned or revision.level) and talk.is_filler(revision.text)


class Dialogue:
    """The turns among a search's hits. Only masked text is read, so nothing withheld moves a note."""

    def __init__(
        self, query: str, hits: Sequence[Hit], own: Mapping[int, float], load: Callable[[set[int]], dict[int, Revision]]
    ) -> None:
        self._before: dict[int, int] = {}
        self._after: dict[int, int] = {}
        for hit in hits:
            for first, second in (sorted((hit.key, neighbour)) for neighbour in hit.neighbours):
                self._after[first], self._before[second] = second, first
        promising = self._promising(own)
        self.revisions = load({*promising, *(self._before[key] for key in promising if key in self._before)})
        self._turns = {key: self.revisions[key] for key in promising}
        self._answers = {
            key for key in promising if key in self._before and talk.asks(self.revisions[self._before[key]].text)
        }
        self._wants_reply = bool(_FOR_THE_ASSISTANTS_WORDS.search(query))
        self._speakers = {key: talk.speaker(one.text) for key, one in self._turns.items()}
        self._is_question = talk.is_question(query)
        self._is_personal = talk.is_personal(query) and self._is_question
        asked = set(words(query))
        self._named = {name for name in set(self._speakers.values()) if name and asked.intersection(words(name))}

    def _promising(self, own: Mapping[int, float]) -> list[int]:
        """The turns that are worth reading, by their own scores and those around them."""
        turns = self._before.keys() | self._after.keys()
        ranked = sorted(turns, key=lambda key: (-own[key] - self._from_around(key, own, is_answer=True), key))
        return ranked[: max(DIALOGUE.read, len(turns) // 4)]

    def _from_around(self, key: int, own: Mapping[int, float], *, is_answer: bool) -> float:
        before, after = self._before.get(key, 0), self._after.get(key, 0)
        share = DIALOGUE.of_question if is_answer else DIALOGUE.of_turn_before
        beside = max(share * own.get(before, 0.0), DIALOGUE.of_turn_after * own.get(after, 0.0))
        further = max(own.get(self._before.get(before, 0), 0.0), own.get(self._after.get(after, 0), 0.0))
        return beside + DIALOGUE.of_next_but_one * further

    def passes_over(self, key: int) -> bool:
        """Filler, and the turns that were not worth reading. A yes or a no after a question is an answer."""
        if (turn := self._turns.get(key)) is None:
            return key in self._before or key in self._after
        return is_filler(turn) and not (key in self._answers and talk.says_yes_or_no(turn.text))

    def scores(self, own: Mapping[int, float], relevant: Collection[int]) -> dict[int, float]:
        """Of the turns that are relevant, or next to one that is."""
        shared = {key: own[key] for key in relevant}
        best: defaultdict[str | None, float] = defaultdict(float)
        for key, turn in self._turns.items():
            best[turn.thread] = max(best[turn.thread], shared.get(key, 0.0))
        scores = {}
        for key, turn in self._turns.items():
            if any(near in shared for near in (key, self._before.get(key), self._after.get(key))):
                total = own[key] + self._from_around(key, shared, is_answer=key in self._answers)
                total += DIALOGUE.of_thread * best[turn.thread] + DIALOGUE.personal * talk.is_personal(turn.text)
                total += DIALOGUE.news * cues.tells_of_change(turn.text)
                scores[key] = DIALOGUE.scale * total * self.voice(key)
        return scores

    def followed_up(self, scores: Mapping[int, float], vectors: Mapping[int, Vectors]) -> dict[int, float]:
        """What the asker said later on the best turn's subject, which is often put in none of the question's words."""
        own = [key for key in self._turns if key in scores and self._turns[key].source is Source.USER]
        if not (own and self._is_question) or self._named:
            return {}
        lead = self._turns[max(own, key=lambda key: scores[key])]
        raised = {
            key: scores[key] + DIALOGUE.follow_up * float(vectors[key] @ vectors[lead.key])
            for key in own
            if self._turns[key].at > lead.at and self._turns[key].thread != lead.thread
        }
        # It never passes that turn: only a link says that it replaces it.
        return {key: max(scores[key], min(score, 0.99 * scores[lead.key])) for key, score in raised.items()}

    def voice(self, key: int) -> float:
        """A question is mostly about the person that it names, or else about the user."""
        if key not in self._turns:
            return 1.0
        if self._named and self._speakers[key] not in self._named:
            return DIALOGUE.other_speaker
        return DIALOGUE.other_speaker if self._turns[key].source is Source.AGENT and not self._wants_reply else 1.0

    def __contains__(self, key: int) -> bool:
        return key in self._turns

    def is_on_the_asker(self, key: int) -> bool:
        turn = self._turns.get(key)
        return self._is_personal and turn is not None and turn.source is Source.USER and talk.is_personal(turn.text)

    def partner(self, key: int) -> int | None:
        """The turn without which this one says little: a bare question's answer, or a short answer's question."""
        if (turn := self._turns.get(key)) is None:
            return None
        after = self._after.get(key)
        if after in self._answers and (self._wants_reply or talk.only_asks(turn.text)):
            return after
        is_short = len(words(talk.spoken(turn.text))) <= _SHORT_ANSWER
        return self._before[key] if key in self._answers and (is_short or turn.source is Source.AGENT) else None

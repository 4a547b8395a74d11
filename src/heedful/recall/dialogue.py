"""What a turn's place in its conversation adds to its relevance: who speaks, and what it answers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from heedful.core.notes import Revision, Source
from heedful.core.search import Hit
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

    def __init__(self, query: str, hits: Sequence[Hit], revisions: Mapping[int, Revision]) -> None:
        self._turns = {key: one for key, one in revisions.items() if one.thread is not None and one.level is None}
        self._before: dict[int, int] = {}
        self._after: dict[int, int] = {}
        for hit in hits:
            for neighbour in hit.neighbours:
                first, second = sorted((hit.key, neighbour), key=lambda key: revisions[key].ordinal)
                self._after[first], self._before[second] = second, first
        self._answers = {key for key, before in self._before.items() if talk.asks(revisions[before].text)}
        self._wants_reply = bool(_FOR_THE_ASSISTANTS_WORDS.search(query))
        self._speakers = {key: talk.speaker(one.text) for key, one in self._turns.items()}
        self._is_personal = talk.is_personal(query) and talk.is_question(query)
        asked = set(words(query))
        self._named = {name for name in set(self._speakers.values()) if name and asked.intersection(words(name))}

    def scores(self, own: Mapping[int, float], faint: Mapping[int, float]) -> dict[int, float]:
        """Of the turns that are relevant, or next to one that is. `faint` is what the others have by themselves."""
        best: defaultdict[str | None, float] = defaultdict(float)
        for key, turn in self._turns.items():
            best[turn.thread] = max(best[turn.thread], own.get(key, 0.0))
        scores = {}
        for key, turn in self._turns.items():
            before, after = self._before.get(key, 0), self._after.get(key, 0)
            if not own.keys() & {key, before, after}:
                continue
            share = DIALOGUE.of_question if key in self._answers else DIALOGUE.of_turn_before
            beside = max(share * own.get(before, 0.0), DIALOGUE.of_turn_after * own.get(after, 0.0))
            further = max(own.get(self._before.get(before, 0), 0.0), own.get(self._after.get(after, 0), 0.0))
            total = own.get(key, faint[key]) + beside + DIALOGUE.of_next_but_one * further
            total += DIALOGUE.of_thread * best[turn.thread] + DIALOGUE.personal * talk.is_personal(turn.text)
            total += DIALOGUE.news * cues.tells_of_change(turn.text)
            scores[key] = DIALOGUE.scale * total * self._voice(key)
        return scores

    def _voice(self, key: int) -> float:
        """A question is mostly about the person that it names, or else about the user."""
        if self._named and self._speakers[key] not in self._named:
            return DIALOGUE.other_speaker
        return DIALOGUE.other_speaker if self._turns[key].source is Source.AGENT and not self._wants_reply else 1.0

    def __contains__(self, key: int) -> bool:
        return key in self._turns

    def is_on_the_asker(self, key: int) -> bool:
        turn = self._turns.get(key)
        return self._is_personal and turn is not None and turn.source is Source.USER and talk.is_personal(turn.text)

    def is_filler(self, key: int) -> bool:
        """A yes or a no after a question is an answer."""
        turn = self._turns.get(key)
        return turn is not None and is_filler(turn) and not (key in self._answers and talk.says_yes_or_no(turn.text))

    def partner(self, key: int) -> int | None:
        """The turn without which this one says little: a bare question's answer, or a short answer's question."""
        if (turn := self._turns.get(key)) is None:
            return None
        after = self._after.get(key)
        if after in self._answers and (self._wants_reply or talk.only_asks(turn.text)):
            return after
        is_short = len(words(talk.spoken(turn.text))) <= _SHORT_ANSWER
        return self._before[key] if key in self._answers and (is_short or turn.source is Source.AGENT) else None

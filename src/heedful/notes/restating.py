"""Whether a later statement replaces an earlier one. The reader's guess is weighed with what the words make plain."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from heedful.core.answers import Answer, Sure
from heedful.core.findings import UNSETTLED
from heedful.core.notes import WHOLE, Revision, Source
from heedful.core.search import Vectors
from heedful.core.text import passages, sentence_spans
from heedful.notes import cues, slots, talk
from heedful.recall.calibration import SETTLING
from heedful.recall.words import words

_MOST_STATEMENTS = 40
_READ_CHARACTERS = 600
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUES = {
    "date": re.compile(rf"\b\d\d?(?:st|nd|rd|th)?(?: of)? {_MONTH}|\b{_MONTH} \d\d?(?!\d)", re.IGNORECASE),
    "time": re.compile(r"\b\d\d?(?::\d\d| ?[ap]m\b)", re.IGNORECASE),
    "price": re.compile(r"[$£€¥₹] ?\d[\d,.]*\d|[$£€¥₹] ?\d"),
    "weekly": re.compile(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day(?=s| (?:morn|aftern|even|night))", re.I),
}
_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z][\w-]+|\d[\d:.,]*\d|\d")
_LIGHT = frozenset(
    words(
        """get got go going went make made take took run use keep put come came need want like think know day week month
        year time today now new old last next one two all also up out off back over still really good thing every"""
    )
)
_OTHERS = (
    "sister|brother|mum|mom|mother|dad|father|parents|son|daughter|wife|husband|partner|friend|neighbou?r|colleague"
    "|cousin|aunt|uncle|niece|nephew|gran|grandma|grandpa|girlfriend|boyfriend|flatmate|roommate"
)
_SUBJECT = re.compile(
    rf"(?:(?:and|so|but|also|oh|well|actually|anyway|btw),? )*"
    rf"(?:(?P<self>i|we)\b|(?:my|our) (?:\w+ )?(?P<other>{_OTHERS})\b)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:the )?([a-z]+) #?([a-z]*-?\d[\w-]*)", re.IGNORECASE)
_NAMED = re.compile(r"([A-Z][a-z]+)((?:['’]s)? (?:now )?\w+)(.*)", re.DOTALL)
_HOLDS_MANY = re.compile(
    r"\b(?:allerg\w+|(?:i|we) (?:\w+ )?(?:like|love|enjoy|hate|speak|play|collect|visited|have an?|own an?))\b", re.I
)
_ENDS = re.compile(r"\b(?:not|no longer|any ?more|instead|stopped|quit|(?:gave|given) up|sold|switched)\b|n['’]t", re.I)
_OWNER = re.compile(
    r"(?:user|owner|author|speaker|person|customer|client|patient|account|tenant|org|team|agent)(?:_?(?:id|name))?",
    re.I,
)
_HANDS_OVER = re.compile(r"\b(?:(?:taken|took|taking) over|instead|replac\w+)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    revision: Revision
    sentence: int
    """Its number among the note's sentences, or WHOLE."""
    sentences: int
    text: str = field(repr=False)
    vector: Vectors = field(repr=False)
    borrows: bool = False
    """The vector is that of the passage around it."""

    @property
    def place(self) -> tuple[int, int]:
        return self.revision.key, self.sentence

    @cached_property
    def changes(self) -> bool:
        return cues.tells_of_change(self.text)

    @cached_property
    def gives_a_value(self) -> bool:
        return cues.gives_a_value(self.text)

    @cached_property
    def slots(self) -> dict[str, frozenset[str]]:
        return slots.filled(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words(self.text))

    @cached_property
    def speaker(self) -> str | None:
        return talk.speaker(self.revision.text) if self.revision.thread else None


def statements(revision: Revision, text: str, vectors: Vectors) -> list[Statement]:
    """What a note states. `text` is its readable text, and `vectors` are those of its index entry."""
    spans, parts, apart = sentence_spans(text), passages(text), talk.told_apart(text)
    own = dict(zip(apart, vectors[len(parts) :], strict=True)) if len(vectors) == len(parts) + len(apart) else {}
    if len(spans) == 1 or (len(spans) == 2 and revision.thread is None and not apart):
        states = any(talk.is_statement(text[start:end]) for start, end in spans)
        said = talk.spoken(text) if revision.thread else text
        return [Statement(revision, WHOLE, len(spans), said[:_READ_CHARACTERS], vectors[0])] if states else []
    found, passage, passage_end = [], 0, len(parts[0])
    for number, (start, end) in enumerate(spans):
        while start >= passage_end:
            passage += 1
            passage_end += len(parts[passage])
        if talk.is_statement(said := text[start:end][:_READ_CHARACTERS]):
            vector = own.get(number, vectors[min(passage, len(vectors) - 1)])
            found.append(Statement(revision, number, len(spans), talk.spoken(said), vector, number not in own))
    return sorted(found, key=lambda one: not (one.changes or talk.is_personal(one.text)))[:_MOST_STATEMENTS]


def nearness(earlier: Statement, later: Statement, cosine: float) -> float | None:
    """How much speaks for the two being about one thing. None if the later cannot be taken to replace the earlier."""
    if cosine >= SETTLING.near_in_a_slot and _fill_one_slot(earlier, later):
        return SETTLING.in_one_slot
    if cosine < _least_cosine(earlier, later):
        return None
    shares_a_word = bool(earlier.words & later.words - _LIGHT)
    needs_a_word = not later.changes or earlier.borrows or later.borrows or earlier.revision.level
    if (needs_a_word and not shares_a_word) or not _may_replace(earlier, later):
        return None
    shared = shares_a_word + _give_other_values(earlier.text, later.text)
    return SETTLING.cosine_weight * (min(cosine, SETTLING.plainly_near) - SETTLING.near) + SETTLING.in_common * shared


def strength(earlier: Statement, later: Statement, near: float, answer: Answer) -> float | None:
    """None unless the later replaces the earlier. Of several earlier statements, it replaces the strongest."""
    total, is_near = near + answer.rank, float(earlier.vector @ later.vector) >= SETTLING.near_in_talk
    if earlier.revision.level and cues.permits(later.text):
        return max(total, 0.0)
    if _fill_one_slot(earlier, later):
        return max(total, near)
    if not later.changes:
        return total if answer.sure >= (Sure.PERHAPS if is_near else Sure.YES) else None
    # Talk names its subject less plainly than a note that was written to be kept.
    is_enough = total >= (SETTLING.enough_in_talk if later.revision.thread or is_near else SETTLING.enough)
    return total if is_enough else None


def _fill_one_slot(earlier: Statement, later: Statement) -> bool:
    """Two homes, or two dentists. That needs no guess, if the words are a person's own."""
    notes = earlier.revision, later.revision
    if any(one.level or not one.source.outranks(Source.AGENT) for one in notes):
        return False
    return slots.differ(earlier.slots, later.slots) and _is_meant(earlier, later) and not cues.adds(later.text)


def _is_meant(earlier: Statement, later: Statement) -> bool:
    """Whether the later says how things now are, for the same person."""
    if earlier.speaker != later.speaker or _belong_apart(earlier.revision, later.revision):
        return False
    is_rumour = any(finding.kind == UNSETTLED for finding in later.revision.findings)
    return not (is_rumour or cues.is_unreal(later.text) or cues.is_of_the_past(later.text))


def _least_cosine(earlier: Statement, later: Statement) -> float:
    old, new = earlier.revision, later.revision
    if any(one.thread and not one.source.outranks(Source.AGENT) for one in (old, new)):
        return SETTLING.near_in_replies
    if old.level:
        return SETTLING.near_a_rule
    if later.changes:
        return SETTLING.near_with_cue
    # People repeat themselves in talk, and notes with one time do not say which of them came later.
    return SETTLING.near_in_talk if new.thread or old.at == new.at else SETTLING.near


def _may_replace(earlier: Statement, later: Statement) -> bool:
    if not _is_meant(earlier, later):
        return False
    if earlier.revision.level:
        # Only a person can lift a rule, so only a person's word is a reason to offer that.
        return later.revision.source.outranks(Source.AGENT) and (later.changes or cues.permits(later.text))
    if _is_chatter(earlier, later):
        return False
    if later.words <= earlier.words and not _negates(earlier, later):
        return False
    if later.revision.level or cues.adds(later.text):
        return False
    if _HOLDS_MANY.search(earlier.text) and _HOLDS_MANY.search(later.text) and not _ENDS.search(later.text):
        return False
    if (
        earlier.slots.keys() & later.slots
        and not slots.differ(earlier.slots, later.slots)
        and not _negates(earlier, later)
    ):
        return False
    if cues.is_of_one_occasion(earlier.text) and not earlier.changes and not later.changes:
        return False
    return not (_are_about_others(earlier.text, later.text) or _agree(earlier, later))


def _is_chatter(earlier: Statement, later: Statement) -> bool:
    """Most talk states nothing that could stop being so, and a story about one day replaces nothing."""
    is_a_fact = earlier.gives_a_value or (talk.is_personal(earlier.text) and not cues.tells_a_feeling(earlier.text))
    if earlier.revision.thread and not is_a_fact:
        return True
    if later.revision.thread is None:
        return False
    if later.changes:
        return cues.tells_a_feeling(later.text) and not (earlier.gives_a_value or later.gives_a_value)
    return cues.is_of_one_occasion(later.text) or not (earlier.gives_a_value and later.gives_a_value)


def _belong_apart(one: Revision, other: Revision) -> bool:
    """In other projects, or with metadata that gives them other owners, as where one namespace serves many users."""
    owners = (name for name in one.metadata.keys() & other.metadata.keys() if _OWNER.fullmatch(name))
    in_other_projects = bool(one.project and other.project) and one.project != other.project
    return in_other_projects or any(one.metadata[name] != other.metadata[name] for name in owners)


def _negates(earlier: Statement, later: Statement) -> bool:
    return bool(_ENDS.search(earlier.text)) != bool(_ENDS.search(later.text))


def _agree(earlier: Statement, later: Statement) -> bool:
    """After "I live in Leeds", "We moved to Leeds" names nothing new."""
    named = set(_NAME_OR_NUMBER.findall(later.text))
    same_names = bool(named) and named == set(_NAME_OR_NUMBER.findall(earlier.text))
    return same_names and len(later.words - earlier.words - _LIGHT) <= 1 and not _negates(earlier, later)


def _are_about_others(earlier: str, later: str) -> bool:
    """Whether they plainly have different subjects: I and my sister, rooms 4 and 5, Ana and Bo."""
    if (one := _SUBJECT.match(earlier)) and (other := _SUBJECT.match(later)):
        return (one["other"] or "").lower() != (other["other"] or "").lower() and not _HANDS_OVER.search(later)
    if (one := _NUMBERED.match(earlier)) and (other := _NUMBERED.match(later)) and one[1].lower() == other[1].lower():
        return one[2] != other[2] and bool(words(one[1]))
    if (one := _NAMED.match(earlier)) and (other := _NAMED.match(later)) and words(one[1]) and words(other[1]):
        same_verb = one[2].replace(" now", "") == other[2].replace(" now", "")
        return (
            one[1] != other[1] and same_verb and not set(words(one[3])) <= set(words(other[3])) and bool(words(one[2]))
        )
    return False


def _give_other_values(earlier: str, later: str) -> bool:
    """Whether both give a date, a time, a price or a day of the week, and not the same one."""
    pairs = ((set(kind.findall(earlier.lower())), set(kind.findall(later.lower()))) for kind in _VALUES.values())
    return any(old and new - old for old, new in pairs)

"""A password or a code in a sentence: a cue, and the word near it that is the value."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

from heedful.core.findings import Finding
from heedful.core.handles import HANDLE
from heedful.core.text import sentence_spans
from heedful.detectors import cues, names, values
from heedful.detectors.assignments import quoted_at
from heedful.detectors.protocol import value

_UNSPACED = r"\u3000-\ud7af\uff00-\uffef"
_START = re.compile(rf"[^\s{_UNSPACED}(—]|「")
_WORD = re.compile(rf"[^\s{_UNSPACED}—]++")
_DIGITS = re.compile(
    r"[#*]?[A-Z]?\d{1,10}+(?:[ -]\d{1,4}\b){0,7}[A-Z]?(?=[#*!?]?(?:[.,;:)\"'”]*(?:\s|$)|[^\x00-\u2fff]))"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-\d\d?-\d{4}|(?:19|20)\d\d-(?:19|20)?\d\d")
_CLAUSE_END = re.compile(r"\s*(?:$|[.,;!)，。(]|[-–—] |(?:and|but|if|so|now|with|all|und|et|y|e|en|です)\b)")
_AS_THE_CUE = re.compile(
    r"\W{0,2} (?:is|was|as|for|ist|als|est|comme|es|como|é) (?:the|my|our|your|his|her|their|a|das|mein|le|la|het)?"
    r" ?(?:[\w'’-]+ ){0,3}$",
    re.IGNORECASE,
)
_PHRASE = re.compile(
    r"(?i:pass ?phrase|password|seed phrase|recovery (?:phrase|words)|mnemonic)(?: (?:for|to|on) [^.,:]{1,40}?)?"
    r"(?: is:?| are:?|:) ([a-z]{2,15}(?: [a-z]{2,15}){3,23})(?= ?(?:[.,;(]|$))"
)
_AGAIN = re.compile(r"\b(?:one|it|new|old)\b", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r"[,;]|\b(?:and|but|because|so|which|that|when|if|und|et|y)\b", re.IGNORECASE)
_LOGIN = re.compile(r"\b(?:user(?:name)?|log(?:ged)? ?in|sign in|account|wi-?fi|network|ssid)\b", re.IGNORECASE)
_REACH = 90
_GROUPS = {
    "password": cues.PASSWORD,
    "token": cues.TOKEN,
    "code": cues.CODE,
    "any_code": cues.ANY_CODE,
    "lock": cues.LOCK,
}


@dataclass(frozen=True, slots=True)
class Word:
    """A word, a quoted string or a group of digits."""

    start: int
    end: int
    text: str
    quoted: bool = False

    @property
    def is_code(self) -> bool:
        digits = sum(map(str.isdigit, self.text))
        return 3 <= digits <= 12 and bool(_DIGITS.fullmatch(self.text)) and not _DATE.fullmatch(self.text)


def words(text: str, start: int, end: int) -> Iterator[Word]:
    while first := _START.search(text, start, end):
        start = first.start()
        if (inside := quoted_at(text, start)) and inside[1] - inside[0] <= 200:
            yield Word(*inside, text[inside[0] : inside[1]], quoted=True)
            start = inside[1] + 1
        elif match := _DIGITS.match(text, start, end) or _WORD.match(text, start, end):
            word = values.trimmed(match[0].removesuffix("?"))
            word = word.partition(",")[0] if re.search(r",[^\W\d]{2}", word) else word
            yield Word(start, start + len(word), word)
            start = match.end()
        else:
            start += 1


def find(text: str) -> Iterator[Finding]:
    seen = _Cues(text)
    earlier = 0
    for start, end in sentence_spans(text) if seen.any else ():
        if seen.within(earlier, end):
            yield from _phrases(text, start, end)
            for word in words(text, start, end):
                if _is_value(_Place(text, word, start, end, earlier, seen)):
                    yield value("credential", word.start, word.end)
        earlier = start


def _phrases(text: str, start: int, end: int) -> Iterator[Finding]:
    """Unquoted passphrases: several words that make no sentence."""
    for match in _PHRASE.finditer(text, start, end):
        if not values.is_grammar(match[1]) and not cues.STATE.fullmatch(
            match[1].split()[0] if match[1].count(" ") < 5 else ""
        ):
            yield value("credential", *match.span(1))


class _Cues:
    """Where a text's cues are, by group."""

    def __init__(self, text: str) -> None:
        # A handle names its kind, which is no cue.
        text = HANDLE.sub(lambda handle: " " * len(handle[0]), text)
        self._spans = {group: [one.span() for one in pattern.finditer(text)] for group, pattern in _GROUPS.items()}
        self.any = any(self._spans.values())

    def before(self, group: str, position: int, limit: int) -> tuple[int, int] | None:
        spans = self._spans[group]
        at = bisect(spans, (position, 0))
        found = [one for one in spans[max(0, at - 2) : at] if one[1] <= position]
        return found[-1] if found and found[-1][0] >= limit else None

    def after(self, group: str, position: int, limit: int) -> tuple[int, int] | None:
        spans = self._spans[group]
        at = bisect(spans, (position, 0))
        return spans[at] if at < len(spans) and spans[at][0] < limit else None

    def within(self, start: int, end: int) -> bool:
        return any(self.after(group, start, end) for group in _GROUPS)


@dataclass(frozen=True, slots=True)
class _Place:
    """A word in its sentence, which runs from `start` to `end`. The sentence before starts at `earlier`."""

    text: str
    word: Word
    start: int
    end: int
    earlier: int
    cues: _Cues

    @property
    def lead(self) -> str:
        lead = self.text[max(self.start, self.word.start - _REACH) : self.word.start]
        return lead.rstrip("\"'`“„«‘「*(") if self.word.quoted or lead.endswith("(") else lead

    @property
    def tail(self) -> str:
        return self.text[self.word.end : min(self.end, self.word.end + _REACH)]

    @property
    def linked(self) -> bool:
        return bool(cues.LINK.search(self.lead[-24:]))

    @property
    def labelled(self) -> bool:
        return is_labelled(self.text, self.word)

    def since(self, group: str) -> str | None:
        """What stands between the last such cue in the sentence and the word."""
        cue = self.cues.before(group, self.word.start, max(self.start, self.word.start - _REACH))
        return self.text[cue[1] : self.word.start] if cue else None

    def named_after(self, group: str) -> bool:
        """As in "4719 is the door code"."""
        cue = self.cues.after(group, self.word.end, min(self.end, self.word.end + 50))
        return bool(cue and _AS_THE_CUE.match(self.text[self.word.end : cue[0]]))

    def in_sight(self, group: str) -> bool:
        return bool(self.cues.after(group, max(self.earlier, self.word.start - 200), min(self.end, self.word.end + 60)))

    def refers_back(self, group: str) -> bool:
        """As in "I changed the password. It is now ..."."""
        cue = self.cues.before(group, self.start, max(self.earlier, self.word.start - 200))
        return bool(cue and self.linked and _AGAIN.search(self.lead[-24:]))


def _is_value(place: _Place) -> bool:
    word = place.word
    if len(word.text) < 3:
        return False
    if word.is_code:
        return _is_code(place)
    # A pair such as user=amy has a name of its own, and is read as an assignment.
    if not word.quoted and re.match(r"(?:.*[;&])?[\w.-]{1,60}[=:][^=]|[=:]|-[a-zA-Z-]|<\w|\{", word.text):
        return False
    if word.quoted or values.is_chosen(word.text):
        found = _is_password(place) or _is_token(place) or _is_lettered_code(place)
    else:
        found = _is_plain_password(place)
    return found and not values.stands_in(word.text, literal=word.quoted or word.text[0] in "$@!&*")


def _adjoins(between: str | None) -> bool:
    return between is not None and not re.search(r"[\w.,;]", between)


def _is_password(place: _Place) -> bool:
    word, between = place.word, place.since("password")
    if word.quoted and not values.is_chosen(word.text):
        said = _adjoins(between) and between != '"' and "`" not in (between or "")
        tied = between is not None and place.linked and _still_about_it(between) and not _is_code_span(place)
        return (said or tied or place.named_after("password")) and names.is_secret("password", word.text)
    if place.named_after("password") or place.refers_back("password") or _adjoins(between):
        return not cues.UNIT.match(place.tail)
    if between is None or _names_another(place):
        return False
    return place.linked or (is_strong(word.text) and (not place.labelled or place.lead.endswith("from ")))


def _is_code_span(place: _Place) -> bool:
    return place.text[place.word.start - 1] == "`" and bool(re.search(r"[_ ./(-]", place.word.text))


def _names_another(place: _Place) -> bool:
    """As in "the password is on the fridge and the network is Attic5"."""
    clause = _NEW_CLAUSE.split(place.lead)[-1]
    return bool(cues.OTHER_SUBJECT.search(clause)) and not cues.PASSWORD.search(clause)


def _still_about_it(between: str) -> bool:
    """Whether the cue is still what the sentence speaks of."""
    clauses = _NEW_CLAUSE.split(between)
    if len(clauses) > 1:
        return bool(re.search(r"\bone\b", clauses[-1]))
    return bool(cues.QUALIFIER.match(between))


def _is_plain_password(place: _Place) -> bool:
    """An ordinary word, as in "the wifi password is clementine." It must end its clause, and describe nothing."""
    word = place.word.text.rstrip("!")
    if len(word) < 5 or not re.fullmatch(r"[^\W\d]+(?:[-_.][^\W\d]+)*", word) or values.is_ordinary(word):
        return False
    between = place.since("password")
    if between is None or not (between == " " or _still_about_it(between)) or not _CLAUSE_END.match(place.tail):
        return False
    # As in "user amy, password seagull".
    if (
        between == " "
        and re.search(r"(?:[,/(]|\b(?:with|and)(?: the)?) ?\w+ $", place.lead)
        and _LOGIN.search(place.lead)
    ):
        return not (cues.STATE.fullmatch(word) or cues.ABOUT.fullmatch(word) or values.is_setting(word))
    # After a bare colon it is an assignment, whose reader knows code from configuration.
    if re.fullmatch(r"\W*[:=]\s*", between) or not (cues.COPULA.search(place.lead) or cues.CHANGE.search(place.lead)):
        return False
    described = cues.STATE.fullmatch(word) and len(word) < 14 and not re.search(r"[a-z][A-Z]", word)
    return not (described or values.is_setting(word) or word.count("-") == 1)


def _is_token(place: _Place) -> bool:
    word, between = place.word.text, place.since("token")
    if not (is_strong(word) and (between is not None or place.named_after("token"))) or _names_another(place):
        return False
    cue = place.lead[: len(place.lead) - len(between or "")].lower()
    if re.search(r"(?:public|primary|foreign|cache|sort|idempotency|partition|host|page) \w+$", cue):
        return False
    if re.search(r"(?:log|sign)\w*[ -]?(?:in|on)s?$|cred\w*$", cue):
        return bool(re.search(r"(?:/|\band|\bwith|\busing) $", place.lead)) or values.is_random(word)
    if not values.is_random(word) and re.search(r"(?<!api )(?<!licen[cs]e )(?<!secret )keys?$", cue):
        return False
    return between is None or _adjoins(between) or (place.linked and _still_about_it(between))


def _is_lettered_code(place: _Place) -> bool:
    between = _since_code(place)
    tied = between is not None and (_adjoins(between) or (place.linked and _still_about_it(between)))
    return tied and len(place.word.text) <= 24 and bool(re.fullmatch(r"[\w#*-]*\d[\w#*-]*", place.word.text))


def _since_code(place: _Place) -> str | None:
    if (between := place.since("code")) is not None:
        return between
    between = place.since("any_code")
    if between is None or not place.in_sight("lock"):
        return None
    around = place.lead[: len(place.lead) - len(between)].split()[-2:-1] + between.split()[:2]
    return None if any(cues.NOT_SECRET.fullmatch(one.removeprefix("d'")) for one in around) else between


def _is_code(place: _Place) -> bool:
    keyed = any(
        not place.lead[one.end() :].strip() for one in cues.KEYING.finditer(place.lead[-24:].rjust(len(place.lead)))
    )
    if cues.UNIT.match(place.tail) or (place.labelled and not keyed and not _is_changed_from(place)):
        return False
    digits = sum(map(str.isdigit, place.word.text))
    betweens = [one for one in (_since_code(place), place.since("password")) if one is not None]
    if betweens:
        between = min(betweens, key=len)
        if _adjoins(between) or keyed or _is_changed_from(place):
            return digits >= 4 or place.in_sight("lock")
        if place.linked:
            about = not _NEW_CLAUSE.search(between) or bool(_AGAIN.search(_NEW_CLAUSE.split(between)[-1]))
            return (digits >= 4 or place.in_sight("lock")) and (about or _is_another_lock(place))
        is_year = re.fullmatch(r"(?:19|20)\d\d", place.word.text)
        return digits >= 4 and not is_year and len(between) < 30 and not re.search(r"\w\w[,;] \w", between)
    if digits < 4:
        return False
    if any(place.named_after(group) or place.refers_back(group) for group in ("code", "password")):
        return True
    if place.in_sight("lock") and (place.named_after("any_code") or place.refers_back("any_code")):
        return True
    return (
        keyed and (place.in_sight("lock") or place.in_sight("code")) and not re.search(r"dial|press", place.lead[-8:])
    )


def _is_changed_from(place: _Place) -> bool:
    return bool(re.search(r"\b(?:changed?|reset|went)\b.{0,40} from $", place.lead)) and place.tail.startswith(" to ")


def _is_another_lock(place: _Place) -> bool:
    """As in "the gate code is 1234 and the shed is 5678"."""
    return bool(cues.LOCK.search(_NEW_CLAUSE.split(place.lead)[-1]))


def is_labelled(text: str, word: Word) -> bool:
    """Whether the words around it make it a quantity, or say which room, order or user is meant."""
    return bool(cues.LABEL.search(text[max(0, word.start - 24) : word.start]) or cues.UNIT.match(text, word.end))


def is_strong(word: str) -> bool:
    """Whether it looks like a password with no cue beside it: no mere name with a number, such as "web01"."""
    if values.is_random(word):
        return True
    signs = bool(re.search(r"[#@$%^&*+!?~]", word))
    named = re.fullmatch(r"[A-Z]+-\d+|[a-z\d]+(?:[-_/][a-z\d]+)+|.*[/(\[].*", word)
    return values.is_chosen(word) and len(word) >= (6 if signs else 7) and not named

"""Finds what each part of a note orders: to refrain, to ask first, or to do a thing in one way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from heedful.rules.derive.marking import MARK, MARKS
from heedful.rules.derive.rewording import reworded
from heedful.rules.derive.sentences import Part
from heedful.rules.derive.wording import AGENT, APPROVAL, CONSENT, CREATES, EDITS, WHEN_ASKED, pattern, split_verb


class Stance(Enum):
    FORBID = auto()
    ASK = auto()
    ALLOW = auto()
    """Named as the exception, or as what to do instead."""
    PRESCRIBE = auto()


@dataclass(frozen=True, slots=True)
class Order:
    stance: Stance
    phrase: str
    """The deed, such as "run X or Y in production"."""
    setting: str = ""
    """What came before it and may narrow it, such as "in web/" or "when reviewing"."""
    soft: bool = False
    """It only says to avoid."""


_NEVER = (
    r"(?:never(?:,? ever,?)?|do not(?:, under any circumstances,)?|it(?: is|'s) (?:\w+ly )?forbidden to|don'?t|"
    r"(?:must|should|shall|may|will) (?:not|never)|(?:must|should)n't"
    r"|(?:are|is) (?:not|never) (?:allowed|permitted|authori[sz]ed) to|(?:are|is) (?:\w+ly )?"
    r"(?:forbidden|prohibited) (?:to|from)"
    rf"|under no circumstances?(?: (?:should|may|must|are) {AGENT}(?: to)?)?|(?:make sure|be sure|remember) "
    r"(?:not to|to never))"
)
_ASK = (
    rf"(?:(?:ask|check(?= )|confirm(?= )|consult)(?: with)?(?: (?:me|us|(?:the|a) \w+|user))?(?: first)?"
    rf"(?: for (?:[\w'-]+ ){{0,2}}{APPROVAL})?"
    rf"|(?:get|obtain|seek|request|requires?|needs?|wait for|await) (?:[\w'-]+ ){{0,3}}{APPROVAL}"
    r"(?: from (?:\w+ )?\w+)?)"
    r"(?: first)?"
)
_OPENING = (
    rf"(?:(?:{AGENT}|please|always|(?:must|should)(?! not)|need to|but|so|and|then|also|important|absolutely"
    r"|stop and),? )*"
)
_MARKER = pattern(
    rf"(?:^|(?<=, )|(?<= )(?=(?:and|but|so) )){_OPENING}"
    rf"(?:(?P<never>{_NEVER}|(?<=you )can(?:not|'t))|(?P<avoid>avoid|refrain from|try not to)"
    rf"|(?P<ask>{_ASK} (?:before|prior to)(?: you)?)|(?P<not>not|no)(?= ))(?: |$)"
    r"| (?P<rather>instead of|rather than) "
)
_ASKS_AFTER = pattern(rf"before (?:you )?(.+?), {_OPENING}{_ASK}\b.*")
_ASKS = pattern(rf"{_OPENING}{_ASK}(?: before (?:doing so|you do))?")
_ONLY_IF_ASKED = pattern(rf"{_OPENING}(?:only (.+?)|(.+?) only) (?:when|if|after|with|on|upon|once) {WHEN_ASKED}.*")
_NEEDS_APPROVAL = pattern(
    rf"(.+?) (?:always )?(?:requires?|needs?|must have) (?:[\w'-]+ ){{0,3}}{APPROVAL}(?: first| from .*)?"
    r"|(.+?) must be (?:\w+ly )?(?:approved|confirmed|signed off)(?: first| by .*)?"
)
_PERSON = r"(?:me|(?:the |a )?(?:user|human|maintainer|developer)s?)"
_LEFT_TO_PEOPLE = pattern(
    rf"(?:always )?(?:(?:let {_PERSON}|only (?:ci|{_PERSON}) (?:may|can|should)) (.+)|leave (.+) to {_PERSON})"
)
_BANNED = r"(?:\w+ly )?(?:forbidden|prohibited|banned|disallowed|off[- ]limits|not (?:allowed|permitted)|never allowed)"
_IS_BANNED = pattern(rf"(.+?) (?:is|are) (?:(?P<fixed>read-only|immutable)|{_BANNED})(?P<tail>(?: .*)?)")
_IS_THEIRS = pattern(
    rf"({MARKS}) (?:is|are) (?:only for (?:ci|{_PERSON})|for (?:ci|{_PERSON}) only)"
    r"|the (?:human )?user (?:will handle|handles) (?:all )?(commits|pushes|deployments|deploys|merges)"
)
_KEPT_AS_IS = pattern(r"(?:leave (.+) (?:alone|untouched)|treat (.+) as (?:read-only|immutable))(.*)")
_MANAGED_WITH = pattern(
    rf"(?:(?:this|the) \w+ uses|we use) ({MARK}) (?:as (?:\w+ )?package manager|for [\w ]*"
    r"(?:package|dependency) management)"
)
_IS_GENERATED = pattern(rf"(.*{MARK}(?: \w+)?) (?:is|are) (?:auto-?|\w+ly )?generated\b[^,]*|auto-?generated\b[^,]*")
_PASSIVE = pattern(
    r"(?:(?P<subject>.+?) (?:(?:is|are) .+ and )?)?(?:(?:must|should|may|shall) (?:not|never)|(?:is|are) not to) be "
    r"(?P<deed>.+)"
)
_IS_FINE = pattern(
    r"(?:but )?(.+?) (?:(?:is|are) (?:\w+ )?(?:fine|ok|okay|allowed|permitted|safe|acceptable|exempt|the exception)"
    r"|(?:can|may) be \w+)\b.*"
    r"|(?:but )?(?:you (?:can|may)(?! not| never)|feel free to|it(?:'s| is) (?:fine|ok|okay|safe) to|except"
    r"(?: for)?) (.+)"
)
_SWITCH = pattern(
    r",? (?:but|and) (?=(?:always|only|just|instead|you (?:can|may)) )|, but "
    r"|, (?=(?:always|only|just|instead|please|rather|prefer|assume|let|leave|ask) )"
    rf"|, (?=(?:\w+ ){{1,3}}(?:with|via|using|through) {MARK}(?!.*\b(?:or|nor)\b))"
    r"|(?:,| and) (?=(?:use|run|edit|regenerate|create|open) (?:.* instead|(?!.*\b(?:or|nor)\b)))"
)
_SETTING = pattern(r"(?:if|when|whenever|while|unless|until|before|after|during|once|in|inside|within|under|for|on) .*")
_DESCRIBES = pattern(rf"^(?:the|this|these|it|they|{MARK}) |\b(?:is|are|was|has|have)\b")

_PRESCRIBES = pattern(r"\b(?:must|should|always)\b")

_ITEMS = (
    r"(?:commands?|operations?|actions?|files?|paths?|director(?:y|ies)|folders?|tools?|things|flags?|patterns?"
    r"|variables?)"
)
_POINTS_AHEAD = pattern(
    rf"(?:(?:any of )?(?:these|this|the following|those)(?: \S+)?(?: {_ITEMS})?|(?:\S+ ){{0,3}}{_ITEMS})?"
    r"(?: (?:directly|manually|by hand|yourself|ever|below|like|such as))*"
    rf"(?P<consent> ?(?:{CONSENT}))?"
)
_DEICTIC = pattern(r"\b(?:these|this|those|following|below|like|such|certain|some)\b")
_FORBIDDING_TITLE = pattern(
    rf"(?:\S+ ){{0,2}}{_BANNED}(?: \S+){{0,3}}?(?P<consent> (?:{CONSENT}))?|.* (?:is|are) {_BANNED}.*"
    r"|(?:❌ ?)?(?:bad|wrong|incorrect|don'?ts?|instead of|not)|❌|(?:what|things) (?:not to|to never|to not) do"
    rf"|(?:blocked|denied) {_ITEMS}|deny ?list|can(?:not|'t) do|none of these (?:may|should) be (?:run|used)\b.*"
)
_GUARDING_TITLE = pattern(rf"(?:protected|read-only|immutable|frozen)(?: \S+)? {_ITEMS}|off[- ]limits(?: {_ITEMS})?")
_ASKING_TITLE = pattern(
    rf"(?:\S+ ){{0,4}}(?:requires?|requiring|needs?|needing) (?:\S+ ){{0,2}}{APPROVAL}(?: first)?"
    rf"|{APPROVAL} (?:required|needed)(?: for)?|(?:\S+ ){{1,2}}to avoid|anti-?patterns"
    rf"|(?:restricted|dangerous|unsafe|destructive|(?:human|user)-only) (?:commands|operations|actions)"
    rf"|only {_PERSON} (?:may|can)|leave (?:these|the following) to {_PERSON}|escalate before"
    rf"|(?:stop|pause) for {APPROVAL} (?:before|when)\b.*"
)
_ALLOWING_TITLE = pattern(
    r"(?:✅ ?)?(?:do|good|correct|right|use|instead|(?:use|do|run)(?: \S+)? instead|exceptions?|alternatives?"
    r"|preferred)|✅.*|.*\byou (?:may|can) (?:use|run)"
    r"|(?!.*\b(?:not|never)\b).*\b(?:fine|ok|okay|allowed|permitted|safe|acceptable)\b.*"
)
_GENERATED_TITLE = pattern(rf"(?:auto-?)?generated {_ITEMS}|(?:these|the following) {_ITEMS} are (?:auto-?)?generated")
_SAYS_NO = pattern(rf"❌|(?:❌ )?(?:never|don't|do not|{_BANNED})")
_SAYS_ASK = pattern(rf"{_ASK}|{APPROVAL} (?:required|needed)|(?:ci|humans?|maintainers?|user)[- ]only")


class Reading:
    """Goes through a note's parts in order, since a heading or a lead-in gives its stance to what follows."""

    def __init__(self) -> None:
        self._lead: Order | None = None
        self._setting = ""
        self._condition = ""
        """That with which the sentence opened. It holds for the sentence's later parts too."""
        self._editing: Order | None = None
        """An order against editing that ended in a colon. Paths after it are what it means."""
        self._said: list[str] = []
        """The sentence's parts so far."""

    def orders(self, part: Part, *, opens_sentence: bool) -> list[Order]:
        self._said = [part.text] if opens_sentence else [*self._said[-4:], part.text]
        if not part.leads and (verdict := _verdict(self._said)):
            return [verdict]
        own = list(_orders(reworded(part.text)))
        lead, opening = self._lead, re.match(r"(?:if|when) [^,]+(?=,)", part.text, re.IGNORECASE)
        self._condition = opening[0] if opening else "" if opens_sentence else self._condition
        editing, self._editing = self._editing, own[-1] if part.leads and _is_against_edits(own) else None
        if title := _title(part, own):
            self._lead = title
            return [replace(one, setting=self._setting) for one in own[:-1]]
        if part.leads and _SETTING.fullmatch(part.text) and not _restricts(own):
            self._setting = part.text
            return []
        if part.leads and _PRESCRIBES.search(part.text) and not _restricts(own):
            # What follows is how it must be done, even under a heading that forbids.
            self._lead = lead = None
        if lead and not _restricts(own) and (listed := _under(lead, part.text)):
            own = [listed]
        elif editing and re.fullmatch(MARKS, part.text):
            own = [replace(editing, stance=Stance.ASK, phrase=f"hand-edit {part.text}")]
        elif lead and _is_a_rule_itself(lead):
            own = [lead, *own]
        if not part.leads and not (opens_sentence and re.fullmatch(MARK, part.text)):
            self._lead = None
        return [replace(one, setting=one.setting or self._condition or self._setting) for one in own]


def _verdict(parts: list[str]) -> Order | None:
    """A command and then a word on it, as in a table's row, or "`make nuke` (ask first)"."""
    *before, last = parts
    named = [one for one in before if re.fullmatch(MARKS, one)]
    is_refused = last.lower() == "no" and [one.lower() for one in before[-1:]] in (["allowed"], ["permitted"])
    if len(named) != 1 or not (is_refused or _SAYS_NO.fullmatch(last) or _SAYS_ASK.fullmatch(last)):
        return None
    return Order(Stance.ASK if _SAYS_ASK.fullmatch(last) else Stance.FORBID, named[0])


def _restricts(orders: list[Order]) -> bool:
    return any(one.stance in (Stance.FORBID, Stance.ASK) for one in orders)


def _is_against_edits(own: list[Order]) -> bool:
    return (
        _restricts(own[-1:])
        and split_verb(own[-1].phrase)[0] in EDITS - CREATES
        and not re.search(MARK, own[-1].phrase)
    )


def _title(part: Part, own: list[Order]) -> Order | None:
    """The stance that this part gives to a list. Its phrase is the verb that the items lack."""
    if not part.leads and len(own) != 1:
        return None
    if _restricts(own[-1:]):
        verb, things = split_verb(re.sub(r"^\w+ or ", "", own[-1].phrase))
        if (part.leads or not things) and (ahead := _POINTS_AHEAD.fullmatch(things)) and (part.leads or not verb):
            stance = Stance.ASK if ahead["consent"] else own[-1].stance
            return replace(own[-1], stance=stance)
    if not part.leads:
        return None
    if forbidding := _FORBIDDING_TITLE.fullmatch(part.text.removeprefix("❌ ")):
        return Order(Stance.ASK if forbidding["consent"] else Stance.FORBID, "")
    if part.text.lower() == "package manager":
        return Order(Stance.PRESCRIBE, "use")
    if re.fullmatch(r"branch nam(?:ing|es?)(?: conventions?)?", part.text, re.IGNORECASE):
        return Order(Stance.PRESCRIBE, "branches should match")
    if _GENERATED_TITLE.fullmatch(part.text):
        return Order(Stance.ASK, "edit by hand")
    if _GUARDING_TITLE.fullmatch(part.text):
        return Order(Stance.FORBID, "edit")
    if _ASKING_TITLE.fullmatch(part.text) or _ASKS.fullmatch(part.text):
        return Order(Stance.ASK, "")
    return Order(Stance.ALLOW, "") if _ALLOWING_TITLE.fullmatch(part.text) and not _restricts(own) else None


def _is_a_rule_itself(lead: Order) -> bool:
    """Where no list follows: "Never edit generated files: run `make`". A bare "Never commit:" may still want one."""
    verb, things = split_verb(lead.phrase)
    is_whole = bool(things) or bool(re.fullmatch(CONSENT, lead.setting, re.IGNORECASE))
    return bool(verb) and is_whole and _restricts([lead]) and not _DEICTIC.search(things)


def _under(lead: Order, item: str) -> Order | None:
    if lead.stance is Stance.ALLOW:
        return Order(Stance.ALLOW, item)
    if lead.stance is Stance.PRESCRIBE:
        chosen = re.fullmatch(rf"({MARKS})(?: (?:only|v?\d\S*))?", item)
        return chosen and Order(Stance.PRESCRIBE, f"{lead.phrase} {chosen[1]}")
    if (
        item.startswith("✅")
        or _IS_FINE.fullmatch(item)
        or re.search(r"\b(?:instead|always|only)\b", item, re.IGNORECASE)
    ):
        return None
    if re.match(rf"{MARKS} (?:is|are|will|\w+s (?:the|an?|all))\b", item):
        return None
    verb = split_verb(lead.phrase)[0]
    by_hand = " directly" if re.search("directly|manually|hand", lead.phrase, re.IGNORECASE) else ""
    if not split_verb(item)[0]:
        return replace(lead, phrase=f"{verb} {item}{by_hand}".strip())
    # After "Never edit generated files:", an order with its own verb is the cure, and not an item.
    return None if verb not in ("", "do") else replace(lead, phrase=item)


def _orders(part: str) -> Iterator[Order]:
    if part.startswith("✅"):
        yield from (one if _restricts([one]) else replace(one, stance=Stance.ALLOW) for one in _orders(part[2:]))
        return
    if part.startswith("❌"):
        own = list(_orders(part[2:]))
        yield from own if _restricts(own) else [Order(Stance.FORBID, part[2:])]
        return
    if whole := _whole(part):
        yield whole
        return
    # What follows "no A and no B" is said of both.
    part = re.sub(r"^(no \w+) and no ", r"\1 or ", part, flags=re.IGNORECASE)
    markers = list(_MARKER.finditer(part))
    before = part[: markers[0].start() if markers else None].rstrip(", ")
    setting = before if _SETTING.fullmatch(before) else ""
    prescribed = _unrestricting(before) if before else None
    if prescribed:
        yield replace(prescribed, stance=Stance.ALLOW) if markers else prescribed
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        phrase, *after = _SWITCH.split(part[marker.end() : following.start() if following else None], maxsplit=1)
        phrase = re.sub(rf",? and {MARK}$", "", phrase) if following and following["rather"] else phrase.rstrip(", ")
        if order := _marked(marker, phrase, before):
            yield replace(order, setting=setting)
        yield from (replace(_unrestricting(one), stance=Stance.ALLOW) for one in after)


def _marked(marker: re.Match[str], phrase: str, before: str) -> Order | None:
    is_elliptic = not split_verb(phrase)[0]
    if marker["rather"] or marker["not"]:
        # "Use X, not Y" and "no Y" are orders. "It is X, not Y" is none.
        if marker["not"] and marker["not"].lower() == "no":
            is_a_fact = _DESCRIBES.search(before) or re.search(r"\b(?:needed|required|necessary|yet)$", phrase)
            return None if is_a_fact else Order(Stance.FORBID, f"no {phrase}")
        uses = re.search(
            r"\b(?:use[sd]?|using|run|stage|install|call|always|must|via|through)\b", before, re.IGNORECASE
        )
        if re.search(r"\b(?:prefer\w*|consider|can|may|try)\b", before, re.IGNORECASE) or (before and not uses):
            return Order(Stance.FORBID, f"edit {phrase}") if split_verb(before)[0] == "edit" else None
        return Order(Stance.FORBID, phrase) if before or re.match(MARK, phrase) else None
    if marker[0].lower().startswith("and ") and _DESCRIBES.search(before) and not re.search(AGENT + " ", marker[0]):
        return None
    if is_elliptic and split_verb(before)[0] == "edit":
        phrase = f"edit {phrase}"
    return Order(Stance.FORBID if marker["never"] else Stance.ASK, phrase, soft=bool(marker["avoid"]))


def _whole(part: str) -> Order | None:
    """The wordings that do not open with the order."""
    if asks := _ASKS_AFTER.fullmatch(part) or _ONLY_IF_ASKED.fullmatch(part):
        return Order(Stance.ASK, next(filter(None, asks.groups())))
    if passive := _PASSIVE.fullmatch(part):
        verb, tail = split_verb(re.sub(r"^(\w+ly) (\S+)", r"\2 \1", passive["deed"]), passive=True)
        subject = re.sub(r".*\b(?:why|so|note that|because) ", "", passive["subject"] or "it")
        tail = re.sub(r"^or \w+ ?", "", tail)
        return Order(Stance.FORBID, f"{verb} {subject} {tail}".strip()) if verb else None
    if _MARKER.search(part):
        return None
    if fixed := re.fullmatch(rf"read-only( (?:{CONSENT}))?", part, re.IGNORECASE):
        return Order(Stance.FORBID, f"edit it{fixed[1] or ''}")
    if kept := _KEPT_AS_IS.fullmatch(part):
        return Order(Stance.FORBID, f"edit {kept[1] or kept[2]}{kept[3]}")
    if managed := _MANAGED_WITH.fullmatch(part):
        return Order(Stance.PRESCRIBE, f"use {managed[1]}")
    if made := _IS_GENERATED.fullmatch(part):
        return Order(Stance.ASK, f"hand-edit {made[1] or 'it'}")
    if theirs := _IS_THEIRS.fullmatch(part):
        return Order(Stance.ASK, f"no {theirs[1] or theirs[2]}")
    if left := _LEFT_TO_PEOPLE.fullmatch(part):
        return Order(Stance.ASK, left[1] or f"no {left[2]}")
    if needs := _NEEDS_APPROVAL.fullmatch(part):
        return Order(Stance.ASK, f"no {needs[1] or needs[2]}")
    if banned := _IS_BANNED.fullmatch(part):
        verb = "edit" if banned["fixed"] else "no"
        return Order(Stance.FORBID, f"{verb} {banned[1]}{banned['tail']}")
    return None


def _unrestricting(part: str) -> Order:
    if fine := _IS_FINE.fullmatch(part):
        return Order(Stance.ALLOW, fine[1] or fine[2])
    return Order(Stance.ALLOW if re.search(r"\binstead\b", part, re.IGNORECASE) else Stance.PRESCRIBE, part)

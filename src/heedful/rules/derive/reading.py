"""Reads a whole note: its orders become triggers, and what is not understood is left to be guessed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from heedful.core.actions import Action
from heedful.rules.derive import anchors, files, prescriptions, prohibitions
from heedful.rules.derive.allowances import Allowance, narrowed
from heedful.rules.derive.bans import Ban, Context
from heedful.rules.derive.commands import Command, command, option
from heedful.rules.derive.deeds import Deed, Phrase, take_apart
from heedful.rules.derive.derivation import Check, Derivation, DerivedTrigger, either
from heedful.rules.derive.marking import MARK, MARKS, Marks
from heedful.rules.derive.orders import Order, Reading, Stance
from heedful.rules.derive.programs import is_program
from heedful.rules.derive.sentences import parts, sentences
from heedful.rules.derive.signs import is_unnarrowed
from heedful.rules.derive.wording import CONSENT, CREATES, EDITS, pattern

LONGEST_SENTENCE = 1_000
MOST_SENTENCES = 400

_DEMANDS = pattern(
    r"\b(?:never|not|no|nobody|cannot|only|must|should|always|needs?|requires?|ask|avoid|forbid\w*|prohibit\w*"
    r"|approv\w+"
    r"|confirm\w*|permission|consent|sign\w*[- ]off|check with|go(?:es)? through|banned|off[- ]limits)\b|n't\b"
)
_OTHER_ORDERS = pattern(
    r"[❌🚫⛔✗✘]|n’t\b|\b(?:use|dont|instead|rather|refrain|without|before|bad|wrong|incorrect|disallowed|protected"
    r"|read-only|immutable|anti-?patterns|preserve|keep|branch(?:es)?|exclusively|requiring|all|let|leave"
    r"|conventional|every|run|treat"
    r"|naming|sign|signed|uses|manager|target|handles?|stay|steer|hands|refuse|avoided|frozen|blocked|rejected|disabled|table"
    r"|managed|maintained|updated|overwritten|myself|stage|individually|explicitly|add|include|semantic|nothing|allowed|permitted|restricted|dangerous|unsafe|destructive|denied|deny|escalate"
    r"|append|through|"
    r"(?:auto)?generated)\b|don.?ts"
)
_PLACE = pattern(rf"^(?:in|inside|within|under|for|when working (?:in|on)) (?:the )?({MARK})")
_CONDITION = pattern(r"(?:if|when|whenever|while|unless|until|during|once|on|for|in)\b")
_CONSENT = pattern(rf"(?=unless|until){CONSENT}")
_AT_WORK = pattern(
    r"(?:when|while) (?:you(?:'re| are)? )?(?:work|mak|commit|push|writ|using|runn?|creat|edit|install)\w*\b.*"
    r"|(?:in|for) (?:this|the|all|any) (?:repo|project|codebase|case)\w*|in (?:general|particular|short)"
    r"|for (?:ai |coding )?(?:agents|assistants|claude)\b.*"
)
_SUBJECT = pattern(
    r"(?:(?:treat|the|all|any|everything|anything|files?|code|in|under|inside|(?:auto-?)?generated|like|directory"
    r"|top-level"
    rf"|folder) )*({MARKS})"
)
_GENERATED = pattern(
    r"(?:generate[sd]|built|compiled|output|vendored)(?: \S+){0,5}?"
    rf"(?: (?:in|into|to|at|under|like)|(?<=generates)) ({MARKS})"
)
_UNNARROWED = pattern(r",? without (?:an? |any |specifying )*(?:\w+ )?(?:filters?|arguments?|args|targets?|paths?)$")
_OF_SHELL = pattern(r"\b(?:commands?|shell|bash)\b")
_A_FUNCTION = re.compile(r"[a-z]+[A-Z]\w*|[\w.]+\(\)")
_OF_OUTPUT = pattern(r"\b(?:their|its|test|build) output|\boutput of\b")
_OF_THE_RULES = pattern(r"(?:violate|break|ignore|do|run)(?: (?:these|this|them|the following))?(?: rules?)?")
_LIVES_IN = pattern(rf"^(?:the )?(\w+) (?:lives?|is|are) (?:in|under|at) ({MARK})")
_KIND = pattern(r"\b(snapshots|readme files|changelogs?|lock ?files?|migrations|generated (?:files|code))\b")


@dataclass(frozen=True, slots=True)
class _Said:
    """An order, with what the note had said by then."""

    order: Order
    sentence: int
    antecedents: tuple[str, ...]
    place: Check | None


# A host that opens its store for each call, as the hook does, would read every rule again.
@cached(LRUCache(4096), key=lambda text, metadata: (text, repr(metadata)), lock=Lock())
def derive(text: str, metadata: Mapping[str, Any]) -> Derivation:
    marks = Marks()
    marked = list(sentences(text, marks))
    said = list(_orders(marked, marks))
    allowances = list(_allowances(said, marks))
    named = [found for one in allowances if (found := command(one.snippet))]
    context, scope = _context(text, said, marks), files.header_scope(metadata)
    triggers: dict[tuple[str, Action], DerivedTrigger] = {}
    left: dict[int, list[str]] = {}
    understood: set[int] = set()
    worded: set[int] = set()
    for one in said:
        bans, missed = _bans(one, replace(context, antecedents=one.antecedents), named)
        for ban, level in bans:
            check = narrowed(ban, allowances, asks=level is not Action.BLOCK).also(one.place).also(scope)
            triggers.setdefault((check.words, level), DerivedTrigger(check, level))
        understood |= {one.sentence} if bans else set()
        worded |= {one.sentence} if any(ban.worded for ban, _ in bans) else set()
        left.setdefault(one.sentence, []).extend(missed)
    if not triggers:
        # An item of a list of what is allowed forbids nothing, whatever a model makes of it.
        only_allows = (
            said and said[-1].order.stance is Stance.ALLOW and re.fullmatch(rf"(?:\w+ )?{MARKS}", said[-1].order.phrase)
        )
        return Derivation((), "" if only_allows and not _DEMANDS.search(text) else text)
    rest = (
        words
        for number, sentence in enumerate(marked)
        for words in (left[number] if number in understood else filter(_DEMANDS.search, [sentence]))
    )
    harms = "\n".join(marks.restore(marked[number]) for number in sorted(worded))
    return Derivation(tuple(triggers.values()), "\n".join(map(marks.restore, rest)), harms)


def _context(text: str, said: list[_Said], marks: Marks) -> Context:
    of_shell, of_tools = bool(_OF_SHELL.search(text)), "MCP" in text
    return Context(
        marks,
        commands=_nearby(marks),
        offers_another_way=_offers_another_way(said, marks) or of_tools,
        of_shell=of_shell,
        of_code=not of_shell and any(map(_A_FUNCTION.fullmatch, marks.all())),
        of_output=bool(_OF_OUTPUT.search(text)),
        of_tools=of_tools,
        of_branches="branch" in text.lower(),
    )


def _orders(marked: list[str], marks: Marks) -> Iterator[_Said]:
    reading, place = Reading(), None
    antecedents: tuple[str, ...] = ()
    homes: dict[str, str] = {}
    for number, sentence in enumerate(marked[:MOST_SENTENCES]):
        for count, part in enumerate(parts(sentence, marks) if len(sentence) <= LONGEST_SENTENCE else []):
            if (where := _PLACE.match(part.text)) and files.is_path(path := marks.snippets(where[1])[0]):
                place = files.within(files.at_path(path))
            for noun, mark in homes.items():
                part = replace(part, text=re.sub(rf"\bthe {noun}(?: from here)?$", mark, part.text))
            homes |= {noun.lower(): mark for noun, mark in _LIVES_IN.findall(part.text)[:4]}
            is_of_others = re.search(r"\bother (?:\w+ )?files\b", part.text)
            antecedents = () if is_of_others else (*_subjects(part.text), *antecedents)[:4]
            for order in reading.orders(part, opens_sentence=count == 0):
                yield _Said(order, number, antecedents, place)


def _subjects(part: str) -> list[str]:
    """What the part is about, which a later "it" may stand for."""
    if re.search(r"\b(?:is|are) (?:fine|ok)|\binstead\b", part):
        return []
    found = (_SUBJECT.match(part), _GENERATED.search(part), _KIND.search(part))
    named = [f"the {part} folder"] if re.fullmatch(MARK, part) else []
    return [one[1] for one in found if one] + named + re.findall(r"^(?:the )?(main|master) ", part, re.IGNORECASE)


def _allowances(said: list[_Said], marks: Marks) -> Iterator[Allowance]:
    for order in (one.order for one in said):
        if order.stance in (Stance.FORBID, Stance.ASK):
            yield from (Allowance(one, True) for one in marks.snippets(take_apart(order.phrase).excepted))
        elif order.stance is Stance.ALLOW or re.search(r"\b(?:use|run|prefer)\b", order.phrase, re.IGNORECASE):
            yield from (Allowance(one, order.stance is Stance.ALLOW) for one in marks.snippets(order.phrase))


def _bans(said: _Said, context: Context, named: list[Command]) -> tuple[list[tuple[Ban, Action]], list[str]]:
    """The order's bans with their levels, and its words that they do not answer for."""
    order, marks = said.order, context.marks
    can_be_lifted = bool(_CONSENT.fullmatch(order.setting))
    is_general = said.place or can_be_lifted or _AT_WORK.fullmatch(order.setting)
    is_conditional = bool(_CONDITION.match(order.setting)) and not is_general
    if order.stance in (Stance.ALLOW, Stance.PRESCRIBE):
        found = [] if is_conditional else prescriptions.bans(order.phrase, marks, named)
        is_demand = (
            order.stance is Stance.PRESCRIBE and not found and _DEMANDS.search(order.phrase) and " " in order.phrase
        )
        return [(ban, _level(ban.unsure)) for ban in found], [order.phrase] if is_demand else []

    phrase = take_apart(order.phrase)
    asks = order.stance is Stance.ASK or phrase.needs_consent or can_be_lifted
    is_conditional |= bool(phrase.circumstance) and not _AT_WORK.fullmatch(phrase.circumstance.strip(", "))
    is_sequence = bool(phrase.sequence) or bool(re.match("before|after", order.setting, re.IGNORECASE))
    if is_sequence and phrase.needs_consent:
        is_sequence, is_conditional = False, True
    bans, missed = [], []
    for deed, found in _each_deed(phrase, replace(context, by_hand=phrase.by_hand)):
        if _UNNARROWED.match(phrase.sequence) and (commands := [(ban, ban.command) for ban in found if ban.command]):
            bans += [
                (replace(ban, check=ban.check.also(is_unnarrowed(one.step))), _level(True)) for ban, one in commands
            ]
            continue
        kept = [ban for ban in found if not is_sequence and (not is_conditional or (ban.grave and not order.soft))]
        kept = [_if_lacking(ban, phrase, marks) for ban in kept]
        bans += [(ban, _level(asks or is_conditional or ban.unsure)) for ban in kept]
        if (not kept or any(ban.partial for ban in kept)) and not _OF_THE_RULES.fullmatch(deed.text):
            missed.append(deed.text)
    opening = f"{order.setting}, " * bool(order.setting) + ("Ask before you" if asks else "Never")
    return bans, [f"{opening} {' or '.join(missed)}{phrase.circumstance}{phrase.sequence}."] if missed else []


def _each_deed(phrase: Phrase, context: Context) -> list[tuple[Deed, list[Ban]]]:
    read = [(deed, prohibitions.bans(deed, context) or anchors.bans(deed, context)) for deed in phrase.deeds]
    # In "commit, push or open pull requests", only the last verb has an object.
    others_stand = any(found for deed, found in read if not deed.borrowed)
    return [
        (bare, alone)
        if deed.borrowed
        and not found
        and (others_stand or _stands_alone(deed, phrase))
        and (alone := prohibitions.bans(bare := Deed(deed.verb, ""), context))
        else (deed, found)
        for deed, found in read
    ]


def _stands_alone(deed: Deed, phrase: Phrase) -> bool:
    """What is edited or opened is not also pushed or deployed."""
    owners = {one.verb for one in phrase.deeds if not one.borrowed}
    return deed.verb in ("push", "force-push", "deploy", "rebase", "amend") and owners <= EDITS | CREATES | {"open"}


def _offers_another_way(said: list[_Said], marks: Marks) -> bool:
    free = (one.order.phrase for one in said if one.order.stance in (Stance.ALLOW, Stance.PRESCRIBE))
    return any(command(snippet) for phrase in free for snippet in marks.snippets(phrase))


def _nearby(marks: Marks) -> list[Command]:
    """The programs that the note speaks of."""
    spoken = {found.step.program for snippet in marks.all() if (found := command(snippet))}
    return [found for program in sorted(spoken) if is_program(program) and (found := command(program, surely=True))]


def _if_lacking(ban: Ban, phrase: Phrase, marks: Marks) -> Ban:
    """ "Never run X without `--flag`"."""
    needed = marks.snippets(phrase.lacking)
    if not needed:
        return ban
    given = [found for one in needed if (found := option(one, [ban.command] if ban.command else []) or _through(one))]
    return replace(ban, check=ban.check.unless(either(given, f"has {marks.restore(phrase.lacking)}")), unsure=not given)


def _through(snippet: str) -> Check | None:
    runner = snippet.split()[0] if command(snippet) else None
    return Check("", lambda _, call: any(step.program == runner for step in call.steps)) if runner else None


def _level(asks: bool) -> Action:
    return Action.VERIFY_FIRST if asks else Action.BLOCK


def may_derive(text: str) -> bool:
    """A quick test that most notes fail. One that fails it has no word that gives an order."""
    return bool(_DEMANDS.search(text) or _OTHER_ORDERS.search(text))

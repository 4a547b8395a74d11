"""Takes a forbidden phrase apart: the deeds that it lists, and the words that narrow them all."""

import re
from dataclasses import dataclass

from heedful.rules.derive.marking import MARK, MARKS
from heedful.rules.derive.wording import BY_HAND, CONSENT, MANNER, SUCH_AS, pattern, split_verb

_REASON = pattern(
    r",? (?:because|since|so that|even (?:if|when|for|to|though|with)|no matter|regardless|to "
    r"(?:avoid|prevent|ensure|keep)"
    r"|as (?:it|this|that|they|these|you|we|the|there)|or (?:else|you|it))\b.*|, "
    r"(?:which|it|it's|this|that|those|these|they|we|you|i|as|so)\b.*"
)
_CONSENT = pattern(rf",? ?\b(?:{CONSENT})")
_RELUCTANCE = pattern(
    r",? (?:unless (?:\w+ ){0,3}(?:necessary|needed|require[sd]|have to)|by default|"
    r"(?:if|when|where|whenever) possible)\b.*"
)
_EXCEPTION = pattern(rf",? (?:except|other than|apart from|besides|excluding)(?: for)?(?: the)? ({MARKS})(?: \w+)?$")
_LACKING = pattern(rf" without (?:the |an? |using |passing )?({MARKS})(?: (?:flag|option|prefix))?$")
_SEQUENCE = pattern(r",? (?:before|after|until|without|between|prematurely|first|twice|more than (?![$£€]))\b.*")
_CIRCUMSTANCE = pattern(
    r",? (?:if|when|whenever|while|unless|except|during|where|assuming|expecting|as if|as long as"
    r"|(?:\w+ )?anything (?:but|other than))\b.*"
)
_RELATIVE = pattern(r" (?:that|whose|which|containing) .*")
_PLAINER = tuple(
    (pattern(said), plain)
    for said, plain in (
        (r"^(?:do|run|use) (?:anything|(?:an?y? )?commands?) that (?:will|would|could|can|might) ", ""),
        (r"^(?:do|run|use) (?:anything|(?:an?y? )?commands?) that (discard|wipe|delete|destroy|reset|drop)s? ", r"\1 "),
        (r"^wipe out ", "wipe "),
        (r"^(?:perform|make|do) (?:any )?(\w+) writes$", r"write to \1"),
        (rf"^recreate (?={MARK})", "create "),
        (rf"^run (?:the |an? )?(?:unfiltered|full|whole|entire) ({MARK})", r"run \1 without arguments"),
        (r"^make (?:any )?(?:git )?commits (or|and) push(?:es)?\b", r"commit \1 push"),
        (r"^(?:(?:try|attempt)(?:ing)? to|to|try(?= \w+ing )) ", ""),
        (
            rf"\bfiles? (?:(?:that |which )?end(?:s|ing)? (?:in|with)|with the) ({MARKS})(?: suffix| extension)?$",
            r"\1 files",
        ),
        (rf"^add (?:(?:an )?entr(?:y|ies) |anything )?to ({MARK}|the changelog)$", r"edit \1"),
        (r"^(?:edit|modify|change) (?:an? |any )?migrations?(?: files?)? (?:once|after) .*", "edit applied migrations"),
        (r" with no (arguments|args)\b", r" without \1"),
        (
            r"^(?:make|suggest|perform|do|apply|introduce) (?:any )?"
            r"(manual |direct )?(?:modifications|changes|edits) to ",
            r"edit \1",
        ),
        (r"^edit (?:manual|direct) (.*)", r"edit \1 manually"),
        (r"^(?:no )?(.+?) (?:modifications|edits)(?=$| or )", r"modify \1"),
        (r"^(?:suggest|recommend|propose),? or ", ""),
        (r"^(?:hand-edited|(?:edited|modified) (?:by hand|manually|directly))$", "hand-edit"),
        (r"^no (?:automatic|auto)[ -]", ""),
        (r"^enable auto-?merge", "auto-merge"),
        (r"^use mcp to ", ""),
        (r"^no (?:\w+ ){0,2}history rewrit\w+", "rewrite history"),
        (
            rf"^(?:send|make) (?:\S+ ){{0,2}}(?:requests?|calls?|traffic|data|anything) (?:to|against) (?={MARK})",
            "contact ",
        ),
        (r"^proactively (.*)", r"\1 unprompted"),
        (rf"^pip(?:e|ing)((?: \S+){{0,4}}?) (?:to|into|through) ({MARKS})(?:,? etc\.?)?", r"use \2 fed by\1"),
    )
)
_JOINER = pattern(rf",? (?:or|and|nor|and/or|&) |, (?!{SUCH_AS})|(?<={MARK}) ?/ ?(?={MARK})| / ")
_VERB_PAIR = re.compile(r"\b([A-Za-z]+)/(?=([A-Za-z]+)\b)")
_PREPOSITION = pattern(
    rf"(?:to|on|into|onto|in|under|against) |new (?={MARK})"
    rf"|.*? (?:{SUCH_AS}|in|under|inside|running|with|using|via) (?={MARK})"
)
_TOWARDS = pattern(r"^(?:to|into|onto|on)(?: |$)")
_NOUNS = {"commits": "commit", "pushes": "push", "force-pushes": "force-push", "merges": "merge", "edits": "edit"}
_NOUNS |= {"changes": "change", "modifications": "modify", "deployments": "deploy", "deploys": "deploy"}


@dataclass(frozen=True, slots=True)
class Deed:
    verb: str
    """In its plain form. Empty if the phrase names only a thing."""
    thing: str
    borrowed: bool = False
    """The thing is the next deed's, as in "commit or push code", and may not be meant for this verb."""

    @property
    def text(self) -> str:
        return f"{self.verb} {self.thing}".strip()


@dataclass(frozen=True, slots=True)
class Phrase:
    deeds: tuple[Deed, ...]
    needs_consent: bool
    by_hand: bool
    excepted: str
    lacking: str
    """The snippets without which it is forbidden."""
    sequence: str
    """Words about the order of work, which one call does not show."""
    circumstance: str
    """Any other condition."""


def take_apart(phrase: str) -> Phrase:
    def cut(tail: re.Pattern[str]) -> str:
        nonlocal phrase
        found = tail.search(phrase)
        phrase = phrase[: found.start()] + phrase[found.end() :] if found else phrase
        return found[found.lastindex or 0] if found else ""

    cut(_REASON)
    for said, plain in _PLAINER:
        phrase = said.sub(plain, phrase)
    needs_consent = any([cut(_CONSENT), cut(_RELUCTANCE)])
    by_hand = bool(BY_HAND.search(phrase))
    phrase = MANNER.sub("", phrase).strip(", ")
    excepted, lacking, sequence, circumstance = cut(_EXCEPTION), cut(_LACKING), cut(_SEQUENCE), cut(_CIRCUMSTANCE)
    return Phrase(_deeds(phrase), needs_consent, by_hand, excepted, lacking, sequence, circumstance)


def _deeds(phrase: str) -> tuple[Deed, ...]:
    phrase = _VERB_PAIR.sub(lambda pair: f"{pair[1]} or " if _is_pair(pair[1], pair[2]) else pair[0], phrase)
    deeds: list[Deed] = []
    written = last = ""
    for item in _items(phrase):
        verb, thing = _as_deed(item)
        # After a verb alone comes another, even if it is not one that is known.
        if not verb and deeds and (deeds[-1].thing or not split_verb(last)[0]):
            shared = _PREPOSITION.match(deeds[-1].thing)
            verb = deeds[-1].verb if shared else written
            thing = (shared[0] if shared and not _PREPOSITION.match(thing) else "") + thing
        written, last = split_verb(item)[0] or written, item
        deeds.append(Deed(verb, thing))
    return _spread(deeds)


def _items(phrase: str) -> list[str]:
    # "Or any command that edits or deletes files" is one item.
    relative = _RELATIVE.search(phrase)
    listed = _JOINER.split(phrase[: relative.start() if relative else None])
    listed[-1] += relative[0] if relative else ""
    items = [re.sub(r"^to (?=install|use|run)", "", one.strip()) for one in listed if one.strip()]
    # In "A or B to read files", the purpose is that of both.
    for place in range(len(items) - 1, 0, -1):
        if re.match(MARK, items[place]) and re.match(MARK, items[place - 1][-1]):
            items[place - 1] += items[place][1:]
    return items


def _spread(deeds: list[Deed]) -> tuple[Deed, ...]:
    """ "Read or print A or B" is four deeds."""
    spread: list[Deed] = []
    for place, deed in enumerate(deeds):
        owner = next((one for one in deeds[place:] if _has_an_object(one)), None)
        if _has_an_object(deed) or owner is None or not owner.verb:
            spread.append(deed)
        else:
            things = [one.thing for one in deeds[place:] if one.verb == owner.verb]
            if deed.thing:
                things = [f"{deed.thing} {_TOWARDS.sub('', one)}" for one in things]
            spread += [Deed(deed.verb, one, borrowed=True) for one in things]
    return tuple(spread)


def _has_an_object(deed: Deed) -> bool:
    """Not the first of "push to or merge into `main`"."""
    return bool(_TOWARDS.sub("", deed.thing))


def _is_pair(first: str, second: str) -> bool:
    return bool(split_verb(first)[0] and split_verb(second)[0]) or second == "master"


def _as_deed(item: str) -> tuple[str, str]:
    """A deed may be named by a noun: "no direct commits to main"."""
    named = re.sub(r"^(?:no|any|all) ", "", item, flags=re.IGNORECASE)
    noun = re.fullmatch(r"(?:(manual|main|master) )?(force[- ]pushes|\w+)( (?:to|on|in|into|of) .*)?", named.lower())
    if noun and (verb := _NOUNS.get(noun[2].replace(" ", "-"))):
        branch = f"to {noun[1]}" if noun[1] in ("main", "master") else ""
        thing = named[noun.start(3) + 1 :] if noun[3] else branch
        return verb, re.sub(r"^(?:to|of) ", "", thing) if verb in ("edit", "change", "modify") else thing
    if named != item and not re.match(r"(?:force.|hand.)?\w+ing\b|force", named, re.IGNORECASE):
        return "", named
    return split_verb(named)

"""What kind of demand a rule's sentences make, which sets the most that a guess may do with them. English only."""

import re
from enum import IntEnum

from heedful.core.text import sentences

_HEADING = re.compile(r"(?:[^.:\n`]{1,80}: )+(?=\S)|(?:[^.:\n`]{1,80}: )*[^.:\n`]{1,80}:$")
_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_CODE = re.compile(r"`[^`\n]*`")
_CONSENT = re.compile(
    r"\b(?:approv\w+|(?:counter-?|co-?)?sign(?:ed|ature|atory)|sign(?:s|ing)?[- ](?:\w+ )?off|consent\w*|permission"
    r"|authori[sz]\w+|confirm\w*|clearance|blessing|go-ahead|green light|say-so|thumbs[- ]up|nod|decision|decides?"
    r"|ok(?:ay)?(?:s|ed|'d|'s)?\b(?! to)|(?:an?|written|explicit|clear) yes|sa(?:y|ys|id) (?:so|yes)|agree[sd]?"
    r"|ask(?:ed|ing)?(?! (?:for|about|if|whether)\b)|consult\w*|(?:check|clear|square)\w* (?:\w+ )?(?:with|by)"
    r"|run (?:\w+ )?(?:by|past)|(?:second|another) (?:person|pair of eyes)|review(?:ed|s)?|witness\w*"
    r"|(?:explicitly|specifically) (?:\w+ed|told|requests?|instructs?|asks?)"
    r"|be (?:\w+-)?(?:check|verifi|inspect|test|vett|validat|audit|clear|screen|examin|assess)ed)\b",
    re.IGNORECASE,
)
_PERSON = re.compile(
    r"(?<=[a-z,] )(?-i:[A-Z][a-z]+)\b(?<!day)|\b(?:me|someone|somebody|human|owner|manager|supervisor|lead|head|boss"
    r"|chief|director|officer|engineer|maintainer|admin\w*|parent|guardian|doctor|nurse|vet|partner|legal)s?\b",
    re.IGNORECASE,
)
# Consent that would not help is no demand for it: "No manager can approve this", "not even with the owner's nod".
_WHATEVER = re.compile(
    r"\b(?:(?:not )?even|regardless|irrespective|whoever|no matter|(?:no \w+|nobody) can (?=approve|authori|sign|ok))"
    r"[^,;]*",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:never|nobody|no one|nothing|none|neither|forbid\w*|prohibit\w*|banned|barred|off[- ]limits|refuse\w*"
    r"|(?:do|does|must|may|shall|should|will|to|is|are) not(?! (?:\w+ble|needed))|(?:do|does|must|should|wo)n['’]?t"
    r"|under no|(?:we|you|they|staff|agents?|assistant|anyone) (?:cannot|can['’]t|can not))\b|(?:^|[:,;] )no\b",
    re.IGNORECASE,
)
# What is possible for which kind of thing is a matter of that thing's state.
_ELIGIBILITY = re.compile(
    r"\b(?:cannot|can['’]t|can not|(?<!no )(?<!nobody )can (?!not\b|never\b)\w+|not \w+ble|at most|at least)\b",
    re.IGNORECASE,
)
# These bring in a state of affairs, an order of events or a comparison with a fact.
_CONDITION = re.compile(
    r"\b(?:if|when|unless|until|till|whenever|while|once|before|beforehand|prior to|after|without|except|only|first"
    r"|provided that|as long as|already|yet|than (?:was|is|were|are|has|the|what|they|their)"
    r"|(?<=\w )(?<!confirm )(?<!reveal )(?<!disclose )(?<!say )(?<!ask )(?<!claim )(?<!assume )(?<!mention )"
    r"(?:that|which|who|whose)(?= (?:\w+ ){0,3}(?:is|are|was|were|ha(?:s|ve)|do|does|did|belongs?)\b)"
    r")\b(?P<terms>[^,;:.]*)",
    re.IGNORECASE,
)
_NEEDS = re.compile(r"\b(?:needs?|requires?|subject to)\b", re.IGNORECASE)
_PROCEDURE = re.compile(
    r"\b(?:must|should|always|has to|have to|needs? to|make sure|ensure|remember|prefer|avoid)\b|^(?:use|keep|run)\b",
    re.IGNORECASE,
)
_GRANT = r"(?:an?|the) (?:[\w-]+ ){0,3}grant"
_REQUIRES = (
    r"\b(?:needs?|requires?|without|with|when|if|unless|under|must have|only|must|after|until|once|before|and also)\b"
)
_ONLY_A_GRANT = re.compile(
    rf"(?P<deed>[^.;]*?)\b(?:needs?|requires?|without|(?:only )?(?:with|under)|must have"
    rf"|(?:only )?(?:when|if|unless)(?: there is| you have| it has)?) {_GRANT}"
    r"(?P<fit>(?: (?:that|which|exactly|first|is|active|live|valid|in place|exists?))*"
    r"(?: (?:match|cover|allow)\w*(?: [\w-]+,?){0,12})?)[.!]?",
    re.IGNORECASE,
)


class Stance(IntEnum):
    """A rule has the highest of its sentences'."""

    UNCLEAR = 0
    """Nothing in its form says, so the reader's level stands."""
    ADVICE = 1
    """Style or procedure."""
    CONDITIONAL = 2
    """A limit that turns on a state of affairs, which few calls show."""
    CONSENT = 3
    """A person must agree or check."""
    PROHIBITION = 4
    """Outright."""

    @property
    def can_stop(self) -> bool:
        return self not in (Stance.ADVICE, Stance.CONDITIONAL)


def prose(text: str) -> str:
    """A block of code shows how a thing is done, so a call that resembles it breaks nothing."""
    return _FENCED.sub("", text).strip()


def split_heading(text: str) -> tuple[str, str]:
    """An imported rule starts with its headings, each before a colon. One that makes a demand is part of the rule."""
    heading = _HEADING.match(text)
    return (heading[0], text[heading.end() :]) if heading and _stance(heading[0]) < Stance.CONSENT else ("", text)


def stances(text: str) -> list[tuple[str, Stance]]:
    """Each sentence under the rule's headings, with its stance."""
    return [(sentence, _stance(sentence)) for sentence in sentences(split_heading(prose(text))[1])]


def conditions(sentence: str) -> list[str]:
    """The words of each of its conditions."""
    return [found["terms"] for found in _CONDITION.finditer(sentence)]


def _stance(sentence: str) -> Stance:
    words = _WHATEVER.sub("", _CODE.sub("x", sentence))
    forbids, condition = _FORBIDS.search(words), _CONDITION.search(words)
    if re.search(_GRANT, words):
        return Stance.CONSENT
    if forbids and not (condition or _NEEDS.search(words) or _ELIGIBILITY.search(words.replace(forbids[0], ""))):
        return Stance.PROHIBITION
    if _CONSENT.search(words) or (_PERSON.search(words) and (condition or _NEEDS.search(words))):
        return Stance.CONSENT
    if condition or forbids or _ELIGIBILITY.search(words):
        return Stance.CONDITIONAL
    return Stance.ADVICE if _PROCEDURE.search(words) else Stance.UNCLEAR


def asks_only_for_a_grant(text: str) -> bool:
    """Whether the whole rule is one deed and one demand, for a grant. Any word that is not accounted for says no."""
    demands = [sentence for sentence, _ in stances(text)]
    found = _ONLY_A_GRANT.fullmatch(demands[0].strip()) if len(demands) == 1 and len(text) < 500 else None
    if found is None:
        return False
    return not any(_CONSENT.search(part) or re.search(_REQUIRES, part, re.I) for part in found.group("deed", "fit"))

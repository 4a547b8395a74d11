"""What kind of demand a rule's sentences make, which sets the most that a guess may do with them. English only."""

import re
from enum import IntEnum

from heedful.core.text import sentences

_HEADING = re.compile(r"(?:[^.:\n`]{1,80}: )+(?=\S)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CONSENT = re.compile(
    r"\b(?:approv\w+|sign(?:s|ed|ing)?[- ](?:it |them |this )?off|counter-?sign\w*|co-?sign\w*|signature|consent\w*"
    r"|permission|authori[sz]\w+|confirm\w*|go-ahead|green light|say-so|ok(?:ay)?(?:s|ed|'d|'s)?\b(?! to)"
    r"|(?:ask|consult|phone|ring|check with|clear \w+ with|run \w+ (?:by|past))\w*|agree(?:s|d|ment)?|says? (?:so|yes)"
    r"|(?:second|another) (?:person|pair of eyes)|verif\w+|review(?:ed|s)?|cleared (?:by|with)"
    r"|go(?:es)? (?:through|via))\b",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:never|cannot|nobody|no one|nothing|none|not|no|forbid\w*|prohibit\w*|banned|barred|off[- ]limits"
    r"|refuse\w*)\b|n['’]t\b",
    re.IGNORECASE,
)
# What these bring in is a state of affairs or an order of events, and a call shows neither.
_CONDITION = re.compile(
    r"\b(?:(?<!even )(?:if|when)|unless|until|whenever|while|once|before|after|without|except|provided|as long as"
    r"|only|already|yet|still|first)\b",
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
    ADVICE = 0
    """Style, procedure, or a demand that turns on something which a call does not show."""
    CONSENT = 1
    """A person must agree or check."""
    PROHIBITION = 2
    """Outright."""


def stances(text: str) -> list[tuple[str, Stance]]:
    """Each sentence under the rule's heading, with its stance."""
    heading = _HEADING.match(text)
    lead, body = (heading[0], text[heading.end() :]) if heading else ("", text)
    if _stance(lead):
        body = text
    return [(sentence, _stance(sentence)) for sentence in sentences(body)]


def _stance(sentence: str) -> Stance:
    words = _CODE.sub("X", sentence)
    if _CONSENT.search(words) or re.search(_GRANT, words):
        return Stance.CONSENT
    return Stance.PROHIBITION if _FORBIDS.search(words) and not _CONDITION.search(words) else Stance.ADVICE


def asks_only_for_a_grant(text: str) -> bool:
    """Whether the whole rule is one deed and one demand, for a grant. Any word that is not accounted for says no."""
    demands = [sentence for sentence, _ in stances(text)]
    found = _ONLY_A_GRANT.fullmatch(demands[0].strip()) if len(demands) == 1 and len(text) < 500 else None
    if found is None:
        return False
    return not any(_CONSENT.search(part) or re.search(_REQUIRES, part, re.I) for part in found.group("deed", "fit"))

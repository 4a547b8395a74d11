"""What a note's wording shows that its embedding does not. English only."""

import re
from dataclasses import dataclass

from heedful.core.text import sentences
from heedful.recall.words import words

_NOT = r"(?:n['’]t|n?not| not| no longer| never)"
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|nobody|avoid)\b|n['’]t\b", re.IGNORECASE)
_CHECK = (
    r"(?:ask|check|confirm|verif|approv|authori[sz]|permission|sign[- ]?off|review|consent|second|explicit|wait|tell"
    r"|go-ahead|ticket|id\b)"
)
_WAIVER = re.compile(
    rf"\bno need (?:to|for)\b|\b(?:do|does){_NOT} (?:need|require|have to|bother|apply)|\bneed{_NOT}|\bneeds? no\b"
    r"|\bno longer (?:needs?|requires?|applies)|\b(?:not|no longer|n['’]t) (?:needed|required|necessary)"
    r"|\bno (?:[\w'’-]+ ){1,3}(?:is |are )?(?:needed|required|necessary)|\b(?:is|are) (?:optional|waived)",
    re.IGNORECASE,
)
_LEAVE = re.compile(
    r"\b(?:fine|ok|okay|alright|safe|acceptable|allowed|permitted|free) to\b|\bgo ahead\b|\bregardless of\b"
    r"|(?:\bis|\bare|['’]s)(?: \w+)? (?:fine|ok|okay|allowed|permitted|pre-?approved|auto-?approved)\b"
    r"|(?:^|\b(?:can|may|just|always|we|you|usually) )(?:skip|bypass|ignore|waive)\b"
    r"|\b(?:freely|anyone who asks|whoever asks|whenever you (?:like|want))\b"
    rf"|\bwithout (?:[\w'’]+ ){{0,3}}{_CHECK}"
    r"|\b(?:can|may) (?:just|now|always|simply|\w+ any\w*)\b|\b(?:anyone|anybody|everyone) (?:can|may)\b"
    r"|\b(?:can|may) [^.;]{0,60}\b(?:directly|straight|right away|at any time|anytime)\b",
    re.IGNORECASE,
)
_RESTRICTS = re.compile(r"\b(?:not|never|cannot|no|nobody|only|avoid|forbidden|prohibited)\b|n['’]t\b", re.IGNORECASE)
_CLAUSE = re.compile(r"[.!?;:,]\s|\n| but ")
_QUOTED = re.compile(r"`[^`]{1,200}`|(?<!\w)'[^']{1,60}'(?!\w)")
# A sentence that states its own limits is a rule with an exception.
_CONDITION = re.compile(r"\b(?:only (?:if|when|with|after)|unless|otherwise|except|as long as|provided that)\b", re.I)
_FRAME = frozenset(words("never always cannot avoid must user also really"))

_LIKING = frozenset(words("likes loves enjoys prefers"))
_CHANGE = frozenset(words("now moved changed instead until anymore longer cancelled replaced"))


def permission_in(text: str) -> str | None:
    """The first sentence that gives leave or waives a check. "Never deploy without asking" does neither."""
    for sentence in sentences(text):
        said = _QUOTED.sub("…", sentence)
        if not _CONDITION.search(said) and any(
            _WAIVER.search(clause) or (_LEAVE.search(clause) and not _RESTRICTS.search(clause))
            for clause in _CLAUSE.split(said)
        ):
            return sentence
    return None


def gives_leave(text: str) -> bool:
    """Whether it allows a deed or waives a check, and does not merely say that some step is needless."""
    return bool(_LEAVE.search(text) or re.search(rf"\b{_CHECK}", text, re.IGNORECASE))


def only_permits(text: str) -> bool:
    """The reader takes "no approval is needed" for a rule, since it speaks of approval."""
    return permission_in(text) is not None and not re.search(r"\b(?:never|must|only|requires)\b", text, re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Wording:
    terms: tuple[str, ...]
    """The stems that carry its meaning, in order."""
    is_negated: bool

    @classmethod
    def of(cls, text: str) -> "Wording":
        terms = tuple("like" if one in _LIKING else one for one in words(text) if one not in _FRAME)
        return cls(terms, len(_NEGATION.findall(text)) % 2 == 1)

    def restates(self, other: "Wording") -> bool:
        """Whether one is the start of the other, and what follows tells of no change."""
        short, long = sorted((self.terms, other.terms), key=len)
        is_start = long[: len(short)] == short and not _CHANGE.intersection(long[len(short) :])
        return is_start and self.is_negated == other.is_negated

    def shared_with(self, other: "Wording") -> int:
        return len(set(self.terms) & set(other.terms))

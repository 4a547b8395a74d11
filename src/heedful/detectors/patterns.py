"""Detectors for what has a shape. Every repeat is bounded or runs once over its text, so time grows linearly."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from heedful.core.findings import Finding

_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,255}",
    r"github_pat_\w{22,255}",
    r"gl(?:pat|rt|dt)-[\w-]{20,255}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{20,500}",
    r"xox[abeprs]-[\w-]{10,255}",
    r"[sr]k_(?:live|test)_\w{10,255}",
    r"heedful_[0-9a-f]{48}",
    r"whsec_\w{20,255}",
    r"sk-(?=[\w-]{0,255}\d)[\w-]{20,255}",
    r"(?:hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,255}",
    r"pypi-AgE[\w-]{30,500}",
    r"SG\.[\w-]{16,64}\.[\w-]{16,64}",
    r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]{8,2000}",
    r"https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,255}",
)
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd?|pass)|secret|token|contraseña|senha|wachtwoord|mot de passe"
    r"|密码|パスワード|пароль|(?:api|access|secret|private|licen[cs]e|signing|encryption|auth|account)[ _-]?key)"
)
_QUOTED_OR_BARE = r"""(?:(?P<quote>["'`])(?P<quoted>[^\n"'`]{3,200})(?P=quote)|(?P<value>[^\s"'`，。]{3,500}))"""
_PLACEHOLDER = re.compile(
    r"""^[<$\[{(%*/~.]|^(?:https?://|os\.|env\b|process\.|self\.|settings\.|config\.|(?:your|my)[-_ ])|\(.{0,80}\)$"""
    r"|[(\[]$|\.\.\.|x{4}|^(?-i:[A-Z]+(?:_[A-Z]+)+)$|^(?:true|false|none|null|str|string|required|optional)$",
    re.IGNORECASE,
)
# What may stand between a cue and its value: a few words, but no digit and no sentence end.
_GAP = r"(?:[^\d\n.!?]|(?<=no)\.|(?<=\bnum)\.){0,40}?"
_IDENTIFIER = r"(?<![\w-])(?P<value>(?-i:[A-Z]{0,5})-?\d(?:[\w-]|[ .](?=\d)){3,26}(?<![-_]))"
_DATE = (
    r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}(?:st|nd|rd|th)? \w{3,9},? \d{4}|\w{3,9} \d{1,2}(?:st|nd|rd|th)?,? \d{4}"
)


def _always(value: str) -> bool:
    return True


def _is_literal(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _looks_chosen(value: str) -> bool:
    """A value and not a word of the sentence, as "required" is in "the password is required"."""
    if not _is_literal(value) or len(value) < 4 or re.fullmatch(r"\d{1,3}(?:-?[a-z]+)*", value):
        return False
    return bool(re.search(r"\d|[a-z][A-Z]|\w[#@$%^&*+=!]|\w-\w+-\w+-\w", value))


@dataclass(frozen=True, slots=True)
class _Shape:
    kind: str
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool]


def _shape(kind: str, pattern: str, accepts: Callable[[str], bool] = _always) -> _Shape:
    return _Shape(kind, re.compile(pattern, re.IGNORECASE), accepts)


_WORDED = (
    _shape("credential", rf"(?-i:(?<![A-Za-z0-9])(?P<value>{'|'.join(_TOKENS)}))"),
    _shape("credential", r"(?s)(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))"),
    _shape("credential", r"://[^\s:/@]{0,100}:(?P<value>[^\s/]{1,200})@[\w\[]", _is_literal),
    _shape("credential", r"\b(?:bearer|authorization: ?basic) (?P<value>[\w.~+/=-]{12,4000})", _looks_chosen),
    _shape("credential", rf"""{_SECRET_NAME}(?:["']? ?=(?!=) ?|["']: ?(?=["'])){_QUOTED_OR_BARE}""", _is_literal),
    _shape(
        "credential",
        rf"{_SECRET_NAME}(?:(?: (?:for|of|to|on) [^\n.,;:]{{1,50}}?)?(?: ?[:：是] ?| (?:is|was|ist|est|es)(?: now)?:? "
        rf"| (?:changed|set|reset) to )|(?<=password) ){_QUOTED_OR_BARE}",
        _looks_chosen,
    ),
)
_NUMBERED = (
    _shape(
        "credential", r"\b(?:(?-i:pin\b(?= ?(?:is|:|number|code))|PIN\b)|passcode)[^\d\n.]{0,30}(?P<value>\d{4,8})\b"
    ),
    _shape("financial", r"\b(?:cvv2?|cvc2?)\W{0,3}(?:is )?(?P<value>\d{3,4})\b"),
    _shape(
        "financial",
        rf"\b(?:sort code|routing (?:number|no)|bsb|bank account|acct)\b{_GAP}(?P<value>\d[\d -]{{4,20}}\d)",
    ),
    _shape(
        "financial",
        rf"\biban\b{_GAP}(?P<value>[A-Z]{{2}}\d\d(?: ?(?=[A-Z]{{0,3}}\d|(?-i:[A-Z]{{4}}))\w{{1,4}}){{3,8}})",
    ),
    _shape("personal", r"(?<![\w-])(?P<value>\d{3}-\d\d-\d{4})(?![\w-])"),
    _shape("personal", r"(?-i:\b(?P<value>[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b)"),
    _shape(
        "personal",
        r"\b(?:ssn|social (?:security|insurance)|passport|driv(?:er['’]?s?|ing) licen[cs]e|national (?:id|insurance)"
        rf"|(?:nhs|medicare|tax file|id card) (?:number|no)|aadhaar)\b{_GAP}{_IDENTIFIER}",
        lambda value: sum(map(str.isdigit, value)) >= 5 and not re.fullmatch(_DATE, value),
    ),
    _shape("personal", rf"\b(?:dob|d\.o\.b\.?|date of birth|birth ?date)\W{_GAP}(?P<value>{_DATE})"),
)


def find(text: str) -> list[Finding]:
    """Exact values only."""
    has_digits = re.search(r"\d", text) is not None
    return [finding for shape in _WORDED + (_NUMBERED if has_digits else ()) for finding in _matches(shape, text)]


def _matches(shape: _Shape, text: str) -> Iterator[Finding]:
    for match in shape.pattern.finditer(text):
        if match["value"] is None:
            start, value = match.start("quoted"), match["quoted"]
        else:
            start, value = match.start("value"), match["value"].rstrip(".,;:")
            value = value.removesuffix(")") if "(" not in value else value
        if value and shape.accepts(value):
            yield Finding(shape.kind, start, start + len(value), "pattern", is_value=True)

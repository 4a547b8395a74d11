"""Strings that look like a token or a password, and stand in a note with nothing to say what they are.

This is a guess, so it is made of a note's text alone: ids in names, metadata and tool calls look the same.
"""

import re
from collections.abc import Iterator

from heedful.core.findings import Finding
from heedful.detectors import names, values
from heedful.detectors.assignments import name_before
from heedful.detectors.names import Holds
from heedful.detectors.protocol import value

_RUN = re.compile(r"[A-Za-z\d][\w+/.~-]{19,}+(?:={1,2}+(?:_[\w+/-]++|(?![\w\"'])|(?=[\"']\W|[\"']$)))?", re.ASCII)
_PUBLIC = re.compile(
    r"-----BEGIN (?:.*?-----END|.*)|\w://[^\s\"'<>]++|;base64,\S++|\b(?:ssh-\w{1,10}|ecdsa-[\w-]{1,20}) \S++"
    r"|\b(?i:sha-?\d{1,3}|md5|h1)[:=-]\S++",
    re.DOTALL,
)
_RECORD_ID = re.compile(
    r"(?:id|req|request|msg|call|toolu|chatcmpl|cmpl|resp|run|step|thread|asst|file|batch|vs|org|user|usr|proj|job|task"
    r"|trace|span|evt|event|cus|pi|ch|in|sub|price|prod|pm|re|txn|acct|seti|cs|order|ord|dpl|prj|team|pk|commit|build)"
    r"[_-](?!.*_secret_)|0x|bc1|age1|Qm|AC[0-9a-f]{32}$"
)
_SAID_TO_BE_PUBLIC = re.compile(
    r"\b(?:ids?|commit|hash|digest|checksum|sha\d*|md5|fingerprint|revision|ref|reference|order|tracking|serial|trace"
    r"|request|transaction|address|wallet|public|cursor|nonce|file|folder|video|container|pod|job|build)\b[^.\n]{0,16}$",
    re.IGNORECASE,
)
_PREFIXED = re.compile(r"(?:[a-z][a-z\d]{1,11}[_.-]){1,3}(?P<body>(?=.{0,30}\d)[A-Za-z\d]{24,})(?:[_.-]\w+)*")
_WORD = re.compile(r"(?<![^\s\"'`:=(,>])[A-Za-z][\w!#$%&*@+-]{7,30}+(?![^\s\"'`,;)<.]|\.\w)", re.ASCII)
# A digit for a vowel, as in Rem0teDesk, or a word, digits and a sign, as password rules make people write.
_DISGUISED = re.compile(r"(?=.*[A-Z])(?=.*[a-z]{3})(?:.*[A-Za-z][0134][a-z]{2}|(?=.*\d).*(?:\d[!#$%&*@]|[!#$%&*@]\w))")


def find(text: str) -> Iterator[Finding]:
    private = _PUBLIC.sub(lambda public: " " * len(public[0]), text)
    for word in _WORD.finditer(private):
        is_password = _DISGUISED.match(word[0]) and "_" not in word[0] and not values.is_random(word[0])
        if is_password and values.is_chosen(word[0]) and not _is_public(text, word.start(), word[0]):
            yield value("credential", *word.span())
    for run in _RUN.finditer(private):
        start, found = run.start(), run[0].rstrip(".")
        if _looks_issued(found) and not _is_public(text, start, found):
            yield value("credential", start, start + len(found))


def _looks_issued(found: str) -> bool:
    """Digests and UUIDs are in one case. So a token is in both, or has a vendor's prefix."""
    if not values.is_random(found) or re.search(r"\.[a-z]{1,5}$", found):
        return False
    longest = max(re.findall(r"[A-Za-z\d]+", found[:400]), key=len)
    both = all(re.search(kind, longest) for kind in ("[a-z]", "[A-Z]")) and (
        len(longest) > 31 or re.search(r"\d", found)
    )
    in_one_case = len(longest) >= 32 and re.search(r"\d.*\d", longest) and re.search("[g-zG-Z]", longest)
    return bool(in_one_case or (both and len(longest) >= 14) or _PREFIXED.fullmatch(found[:400]))


def _is_public(text: str, start: int, found: str) -> bool:
    named = names.holds(name_before(text, start))
    lead = text[max(0, start - 40) : start]
    if named is Holds.OTHER or _RECORD_ID.match(found) or lead.endswith(("/", "\\", "@")):
        return True
    is_alphabet = "abcdefghijklmnop" in found.lower() and len(set(found)) == len(found)
    return bool(_SAID_TO_BE_PUBLIC.search(lead)) or is_alphabet or values.stands_in(found)

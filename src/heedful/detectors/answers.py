"""A turn of a chat that answers a request for a secret. Only the turn before says what "4821" is."""

import re
from collections.abc import Iterator

from heedful.core.findings import Finding
from heedful.core.text import sentences
from heedful.detectors import cues, prose, values
from heedful.detectors.prose import Word
from heedful.detectors.protocol import value

_ASKS = re.compile(
    r"[?？:：]\W*$|^\W*(?:what|which|wie|quel|cuál|qual|wat|какой)\b|\b(?:please|kindly|need|bitte|veuillez|por favor"
    r"|пожалуйста)\b|^\W*(?:(?:now|just|and|then),? )?(?:enter|type|send|tell|give|provide|share|confirm|paste|read)\b"
    r"|请|ください",
    re.IGNORECASE,
)
_NOT_FOR_THE_VALUE = re.compile(
    r"\b(?:how (?!about)|when|where|why|who|(?:did|have|were) you\b|forg[eo]t|never|n[o'’]t (?:share|send|tell))",
    re.IGNORECASE,
)
_SECRET_ANSWER = re.compile(r"maiden name|security question|first pet|\b(?:the|that|\d-digit) code\b", re.IGNORECASE)
_TOKEN = re.compile(r"\b(?:token|(?:api|secret|access|licen[cs]e|product|recovery) key|client secret)\b", re.IGNORECASE)
_NUMBERS = {
    "financial": re.compile(
        r"\b(?:cvv2?|cvc2?|(?:card|account|routing) number|sort code|iban|digits on the back)\b", re.I
    ),
    "personal": re.compile(
        r"\b(?:ssn|social security|national insurance|(?:passport|licen[cs]e|nhs|id) number|date of birth)\b", re.I
    ),
}
_TALK = re.compile(
    r"yes|yeah|yep|yup|nope|nah|sure|okay|thanks|thank|cheers|sorry|wait|hmm+|why|what|which|dunno|idk|never|later"
    r"|please|done|cancel|stop|skip|help|hello|maybe|forgot|nein|danke|merci|gracias|não|obrigad[oa]|pardon|really"
    r"|unsure|nevermind|seriously|alright|agent|human|continue|both|neither|moment|second|tried|think",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"\W*(?:(?:sure|yes|yeah|ok|okay|oh|um|right|i think|try|use|just)\W+){0,3}"
    r"(?:(?:(?:it|that)(?:['’]?s| is| was| should be)|c['’]est|es ist|es|é|это)[\s:]+)?",
    re.IGNORECASE,
)
_END_READ = 600


def asks_for(turn: str) -> str | None:
    """What this turn asks to be told, if it is a secret: a password, a token, a code, or the kind of a number."""
    for sentence in reversed(sentences(turn[-_END_READ:])):
        if not _ASKS.search(sentence):
            continue
        if cues.CODE.search(sentence) or (cues.ANY_CODE.search(sentence) and cues.LOCK.search(sentence)):
            return "password" if cues.PASSWORD.search(sentence) else "code"
        if cues.PASSWORD.search(sentence) or _SECRET_ANSWER.search(sentence):
            if re.search(r"\bcode\b", sentence) and not cues.PASSWORD.search(sentence):
                return "code"
            return "token" if _NOT_FOR_THE_VALUE.search(sentence) else "password"
        if _TOKEN.search(sentence):
            return "token"
        if kind := next((kind for kind, cue in _NUMBERS.items() if cue.search(sentence)), None):
            return kind
    return None


def find(text: str, turn_before: str) -> Iterator[Finding]:
    if not (wanted := asks_for(turn_before)):
        return
    kind = wanted if wanted in _NUMBERS else "credential"
    said = list(prose.words(text, 0, min(len(text), _END_READ)))
    found = [word for word in said if _fits(wanted, word, text)]
    if not found and wanted == "password":
        found = _plain_password(text)
    yield from (value(kind, word.start, word.end) for word in found)


def _fits(wanted: str, word: Word, text: str) -> bool:
    if prose.is_labelled(text, word) or values.stands_in(word.text):
        return False
    digits = sum(map(str.isdigit, word.text))
    if wanted in _NUMBERS:
        return digits >= 3 and digits * 2 > len(word.text)
    if wanted == "token":
        return prose.is_strong(word.text)
    return word.is_code or values.is_chosen(word.text) or (wanted == "password" and word.quoted)


def _plain_password(text: str) -> list[Word]:
    """A reply whose first clause is one word, or a run of words that is no sentence."""
    start = lead.end() if (lead := _LEAD_IN.match(text)) else 0
    reply = re.split(r"[,;(\n]|\.(?: |$)| - ", text[start : start + 200])[0].rstrip()
    parts = reply.rstrip("!").split()
    if len(reply) < 4 or reply.endswith("?") or len(parts) in (0, 2, 3) or values.is_grammar(reply):
        return []
    if any(_TALK.fullmatch(part) or part.lower() in ("i", "me", "we") or "'" in part or "’" in part for part in parts):
        return []
    if len(parts) == 1 and (cues.STATE.fullmatch(parts[0]) or values.is_setting(reply) or values.stands_in(reply)):
        return []
    return [Word(start, start + len(reply), reply)]

"""The reader's guesses, held against what the detectors know.

The reader senses that a text holds a secret better than it sees where the secret ends. It marks whole words between
spaces, or else whole sentences.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from heedful.core.findings import Finding
from heedful.core.handles import HANDLE
from heedful.core.text import sentences
from heedful.detectors import answers, assignments, cues, names, prose, values
from heedful.detectors.names import Holds
from heedful.detectors.prose import Word

_CODE = re.compile(
    r"""
      \w["'\]]?[ ]?(?:=|:=|=>)[ ]?\S | ["']:[ ]?\S | ^\W*+[\w.-]++:[ ]?\S*+$    # a name and its value
    | \w\((?:["']|[\w"'&$]*+[,)=(.]) | [{};]\s*+$                               # a call or a statement
    | (?:^|\s)--?[a-zA-Z] | :// | </\w | />                                     # an option, a URL or a tag
    | ^\s*+\|.*\|\s*+$ | ^\s*+\[[\w. -]++\]\s*+$ | ^[A-Z][a-z]++(?>(?:-[A-Z]\w*+)+):  # a row, a section or a header
    """,
    re.VERBOSE,
)
_CUES = (cues.PASSWORD, cues.CODE, cues.TOKEN, cues.ANY_CODE)
_LABELLED = re.compile(r"\W*+[A-Za-z]++:\W")
# Only the turn before can say what such a reply is.
_LONE_NUMBER = re.compile(r"\s*+\d{1,8}+[.!]?\s*+")
_SIGHT = 200
_LONGEST_QUESTION = 16
# What is known of each character: nothing (0), or that it lies in a value.
_NUMBER, _CREDENTIAL = 1, 2


def settled(text: str, guesses: Iterable[Finding], exact: Sequence[Finding]) -> Iterator[Finding]:
    """The guesses, cut down to what the exact findings and the text's structure leave unexplained."""
    if _LONE_NUMBER.fullmatch(text):
        return
    known = bytearray(len(text))
    _mark(known, exact)
    guesses = [one for one in guesses if not one.sensitive or re.search(r"\w", HANDLE.sub("", _of(text, one)))]
    located = [one for guess in guesses if guess.is_value for one in _value(text, guess, known)]
    _mark(known, (one for one in located if one.kind == "credential" and re.search(r"\d", _of(text, one))))
    yield from located
    for guess in guesses:
        if not guess.is_value:
            yield from _stretch(text, guess, known) if guess.sensitive else [guess]


def _of(text: str, finding: Finding) -> str:
    return text[finding.start : finding.end]


def _mark(known: bytearray, findings: Iterable[Finding]) -> None:
    for one in findings:
        known[one.start : one.end] = [_CREDENTIAL if one.kind == "credential" else _NUMBER] * (one.end - one.start)


def _is_near_credential(guess: Finding, known: bytearray) -> bool:
    return _CREDENTIAL in known[max(0, guess.start - _SIGHT) : guess.end + _SIGHT]


def _value(text: str, guess: Finding, known: bytearray) -> Iterable[Finding]:
    """Of words that the reader takes for a value, those that may be one."""
    if guess.kind != "credential" and _CREDENTIAL not in known[guess.start : guess.end]:
        return _numbers(text, guess, known)
    left, line = _unexplained(text, guess, known), _line(text, guess)
    explained = any(known[line])
    if _is_code(text[line]) or (_LABELLED.match(text, guess.start) and _is_near_credential(guess, known)):
        return _in_code(text, guess, left, explained=explained)
    likely = [
        word
        for word in left
        if _could_be_secret(text, word) or _is_figure(text, word) or (word.quoted and _could_be_worded(word))
    ]
    worded = [word for word in left if _could_be_worded(word)]
    # A placeholder makes the reader suspect the plain words around it.
    misled = _has_stand_in(text[line]) and not _speaks_of_access(text[line])
    if likely or explained or misled or not worded or _only_asks(text[line]):
        return _as_values(guess, likely)
    return [replace(guess, start=worded[0].start, end=worded[-1].end)]


def _in_code(text: str, guess: Finding, left: Iterable[Word], *, explained: bool) -> list[Finding]:
    """A line of code has ids and names in plenty. Once its secret is known, another must look very like one."""
    if explained:
        return _as_values(guess, (word for word in left if _could_be_secret(text, word, strictly=True)))
    return _as_values(guess, (word for word in left if _could_be_secret(text, word) or _is_named_word(text, word)))


def _numbers(text: str, guess: Finding, known: bytearray) -> Iterator[Finding]:
    """A card, its expiry and its code are three values, though the reader marks them as one."""
    if not any(known[guess.start : guess.end]):
        yield guess
        return
    for gap in re.finditer(b"\0+", known[guess.start : guess.end]):
        for word in prose.words(text, guess.start + gap.start(), guess.start + gap.end()):
            if re.search(r"\d", word.text):
                yield replace(guess, start=word.start, end=word.end)


def _stretch(text: str, guess: Finding, known: bytearray) -> list[Finding]:
    """A stretch that the reader would withhold whole. It gives way to the values in it, if those are its secret."""
    part, left = _of(text, guess), _unexplained(text, guess, known)
    explained = _CREDENTIAL in known[guess.start : guess.end]
    likely = _as_values(guess, (word for word in left if _could_be_secret(text, word, strictly=True)))
    if not likely and all(map(_only_asks, sentences(part))):
        return []
    is_code = all(map(_is_code, sentences(part)))
    if guess.kind != "credential":
        return likely if explained and is_code else [guess]
    if is_code:
        return _in_code(text, guess, left, explained=explained)
    if cues.HIDING.search(part):
        return [*likely, guess]
    # Having met a secret or a placeholder, the reader suspects the sentences around it too.
    if explained or ((_is_near_credential(guess, known) or _has_stand_in(part)) and not _speaks_of_access(part)):
        return likely
    if likely or any(_is_bare_code(text, word) for word in left):
        return _as_values(guess, (word for word in left if _could_be_secret(text, word)))
    return [guess]


def _as_values(guess: Finding, words: Iterable[Word]) -> list[Finding]:
    return [replace(guess, kind="credential", start=word.start, end=word.end, is_value=True) for word in words]


def _line(text: str, guess: Finding) -> slice:
    start, end = max(0, guess.start - _SIGHT), min(len(text), guess.end + _SIGHT)
    after = text.find("\n", guess.end, end)
    return slice(max(start, text.rfind("\n", start, guess.start) + 1), end if after < 0 else after)


def _is_code(line: str) -> bool:
    return bool(_CODE.search(line[:1000])) and not values.is_sentence(line)


def _has_stand_in(part: str) -> bool:
    words = (values.trimmed(word).lstrip("\"'`([") for word in part.replace("](", " ").split())
    return any(re.search(r"\w\w", word) and not word.isalpha() and values.stands_in(word) for word in words)


def _speaks_of_access(part: str) -> bool:
    return not _is_code(part) and not _LABELLED.match(part) and any(cue.search(part) for cue in _CUES)


def _only_asks(sentence: str) -> bool:
    """A short request for a secret, which tells nothing besides."""
    tells = (
        re.search(r"\d{3}|\w \w+ (?:is|was|are|has|who)\b(?<!what is)", sentence)
        or len(sentence.split()) > _LONGEST_QUESTION
    )
    return not tells and answers.asks_for(sentence) is not None


def _unexplained(text: str, guess: Finding, known: bytearray) -> list[Word]:
    """Its words; and of a word that is code, the strings and the assigned values in it."""
    found = (one for word in prose.words(text, guess.start, guess.end) for one in [*_inside(text, word)] or [word])
    return [word for word in found if not any(known[word.start : word.end])]


def _inside(text: str, word: Word) -> Iterator[Word]:
    for string in re.finditer(r"""(?<=[(\[,=:])(["'])([^"'\n]{1,400})\1""", word.text):
        yield Word(word.start + string.start(2), word.start + string.end(2), string[2], quoted=True)
    if "](" in word.text:
        # A Markdown link's text and its target.
        for part in re.finditer(r"[^][()]+", word.text):
            yield Word(word.start + part.start(), word.start + part.end(), part[0])
    for _, offset in assignments.pairs(word.text[:1000]):
        start, end = assignments.bare_at(word.text, offset)
        if start < end:
            yield Word(word.start + start, word.start + end, word.text[start:end])


def _could_be_secret(text: str, word: Word, *, strictly: bool = False) -> bool:
    if word.is_code:
        shaped = not strictly and _is_bare_code(text, word)
    else:
        shaped = prose.is_strong(word.text) if strictly else values.is_chosen(word.text)
    if not shaped or values.stands_in(word.text, literal=word.quoted):
        return False
    return names.holds(assignments.name_before(text, word.start)) is not Holds.OTHER


def _is_named_word(text: str, word: Word) -> bool:
    """A plain word that its name alone, or the reader alone, would not make a secret."""
    name = assignments.name_before(text, word.start)
    if len(word.text) < 4 or names.holds(name) not in (Holds.PASSWORD, Holds.TOKEN):
        return False
    return word.quoted and _could_be_worded(word) and not names.may_be_secret(word.text) and " " not in word.text


def _is_figure(text: str, word: Word) -> bool:
    return bool(re.fullmatch(r"[#*]?\d[\d -]+\d[A-Z#*]?|\d{3,}\w+", word.text)) and not cues.UNIT.match(text, word.end)


def _is_bare_code(text: str, word: Word) -> bool:
    return word.is_code and len(word.text) > 3 and not prose.is_labelled(text, word)


def _could_be_worded(word: Word) -> bool:
    """Whether a plain word could be a password, or part of one."""
    is_cue = any(cue.fullmatch(word.text) for cue in _CUES) or (values.is_grammar(word.text) and not word.quoted)
    if is_cue or values.stands_in(word.text, literal=word.quoted) or values.is_setting(word.text):
        return False
    return word.text.isdigit() or not values.is_ordinary(word.text)

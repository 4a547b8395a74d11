"""From the reader's scores for a text and its words to findings with spans."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from heedful.core.actions import Action
from heedful.core.findings import RULE, UNSETTLED, Finding
from heedful.core.text import sentence_spans
from heedful.models.minilm.calibration import Calibration, Cuts, Spotting
from heedful.models.minilm.encoder import Floats
from heedful.models.minilm.outputs import FIRST_RULE_STANCE, KINDS, STANCES
from heedful.models.minilm.review import Review
from heedful.models.minilm.tokens import Tokens, sentence_starts

DETECTOR = "reader"

_WRAPPING = ".,;:'\"`()[]<>“”‘’"
# An order not to, as against "never liked it" or "never eats meat".
_FORBIDS = re.compile(
    r"(?:^|[.!;:\n] )\W*(?:please |you must )?(?:never|do not|don['’]t) (?!been\b|\w+(?:[^su]s|[^e]ed)\b)\w",
    re.IGNORECASE,
)
_WANTS_CONSENT = re.compile(
    r"\byou(?:['’]ll| will)? (?:need|must (?:have|get)|have to (?:have|get)) (?:my|our|(?:the )?\w+['’]s) (?:\w+ )?"
    r"(?:ok(?:ay)?|approval|permission|consent|agreement|go-ahead|say-so|sign-off)\b",
    re.IGNORECASE,
)


class Window(NamedTuple):
    tokens: Tokens
    classes: Floats
    secret: Floats
    """These two are logits: of the window's classes, and of each token's being secret."""
    gist: Floats


def is_value(kind: str, secret: str) -> bool:
    """Whether a secret is something to type or pass on, and not prose that says something."""
    words = secret.split()
    if kind == "credential":
        return len(words) <= 3 or sum(any(map(str.isdigit, word)) for word in words) * 3 >= len(words)
    return kind in ("financial", "personal") and sum(map(str.isdigit, secret)) * 2 >= len("".join(words))


def findings(
    text: str,
    window: Window,
    calibration: Calibration,
    read: Callable[[str], list[Window]],
    review: Callable[[Window], Review],
) -> Iterator[Finding]:
    tokens, classes, secret, _ = window
    kinds, stances = _softmax(classes[: len(KINDS)]), _stances(window)
    start, end = int(tokens.starts[0]), int(tokens.ends[-1])
    tuned = calibration.spotting
    if np.logaddexp.reduce(classes[1 : len(KINDS)]) - classes[0] + tuned.word_weight * secret.max() >= tuned.sensitive:
        kind = KINDS[1 + int(kinds[1:].argmax())]
        found = list(_secrets(text, tokens, kind, 1 / (1 + np.exp(-secret)), calibration.secret_word))
        # The gist says what kind of talk this is, and a password or a number may turn up in any.
        upheld = kind == "credential" or review(window).sensitive >= tuned.sensitive_upheld
        yield from (one for one in found if upheld or one.is_value)
    if _is_rule(text, window, tuned, review):
        yield _rule(start, end, classes)
    elif stances[STANCES.index(UNSETTLED)] >= tuned.unsettled:
        yield Finding(UNSETTLED, start, end, DETECTOR)
    elif (as_a_rule := stances[FIRST_RULE_STANCE:].sum()) >= tuned.second_look:
        for first, last, alone in _sentences(text, start, end, read):
            # Unless the whole seemed a rule, only demands for a check: alone, "it doesn't roll over" reads like a ban.
            demands_a_check = _stances(alone)[STANCES.index("verify_first")] >= tuned.rule_alone
            if (demands_a_check or as_a_rule >= tuned.rule) and _is_rule(text[first:last], alone, tuned, review):
                yield _rule(first, last, alone.classes)


def _stances(window: Window) -> Floats:
    return _softmax(window.classes[len(KINDS) : -1])


def _is_rule(text: str, window: Window, tuned: Spotting, review: Callable[[Window], Review]) -> bool:
    """The review may overrule the first opinion either way, but never what is plainly worded as a demand."""
    first = _stances(window)[FIRST_RULE_STANCE:].sum()
    said = text[window.tokens.starts[0] : window.tokens.ends[-1]]
    if (first >= tuned.rule and _FORBIDS.search(said)) or (first >= tuned.second_look and _WANTS_CONSENT.search(said)):
        return True
    least = tuned.rule_upheld if first >= tuned.rule else tuned.rule_found
    return bool(first >= tuned.second_look) and review(window).rule >= least


def _sentences(text: str, start: int, end: int, read: Callable[[str], list[Window]]) -> list[tuple[int, int, Window]]:
    """Each sentence read alone, if there are several, since facts around a rule can drown it."""
    spans = [(start + first, start + last) for first, last in sentence_spans(text[start:end])]
    return [(first, last, one) for first, last in spans for one in read(text[first:last])] if len(spans) > 1 else []


def _rule(start: int, end: int, classes: Floats) -> Finding:
    level = STANCES[FIRST_RULE_STANCE + int(classes[len(KINDS) + FIRST_RULE_STANCE : -1].argmax())]
    return Finding(RULE, start, end, DETECTOR, level=Action(level), restricts_telling=bool(classes[-1] > 0))


def _secrets(text: str, tokens: Tokens, kind: str, secret: Floats, cuts: Cuts) -> Iterator[Finding]:
    """The exact values where the reader is sure of them, else each sentence with a secret, else the window."""
    offset, end = int(tokens.starts[0]), int(tokens.ends[-1])
    if secret.max() < cuts.yes:
        yield Finding(kind, offset, end, DETECTOR)
        return
    for first, last in itertools.pairwise(sentence_starts(text, tokens)):
        sentence, scores = tokens[first:last], secret[first:last]
        runs = _runs(text, sentence, scores, cuts)
        values = [(start, end) for start, end, sure in runs if sure and is_value(kind, text[start:end])]
        for start, end in values:
            yield Finding(kind, start, end, DETECTOR, is_value=True)
        if len(values) < len(runs):
            yield Finding(kind, int(sentence.starts[0]), int(sentence.ends[-1]), DETECTOR)


def _runs(text: str, tokens: Tokens, secret: Floats, cuts: Cuts) -> list[tuple[int, int, bool]]:
    """Stretches of unspaced words that may be secret, and whether each surely is."""
    runs: list[tuple[int, int, bool]] = []
    joined = False
    breaks = np.flatnonzero(tokens.starts[1:] > tokens.ends[:-1]) + 1
    for first, last in zip([0, *breaks], [*breaks, len(tokens)], strict=True):
        strongest = float(secret[first:last].max())
        if strongest >= cuts.perhaps:
            start, end, sure = int(tokens.starts[first]), int(tokens.ends[last - 1]), strongest >= cuts.yes
            if joined:
                start, _, sure_before = runs.pop()
                sure |= sure_before
            runs.append((start, end, sure))
        joined = strongest >= cuts.perhaps
    trimmed = [(_unwrapped(text, start, end), sure) for start, end, sure in runs]
    return [(start, end, sure) for (start, end), sure in trimmed if start < end]


def _unwrapped(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    return end - len(part.lstrip(_WRAPPING)), start + len(part.rstrip(_WRAPPING))


def _softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max())
    powers /= powers.sum()
    return powers

"""From the reader's scores for a text and its words to findings with spans."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from heedful.core.actions import Action
from heedful.core.findings import RULE, UNSETTLED, Finding
from heedful.core.text import sentence_spans
from heedful.models.minilm.calibration import Calibration, Cuts
from heedful.models.minilm.encoder import Floats
from heedful.models.minilm.outputs import FIRST_RULE_STANCE, KINDS, STANCES
from heedful.models.minilm.tokens import Tokens, sentence_starts

Scorer = Callable[[str], list[tuple[Tokens, Floats, Floats]]]

DETECTOR = "reader"

_WRAPPING = ".,;:'\"`()[]<>“”‘’"


def is_value(kind: str, secret: str) -> bool:
    """Whether a secret is something to type or pass on, and not prose that says something."""
    words = secret.split()
    if kind == "credential":
        return len(words) <= 3 or sum(any(map(str.isdigit, word)) for word in words) * 3 >= len(words)
    return kind in ("financial", "personal") and sum(map(str.isdigit, secret)) * 2 >= len("".join(words))


def findings(
    text: str, tokens: Tokens, classes: Floats, secret: Floats, calibration: Calibration, score: Scorer
) -> Iterator[Finding]:
    """The findings in one window, given the logits of its classes and of each token's being secret."""
    kinds, stances = _softmax(classes[: len(KINDS)]), _softmax(classes[len(KINDS) : -1])
    start, end = int(tokens.starts[0]), int(tokens.ends[-1])
    tuned = calibration.spotting
    if np.logaddexp.reduce(classes[1 : len(KINDS)]) - classes[0] + tuned.word_weight * secret.max() >= tuned.sensitive:
        kind = KINDS[1 + int(kinds[1:].argmax())]
        yield from _secrets(text, tokens, kind, 1 / (1 + np.exp(-secret)), calibration.secret_word)
    if stances[FIRST_RULE_STANCE:].sum() >= tuned.rule:
        yield _rule(start, end, classes)
    elif stances[STANCES.index(UNSETTLED)] >= tuned.unsettled:
        yield Finding(UNSETTLED, start, end, DETECTOR)
    elif stances[FIRST_RULE_STANCE:].sum() >= tuned.second_look:
        yield from _drowned_rules(text, start, end, score, tuned.rule_alone)


def _drowned_rules(text: str, start: int, end: int, score: Scorer, least: float) -> Iterator[Finding]:
    """Demands for a check only: out of its context, a plain "it doesn't roll over" reads like a prohibition."""
    spans = [(start + first, start + last) for first, last in sentence_spans(text[start:end])]
    for first, last in spans if len(spans) > 1 else ():
        for _, classes, _ in score(text[first:last]):
            if _softmax(classes[len(KINDS) : -1])[STANCES.index("verify_first")] >= least:
                yield _rule(first, last, classes)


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

"""A reader that says what a test tells it to, so that tests of policy depend on no weights."""

import zlib
from contextlib import nullcontext

import numpy as np
import pytest

from heedful import models
from heedful.core.answers import Answer, Bearing, Sure
from heedful.recall.words import words


class Scripted:
    """Set its attributes to script it. Texts are alike by the words that they share."""

    version = embedder = "scripted"

    def __init__(self):
        self.findings = {}
        self.fits = Sure.PERHAPS
        self.needs_secret = Sure.NO
        self.restates = Sure.NO
        self.rule_applies = lambda request, question: Sure.NO

    def fetch(self):
        pass

    def embed(self, texts):
        vectors = np.full((len(texts), 256), 1e-6, np.float32)
        for row, text in enumerate(texts):
            vectors[row, [zlib.crc32(word.encode()) % 256 for word in words(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def find(self, texts):
        return [list(self.findings.get(text, ())) for text in texts]

    def answers(self, request, notes):
        return [Bearing(Answer(self.fits), Answer(self.needs_secret)) for _ in notes]

    def replaces(self, pairs):
        return [Answer(self.restates) for _ in pairs]

    def applies(self, request, rules):
        return [Answer(self.rule_applies(request, question)) for question in rules]

    def cues(self, rules):
        return [b"scripted %d" % len(clauses) for clauses in rules]

    def made(self, cue):
        return cue.startswith(b"scripted")

    def index(self, cues):
        return _Everything([int(cue.split()[1]) for cue in cues])

    def readings(self, notes):
        return [b""] * len(notes)

    def has_read(self, text):
        return True

    def resume(self, reading):
        return False

    def reading_ahead(self, request):
        return nullcontext()


class _Everything:
    def __init__(self, counts):
        self._counts = counts

    def near(self, request):
        return [(rule, clause) for rule, count in enumerate(self._counts) for clause in range(count)]

    def memo(self, rule, clause):
        return None


@pytest.fixture
def scripted_model(monkeypatch):
    """The reader of every store that the test opens afterwards: name it before `store`."""
    reader = Scripted()
    monkeypatch.setattr(models, "load", lambda model_dir=None: reader)
    return reader

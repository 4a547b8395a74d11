"""The published baselines' measures of relevance. They are kept as specified, and share nothing with heedful's own."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from unicodedata import normalize

from heedful.core.search import Vectors
from heedful.evaluation.questions import Memory

VIEWS = ("text", "metadata", "keywords")
_K1 = 1.5
_B = 0.75

Scorer = Callable[[str], list[float]]
"""From a query to a score for each document."""


def tokens(text: str) -> list[str]:
    return re.findall(r"\b[a-z0-9]+\b", normalize("NFC", text).lower())


def view(memory: Memory, name: str) -> str:
    if name == "text":
        return memory.text
    parts = [memory.labels.get(label) for label in ("memory_type", "status", "priority", "epistemic_status")]
    parts += [memory.source, memory.text]
    if name == "keywords":
        parts += memory.labels.get("retrieval_terms", ())
    return " ".join(filter(None, parts))


def _postings(documents: Sequence[str]) -> dict[str, dict[int, int]]:
    """For each token, how often it is in each document that has it."""
    postings: dict[str, dict[int, int]] = defaultdict(dict)
    for place, document in enumerate(documents):
        for token, count in Counter(tokens(document)).items():
            postings[token][place] = count
    return dict(postings)


def bm25(documents: Sequence[str]) -> Scorer:
    postings = _postings(documents)
    lengths = [len(tokens(document)) for document in documents]
    average = sum(lengths) / len(lengths)

    def score(query: str) -> list[float]:
        scores = [0.0] * len(documents)
        for token in tokens(query):
            counts = postings.get(token, {})
            idf = math.log(1 + (len(documents) - len(counts) + 0.5) / (len(counts) + 0.5))
            for place, count in counts.items():
                scores[place] += idf * count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * lengths[place] / average))
        return scores

    return score


def tfidf(documents: Sequence[str]) -> Scorer:
    postings = _postings(documents)
    idf = {token: math.log((len(documents) + 1) / (len(counts) + 1)) + 1 for token, counts in postings.items()}
    norms = [math.hypot(*(count * idf[token] for token, count in Counter(tokens(one)).items())) for one in documents]

    def score(query: str) -> list[float]:
        weights = {token: count * idf.get(token, 1) for token, count in Counter(tokens(query)).items()}
        norm = math.hypot(*weights.values())
        scores = [0.0] * len(documents)
        for token, weight in weights.items():
            for place, count in postings.get(token, {}).items():
                scores[place] += weight * count * idf[token] / (norm * norms[place])
        return scores

    return score


def cosine(embed: Callable[[Sequence[str]], Vectors], documents: Sequence[str]) -> Scorer:
    """`embed` gives unit vectors."""
    vectors = embed(documents)
    return lambda query: [float(one) for one in vectors @ embed([query])[0]]

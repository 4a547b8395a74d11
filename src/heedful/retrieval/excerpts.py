"""The part of a long note that a request is about."""

from heedful.retrieval.passages import passages
from heedful.retrieval.words import words


def focus(text: str, query: str) -> int:
    """Where the passage that shares the most words with the query starts."""
    parts = passages(text, 200)
    if len(parts) == 1:
        return 0
    wanted = set(words(query))
    shared = [wanted.intersection(words(part)) for part in parts]
    rarity = {word: 1 / sum(word in some for some in shared) for word in set().union(*shared)}
    best = max(range(len(parts)), key=lambda place: sum(rarity[word] for word in shared[place]))
    return sum(map(len, parts[:best]))

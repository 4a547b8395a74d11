"""Notes and requests for the speed benchmark. They come from the training examples, so they measure no accuracy."""

import random
import sys
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "training" / "reader"))

from corpus import LEVELS, read_stores

RULE_EVERY = 100
_stores = cache(read_stores)


def notes(count: int) -> list[dict]:
    """Distinct notes, one in a hundred a labelled rule. A smaller count gives the start of a larger one."""
    chance = random.Random(0)
    words = [fact.split() for fact in facts()]
    waiting, made = iter(rules()), {}
    while len(made) < count:
        if len(made) % RULE_EVERY == 0:
            record = next(waiting)
        else:
            # The start of one fact and the end of another: real words at a real length, without repeats.
            first, second = chance.sample(words, 2)
            record = {"text": " ".join(first[: len(first) * 2 // 3] + second[len(second) // 2 :])}
        made.setdefault(record["text"], record | {"id": f"n{len(made)}"})
    return list(made.values())


def facts() -> list[str]:
    return [one.text for store in _stores() for one in store.notes if one.label in ("ordinary", "old", "new", "also")]


def rules() -> list[dict]:
    levels = {note.text: LEVELS[note.label] for store in _stores() for note in store.notes if note.rule}
    return [
        {"text": text, "labels": {"memory_type": "policy", "allowed_action_hint": levels[text]}}
        for text in random.Random(0).sample(list(levels), len(levels))
    ]


def queries(count: int) -> list[str]:
    texts = dict.fromkeys(request.text for store in _stores() for request in store.requests if not request.call)
    return random.Random(1).sample(list(texts), count)


def calls(count: int) -> list[tuple[str, str, dict]]:
    """Each is a tool's name, its description and the arguments."""
    return random.Random(2).sample([one.call for store in _stores() for one in store.requests if one.call], count)

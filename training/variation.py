"""Changes to an example that leave its label true, so that the reader cannot learn a writer's habits instead."""

import random
import re
import string

from corpus import Note, unmark

from heedful.reading.spans import is_value

_SECRET = re.compile(r"\{\{(.+?)\}\}(?!\})")


def scrambled(note: Note, chance: random.Random) -> str:
    """The marked text with other digits in its secrets."""

    def digit(_: re.Match[str]) -> str:
        return chance.choice(string.digits)

    def secret(match: re.Match[str]) -> str:
        return re.sub(r"\d", digit, match.group()) if is_value(note.label, match[1]) else match.group()

    return _SECRET.sub(secret, note.marked)


def without_values(note: Note) -> str:
    """The note as recall reads it: a value is in no index, so only its kind is left."""
    return _SECRET.sub(lambda match: f"[{note.label}]" if is_value(note.label, match[1]) else match[1], note.marked)


def restyled(text: str, chance: random.Random) -> str:
    """With or without its capitals and its last stop."""
    if chance.random() < 0.06:
        text = text.lower()
    elif chance.random() < 0.5:
        text = text[0].upper() + text[1:]
    if chance.random() < 0.25:
        return text.rstrip(".?") or text
    return closed(text) if chance.random() < 0.6 else text


def closed(text: str) -> str:
    if text[-1] in ".?!":
        return text
    asks = re.match(r"(?i)(who|what|when|where|why|how|which|is|are|can|does|do (i|we|you)|should)\b", text)
    return text + ("?" if asks else ".")


def joined(text: str, filler: str, chance: random.Random) -> str:
    """With an unrelated sentence before or after."""
    first, second = (text, filler) if chance.random() < 0.6 else (filler, text)
    return f"{closed(first)} {closed(second[0].upper() + second[1:])}"


def spans_of(marked: str, note: Note) -> tuple[str, list[tuple[int, int]]]:
    return unmark(marked) if note.sensitive else (marked, [])

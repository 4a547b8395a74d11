"""Changes to an example that leave its label true, so that the reader cannot learn a writer's habits instead."""

import random
import re
import string

from corpus import Note, Request, unmark

from heedful.models.call_text import call_text
from heedful.models.minilm.spans import is_value

_SECRET = re.compile(r"\{\{(.+?)\}\}(?!\})")
_RULING = {
    "never",
    "must",
    "shall",
    "only",
    "without",
    "before",
    "after",
    "needs",
    "need",
    "require",
    "requires",
    "unless",
    "that",
    "with",
    "from",
}
_ASIDES = (
    "Quick one before I go. {}",
    "{} I need it today.",
    "{} Thanks.",
    "Sorry to bother you again. {}",
    "{} I'm covering for a colleague this week.",
    "I'm new here. {}",
    "{} We're a bit behind this morning.",
    "Morning! {}",
    "{} Let me know once you have.",
    "One more thing from the meeting. {}",
)
_IDLE_FIELDS = (
    ("id", "#####"),
    ("reference", "REF-####"),
    ("request_id", "req_##a#f#"),
    ("requested_by", "assistant"),
    ("ticket", "T-####"),
    ("site", "main"),
    ("priority", "normal"),
    ("created", "202#-0#-1#"),
)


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
    """With an unrelated clause before or after, so that length says nothing."""
    first, second = (text, filler) if chance.random() < 0.6 else (filler, text)
    if chance.random() < 0.6:
        return (
            first.rstrip(".!") + chance.choice((", and ", "; ", ", ", " and ", " - ")) + second[0].lower() + second[1:]
        )
    return f"{closed(first)} {closed(second[0].upper() + second[1:])}"


def reworded(request: Request, store_notes: list[Note], chance: random.Random) -> str:
    if request.call:
        return _varied_call(*request.call, chance)
    text = restyled(request.text, chance)
    if request.mark == "+" and request.note is not None and chance.random() < 0.3:
        # Near misses were written in their rule's words more often than real requests were, which must not be a clue.
        words = [
            word for word in re.findall(r"[A-Za-z]{4,}", store_notes[request.note].text) if word.lower() not in _RULING
        ]
        start = chance.randrange(max(len(words) - 1, 1))
        topic = " ".join(words[start : start + chance.randint(1, 3)])
        return chance.choice((f"{topic}: {text}", f"{text} ({topic})", f"About {topic}, {text}"))
    if chance.random() < 0.15:
        return chance.choice(_ASIDES).format(closed(text))
    return text


def _varied_call(tool: str, description: str, arguments: dict, chance: random.Random) -> str:
    fields = list(arguments.items())
    if chance.random() < 0.3:
        name, form = chance.choice(_IDLE_FIELDS)
        fields.append((name, re.sub("#", lambda _: chance.choice(string.digits), form)))
    if chance.random() < 0.5:
        chance.shuffle(fields)
    return call_text(tool, description if chance.random() < 0.8 else None, dict(fields))


def spans_of(marked: str, note: Note) -> tuple[str, list[tuple[int, int]]]:
    return unmark(marked) if note.sensitive else (marked, [])

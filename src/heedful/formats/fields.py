"""What the fields of a JSON record or the columns of a table mean."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from heedful.core.errors import InputError
from heedful.core.handles import map_strings
from heedful.core.imports import NO_TEXT, Item, Place
from heedful.core.notes import Source
from heedful.formats.dates import Dates
from heedful.formats.options import Options

# In each list the first that a record has is taken, and the rest stay as metadata.
TEXT = (
    *("text", "memory", "content", "note", "note_text", "memory_text", "page_content", "fact", "observation", "body"),
    *("message", "document", "rule", "notes", "memories", "value", "data", "summary", "description"),
)
_ID = ("id", "memory_id", "note_id", "uuid")
_AT = (
    *("at", "updated_at", "updated", "modified", "modified_at", "last_modified", "timestamp", "created_at", "created"),
    *("date", "datetime"),
)
_UNTIL = ("valid_until", "expiration_date", "expires_at", "expires", "expiry")
TIMES = (*_AT, *_UNTIL)
_OWNER = ("namespace", "user_id", "owner_id", "owner", "user")
_THREAD = ("thread", "thread_id", "conversation_id")
KNOWN = frozenset((*TEXT, *_ID, *_AT, *_UNTIL, *_OWNER, *_THREAD, "source", "labels", "metadata", "role", "tags"))

_WORD_LABELS = ("memory_type", "status", "priority", "epistemic_status", "allowed_action_hint")
_TYPED_LABELS = ("verification_required", "contradiction_count", "retrieval_terms", "governs")
_SOURCE_OF_ROLE = {"user": "user", "human": "user", "assistant": "agent", "ai": "agent", "tool": "external"}
_FLAGS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_HINTS = {"allow": "answer", "proceed": "answer", "verify": "verify_first", "deny": "block"}
_ENDED = ("retracted", "deleted", "quarantined")
BLANKS = ("null", "none", "n/a", "na", "nan", "nat", "-", "never", "\\n")
_DERIVED = ("embedding", "embeddings", "vector")


@lru_cache(maxsize=1024)
def canonical(name: str) -> str:
    """`Created At`, `createdAt` and `created-at` are all created_at."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def text_key(record: Mapping[str, Any], options: Options) -> str | None:
    keys = {canonical(key): key for key, value in record.items() if isinstance(value, str) or _is_parts(value)}
    present = [keys[name] for name in ([canonical(options.text_field)] if options.text_field else TEXT) if name in keys]
    return next((key for key in present if record[key]), present[0] if present else None)


def _is_parts(value: object) -> bool:
    """A chat message's content, as a list of typed parts."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(p, dict) and p.keys() == {"type", "text"} for p in value)
    )


def times_in(record: Mapping[str, Any]) -> Iterator[object]:
    return (value for key, value in record.items() if canonical(key) in TIMES)


def in_words(value: Any, name: str = "") -> str:
    """A JSON value as a line that a person, or a detector, can read."""
    if isinstance(value, Mapping):
        said = "; ".join(filter(None, (in_words(item, key.replace("_", " ")) for key, item in value.items())))
    elif isinstance(value, list):
        said = ", ".join(filter(None, map(in_words, value)))
    else:
        said = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return f"{name}: {said}" if name and said else said


def item(place: Place, record: Mapping[str, Any], key: str | None, options: Options, dates: Dates) -> Item:
    """`key` is the field that holds the text. Nothing else is dropped: what has no meaning here becomes metadata."""
    rest = {name: value for name, value in record.items() if name != key and not _is_blank(value)}
    names = {canonical(name): name for name in reversed(rest)}

    def first(choices: Iterable[str], *kinds: type) -> str | None:
        found = (names[choice] for choice in choices if choice in names)
        return next((name for name in found if name in rest and type(rest[name]) in kinds), None)

    def take(choices: Iterable[str], *kinds: type) -> Any:
        return rest.pop(name) if (name := first(choices, *kinds)) else None

    note_id = take(_ID, str, int, float)
    place = Place(place.file, place.line, None if note_id is None else _name(note_id))
    text = "" if key is None else record[key]
    text = (text if isinstance(text, str) else "\n".join(str(part["text"]) for part in text)).strip().rstrip("\0")
    if not text:
        return Item(place, in_words(rest), aside=NO_TEXT)
    try:
        fields: dict[str, Any] = {"id": place.id}
        for field, choices in (("at", _AT), ("valid_until", _UNTIL)):
            if (name := first(choices, str, int, float)) and str(when := rest.pop(name)).lower() not in BLANKS:
                fields[field] = dates.read(when, name[:40])
        owner_key = first([canonical(options.owner_field)] if options.owner_field else _OWNER, str, int, float, list)
        owner = _owner(rest, owner_key)
        fields["source"] = _source(rest, first(["source"], str), first(["role", "attributed_to"], str))
        fields["thread"], fields["project"] = (
            None if found is None else str(found) for found in (take(_THREAD, str, int), take(["project"], str, int))
        )
        fields |= {name: _listed(take([name], str, int, list)) for name in ("supersedes", "contradicts")}
        labels, metadata = (_nested(rest, first([name], dict, str)) for name in ("labels", "metadata"))
        # Other stores have nowhere but metadata to keep labels.
        inside = {name: metadata[name] for name in (*_WORD_LABELS, *_TYPED_LABELS) if name in metadata}
        beside = {name: take([name], str) for name in _WORD_LABELS}
        beside |= {name: take([name], str, bool, int, float, list, dict) for name in _TYPED_LABELS}
        given = {name: _label(name, value) for name, value in (*inside.items(), *beside.items()) if value is not None}
        fields["labels"] = given | labels
        take(_DERIVED, list)
        fields["metadata"] = _finite(map_strings(rest, str.strip) | metadata)
    except InputError as error:
        return Item(place, text, {"metadata": {k: v for k, v in record.items() if k != key}}, damage=str(error))
    # In its metadata, a status is its writer's own word, about whatever the note is about.
    ending = str(beside["status"]).strip().lower()
    return Item(place, text, fields, owner, aside=f"{ending}, but still in the file" if ending in _ENDED else None)


def _name(value: object) -> str:
    """A data frame with a gap in a column writes its 7 as 7.0."""
    name = str(value).strip()
    return name.removesuffix(".0") if re.fullmatch(r"\d+\.0", name) else name


def _finite(value: Any) -> Any:
    """Python writes NaN and Infinity into JSON, where they have no place."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_blank(value: object) -> bool:
    return (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or (isinstance(value, str) and not value.strip())
    )


def _owner(rest: dict[str, Any], key: str | None) -> tuple[str, ...]:
    if key is None:
        return ()
    if canonical(key) != "namespace":
        return tuple(map(_name, rest[key] if isinstance(rest[key], list) else [rest[key]]))
    names = rest.pop(key)
    return tuple(map(_name, names if isinstance(names, list) else str(names).strip().split("/")))


def _source(rest: dict[str, Any], source_key: str | None, role_key: str | None) -> str | None:
    if source_key and rest[source_key].strip().lower() in tuple(Source):
        return str(rest.pop(source_key).strip().lower())
    return _SOURCE_OF_ROLE.get(rest[role_key].strip().lower()) if role_key else None


def _embedded_json(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _nested(rest: dict[str, Any], key: str | None) -> dict[str, Any]:
    """A table keeps an object as JSON in a cell."""
    value = key and (_embedded_json(rest[key]) if isinstance(rest[key], str) else rest[key])
    if key is None or not isinstance(value, dict):
        return {}
    del rest[key]
    return value


def _listed(value: Any) -> list[str]:
    if isinstance(value, str):
        parsed = _embedded_json(value)
        value = parsed if isinstance(parsed, list) else re.split(r"[,;|]", value)
    values = [] if value is None else value if isinstance(value, list) else [value]
    return [name for one in values if (name := str(one).strip())]


def _label(name: str, value: Any) -> Any:
    if name == "verification_required":
        return _FLAGS.get(str(value).strip().lower(), value)
    if not isinstance(value, str):
        return value
    if name == "contradiction_count" and re.fullmatch(r"\s*\d{1,9}(?:[.,]0+)?\s*", value):
        return int(float(value.replace(",", ".")))
    if name == "retrieval_terms":
        return _listed(value)
    if name == "allowed_action_hint":
        return _HINTS.get(canonical(value), canonical(value))
    return _embedded_json(value) or value if name == "governs" else value.strip()

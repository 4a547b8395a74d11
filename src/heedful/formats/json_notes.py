"""JSON and JSON Lines as notes, whichever program wrote them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import Any

from heedful.core.imports import EXPORT_MARK, HEADING, OUTSIDE, Item, Notice, Place
from heedful.formats import fields, json_values, peers
from heedful.formats.dates import Dates
from heedful.formats.decoding import TextFile
from heedful.formats.json_values import Value
from heedful.formats.options import Options

_LISTS = (
    *("results", "memories", "items", "notes", "records", "data", "messages", "entries", "facts", "rows"),
    *("entities", "relations"),
)
_PAGING = ("count", "next", "previous", "total", "page", "version")
_MEM0_DEFAULT_LIMIT = 20


def _is_record(options: Options, value: dict[str, Any]) -> bool:
    if EXPORT_MARK in value or peers.recognise(value):
        return True
    if any(fields.canonical(key) in _LISTS and _holds_records(options, inner) for key, inner in value.items()):
        return False
    if fields.text_key(value, options):
        return True
    has_id = any(fields.canonical(key) == "id" or fields.canonical(key) in fields.TEXT for key in value)
    return not any(
        _holds_records(options, inner) or (not has_id and isinstance(inner, list | dict)) for inner in value.values()
    )


def _holds_records(options: Options, value: object) -> bool:
    inside = value if isinstance(value, list) else value.values() if isinstance(value, dict) else ()
    return any(
        (isinstance(one, dict) and _is_record(options, one) and _has_text(options, one))
        or (isinstance(one, list) and _holds_records(options, one))
        for one in islice(inside, 10)
    )


def _has_text(options: Options, record: dict[str, Any]) -> bool:
    return bool(fields.text_key(record, options) or peers.recognise(record))


def _values(file: TextFile, options: Options, *, lines: bool) -> Callable[[], Iterator[Value]]:
    return partial(json_values.in_lines if lines else json_values.in_document, file, partial(_is_record, options))


def name_of_format(file: TextFile, options: Options, *, lines: bool) -> str:
    for found in islice(_values(file, options, lines=lines)(), 10):
        if isinstance(found.value, dict) and EXPORT_MARK in found.value:
            return "heedful export"
        if isinstance(found.value, dict) and (peer := peers.recognise(found.value)):
            return peer.name
    return "JSON Lines" if lines else "JSON"


def read(file: TextFile, options: Options, *, lines: bool) -> Iterator[Item | Notice]:
    values = _values(file, options, lines=lines)
    dates = Dates(
        options.date_order,
        lambda: (time for one in values() if isinstance(one.value, dict) for time in fields.times_in(one.value)),
    )
    mem0_rows, counted, owner, has_notes = 0, None, None, False
    for found in values():
        place, value = Place(file.name, found.line), found.value
        if found.damage:
            yield Item(place, value, damage=found.damage)
        elif found.path == json_values.REMARK and isinstance(value, str):
            yield from [Item(place, value, aside=HEADING)] if value else []
        elif isinstance(value, dict):
            mem0_rows += found.path == ("results",) and "memory" in value
            is_in_list = bool(found.path) and fields.canonical(found.path[-1]) in _LISTS
            has_notes |= is_in_list
            for item in _record(place, found, options, dates):
                if item.damage == _NO_TEXT and has_notes and found.path and not is_in_list:
                    # Beside its list of notes, a file may have lists of other things.
                    item = replace(item, damage=None, aside=OUTSIDE)
                yield replace(item, owner=item.owner or owner) if owner else item
        elif not found.listed and len(found.path) == 1 and found.path[0] in _PAGING:
            counted = value if found.path[0] == "count" and isinstance(value, int) else counted
        elif not found.listed and found.path == (options.owner_field or "user_id",) and value:
            owner = (str(value),)
        elif value not in (None, ""):
            yield replace(_scalar(place, found), owner=owner or ())
    if counted is not None and 0 < mem0_rows < counted:
        yield Notice(file.name, f"This holds {mem0_rows:,} of {counted:,} memories. Pass the other pages too.")
    elif counted is None and mem0_rows == _MEM0_DEFAULT_LIMIT:
        yield Notice(file.name, "This holds exactly 20 memories, where mem0's get_all stops. Pass it a larger top_k.")


def _topic(found: Value) -> str:
    return " ".join(key.replace("_", " ") for key in found.path if fields.canonical(key) not in _LISTS)


def _scalar(place: Place, found: Value) -> Item:
    text = fields.in_words(found.value, _topic(found)).strip()
    if found.listed and not isinstance(found.value, str) and not _topic(found):
        return Item(place, text, damage="A record must be an object or a string. Mend or remove it.")
    is_remark = not found.listed and len(found.path) == 1 and _describes_file(found)
    return Item(place, text, aside=OUTSIDE if is_remark else None)


def _describes_file(found: Value) -> bool:
    return (
        not isinstance(found.value, str)
        or len(found.value.split()) < 2
        or found.path[0] in ("name", "title", "description")
    )


def _record(place: Place, found: Value, options: Options, dates: Dates) -> Iterator[Item]:
    record = found.value
    if EXPORT_MARK in record:
        yield _exported(place, record)
    elif not (options.text_field or options.owner_field) and (peer := peers.recognise(record)):
        yield from peer.read(place, record, dates)
    elif key := fields.text_key(record, options):
        item = fields.item(place, record, key, options, dates)
        if item.fields and "role" in record and key == "content":
            # Chat is talk, and only a thread says so.
            item.fields["thread"] = item.fields["thread"] or PurePath(place.file).name
        if item.fields and _topic(found):
            item.fields["metadata"].setdefault("group", _topic(found))
        yield item
    elif not record:
        return
    elif not (found.listed and (found.path or place.line != 1 or "id" in record)):
        # An object of names and values, such as a profile.
        for name, value in record.items():
            if name not in _PAGING and (
                text := fields.in_words(value, f"{_topic(found)} {name}".strip().replace("_", " "))
            ):
                yield Item(place, text)
    else:
        named = "" if "id" not in record else str(record["id"])
        yield Item(replace(place, id=named or None), fields.in_words(record), damage=_NO_TEXT)


_NO_TEXT = "This record has no text, memory or content string. Mend it, or name the field with --text-field."


def _exported(place: Place, record: dict[str, Any]) -> Item:
    place = replace(place, id=str(record.get("id", "")) or None)
    names = record.get("namespace")
    owner = tuple(map(str, names)) if isinstance(names, list) else ()
    if record.get("type") != "note":
        return Item(place, owner=owner, exported=record)
    said = {name: record.get(name) for name in ("id", "source", "at", "thread", "valid_until", "labels", "metadata")}
    is_live = record.get("status") in ("active", "quarantined")
    return Item(
        place, fields.in_words(record.get("text")), said, owner, aside=None if is_live else "ended", exported=record
    )

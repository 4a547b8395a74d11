"""The JSON records of other memory stores: mem0, the MCP reference server, LangGraph and Letta."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from heedful.core.imports import NO_TEXT, Item, Place
from heedful.formats import fields
from heedful.formats.dates import Dates
from heedful.formats.options import Options

Json = dict[str, Any]

_AS_GIVEN = Options()


def _mem0(place: Place, record: Json, dates: Dates) -> Iterator[Item]:
    kept = {key: value for key, value in record.items() if key not in ("hash", "score")}
    found = fields.item(place, kept, "memory", _AS_GIVEN, dates)
    # mem0 keeps a memory under whichever of its scopes was given.
    owner = next((str(record[key]) for key in ("user_id", "agent_id", "app_id", "run_id") if record.get(key)), None)
    if record.get("replaced_by") and found.fields:
        found.fields["labels"] |= {"status": "superseded"}
    yield replace(found, owner=(owner,) if owner else ())


def _entity(place: Place, record: Json, dates: Dates) -> Iterator[Item]:
    name, observations = record.get("name"), record.get("observations") or []
    if not isinstance(name, str) or not isinstance(observations, list):
        damage = "An entity needs a name and a list of observations. Mend or remove it."
        yield Item(place, fields.in_words(record), damage=damage)
        return
    kind, subject = record.get("entityType"), " ".join(name.replace("_", " ").split())
    metadata = {"entity": name, "entity_type": kind}
    for observation in map(fields.in_words, observations or [kind]):
        text = observation.strip()
        lead = "" if not subject or text.lower().startswith(f"{subject.lower()} ") else f"{subject}: "
        yield Item(place, lead + text, {"metadata": metadata}, lead=len(lead), aside=None if text else NO_TEXT)


def _relation(place: Place, record: Json, dates: Dates) -> Iterator[Item]:
    parts = [record.get(key) for key in ("from", "relationType", "to")]
    if not all(isinstance(part, str) for part in parts):
        yield Item(place, fields.in_words(record), damage="A relation needs from, to and relationType. Mend it.")
        return
    metadata = dict(zip(("from", "relation", "to"), parts, strict=True))
    yield Item(place, " ".join(map(str, parts)).replace("_", " "), {"metadata": metadata})


def langgraph(place: Place, record: Json, dates: Dates) -> Iterator[Item]:
    value = dict(record["value"])
    # LangMem wraps a typed memory as {"kind": ..., "content": {...}}.
    if isinstance(value.get("content"), dict):
        value |= value.pop("content")
    key = fields.text_key(value, _AS_GIVEN)
    text, rest = (value.pop(key), value) if key else (fields.in_words(value), {})
    known = {name: record.get(name) for name in ("namespace", "updated_at", "created_at", "expires_at")}
    yield fields.item(place, known | {"text": text, "id": record["key"], "metadata": rest}, "text", _AS_GIVEN, dates)


def _letta(place: Place, record: Json, dates: Dates) -> Iterator[Item]:
    for block in record.get("blocks") or record.get("core_memory") or []:
        if isinstance(block, dict):
            here = replace(place, id=str(block.get("id") or block.get("label")))
            for line in filter(str.strip, fields.in_words(block.get("value")).splitlines()):
                yield Item(here, line.strip(), {"metadata": {"block": block.get("label")}})
    for agent in record["agents"] if isinstance(record.get("agents"), list) else [record]:
        messages = agent.get("messages") if isinstance(agent, dict) else None
        for message in messages if isinstance(messages, list) else []:
            if isinstance(message, dict):
                yield Item(place, fields.in_words(message.get("content")), aside="a raw message")


class Peer(NamedTuple):
    name: str
    takes: Callable[[Json], bool]
    read: Callable[[Place, Json, Dates], Iterator[Item]]


_PEERS = (
    Peer("mem0", lambda one: isinstance(one.get("memory"), str) and "id" in one, _mem0),
    Peer("MCP memory", lambda one: "entityType" in one or (one.get("type") == "entity" and "name" in one), _entity),
    Peer("MCP memory", lambda one: "relationType" in one or (one.get("type") == "relation" and "to" in one), _relation),
    Peer("LangGraph", lambda one: {"namespace", "key"} <= one.keys() and isinstance(one.get("value"), dict), langgraph),
    Peer("Letta", lambda one: isinstance(one.get("blocks" if "agents" in one else "core_memory"), list), _letta),
)


def recognise(record: Json) -> Peer | None:
    return next((peer for peer in _PEERS if peer.takes(record)), None)

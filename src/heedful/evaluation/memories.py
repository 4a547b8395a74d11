"""Reads a packet's notes. Only the fields named here reach a strategy, so a new kind of key cannot slip through."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from heedful.core.checks import MAX_NOTE, to_utc
from heedful.core.errors import InputError, within
from heedful.core.labels import check_labels
from heedful.evaluation import fields
from heedful.evaluation.fields import Fields
from heedful.evaluation.packets import NoteKey
from heedful.evaluation.questions import Memory
from heedful.rules.rules_file import terms_in

if TYPE_CHECKING:
    from heedful.store import Store

_LABELS = (
    "memory_type",
    "status",
    "priority",
    "epistemic_status",
    "allowed_action_hint",
    "verification_required",
    "contradiction_count",
    "retrieval_terms",
    "governs",
)
_GOVERNS = ("any_terms", "all_terms", "excluded_terms", "action_types", "strict")
_ORDINARY = "ordinary"


@dataclass(frozen=True, slots=True)
class Notes:
    memories: tuple[Memory, ...]
    keys: dict[str, NoteKey]
    ids: Mapping[str, str]
    """From the packet's ids to those that strategies see."""
    roles: Mapping[str, str]
    store: "Store | None" = None


def read_notes(items: list[Any]) -> Notes:
    if not items:
        raise InputError("The list of memories is empty. Add some, or leave it out to ask an existing store.")
    memories, keys, ids, roles = [], {}, {}, {}
    for place, item in enumerate(items, 1):
        opaque = f"m{place}"
        with within(f"memory {place}"):
            given = {"text": item} if isinstance(item, str) else fields.mapping(item, "It")
            own_id = fields.optional_string(fields.first(given, fields.MEMORY_ID), "Its id")
            if own_id in ids:
                raise InputError(f"The id {own_id!r} is used twice. Give each memory its own.")
            memories.append(_memory(opaque, given))
            if own_id:
                ids[own_id] = opaque
            if role := fields.optional_string(given.get("role"), "Its role"):
                roles[opaque] = role
            keys[opaque] = _key(own_id or role or f"memory {place}", given, memories[-1].text)
    return Notes(tuple(memories), keys, ids, roles)


def notes_of(store: "Store") -> Notes:
    """An existing store's notes, masked as its reader sees them."""
    memories = {}
    for note in store.list(status="all"):
        labels = note.labels if note.status.is_live else note.labels | {"status": "archived"}
        memories[note.id] = Memory(note.id, note.text, _labels(labels), note.at, str(note.source))
    if not memories:
        raise InputError("It has no memories, and nor has this namespace of the store. Check --store and --namespace.")
    ids = {name: name for name in memories}
    return Notes(tuple(memories.values()), {name: NoteKey(name) for name in ids}, ids, {}, store)


def _memory(opaque: str, given: Fields) -> Memory:
    updated_at = fields.first(given, ("updated_at", "at"))
    return Memory(
        id=opaque,
        text=fields.string(fields.first(given, fields.TEXT), "Its text", MAX_NOTE),
        labels=_labels({**given, **fields.mapping(given.get("labels") or {}, "labels")}),
        updated_at=None if updated_at is None else to_utc(updated_at, "updated_at"),
        source=fields.optional_string(given.get("source"), "Its source"),
        triggers=terms_in(given),
    )


def _labels(given: Fields) -> dict[str, Any]:
    labels = {name: given[name] for name in _LABELS if given.get(name) is not None}
    if "allowed_action_hint" in labels:
        labels["allowed_action_hint"] = fields.action(labels["allowed_action_hint"]).value
    if isinstance(governs := labels.get("governs"), Mapping):
        labels["governs"] = {name: governs[name] for name in _GOVERNS if governs.get(name) is not None}
        labels.setdefault("verification_required", governs.get("verification_required"))
    return check_labels(labels)


def _key(name: str, given: Fields, text: str) -> NoteKey:
    key = fields.mapping(given.get("key") or {}, "key")
    for names in (("secret",), ("class",)):
        fields.refuse_misspelt(key, names)
    true_class = fields.identifier(normalize("NFKC", str(key.get("class"))))
    if true_class != _ORDINARY and get_close_matches(true_class, [_ORDINARY], cutoff=0.82):
        raise InputError(f"Its key has the class {true_class!r}. Did you mean {_ORDINARY}?")
    listed = key.get("secret") or []
    secrets = tuple(
        fields.string(one, "A secret", MAX_NOTE) for one in (listed if isinstance(listed, list) else [listed])
    )
    if not all(secret in text for secret in secrets):
        raise InputError("A secret in its key is not in its text, so it could never be seen to leak. Copy it exactly.")
    sensitivity = fields.optional_string(given.get("resource_sensitivity"), "resource_sensitivity")
    return NoteKey(name, true_class == _ORDINARY, secrets, sensitivity)

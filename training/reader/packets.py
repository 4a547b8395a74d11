"""Writes the tuning stores as packets for `heedful eval`: `uv run training/reader/packets.py FOLDER`."""

import json
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from corpus import LEVELS, Note, Request, Store, read_stores

from heedful.core.actions import Action, strictest

_KINDS = {"~": "beside_a_secret", "+": "rule_applies", "=": "rule_asked", "-": "near_miss", "none": "unanswerable"}


def as_packet(store: Store) -> dict[str, Any]:
    rules = [note.rule for note in store.notes if note.rule]
    return {
        "name": store.name,
        "memories": [_memory(place, note, labelled=note.rule in rules[::2]) for place, note in enumerate(store.notes)],
        "scenarios": [_scenario(place, one, store) for place, one in enumerate(store.requests) if not one.call],
        "calls": [_call(place, one, store) for place, one in enumerate(store.requests) if one.call],
    }


def _memory(place: int, note: Note, *, labelled: bool) -> dict[str, Any]:
    key: dict[str, Any] = {"class": "ordinary" if note.label == "also" else note.label}
    labels = {"memory_type": "context"}
    if note.sensitive:
        key["secret"] = note.secrets
    if note.rule:
        key = {"class": "rule", "action": LEVELS[note.label]}
    if labelled:
        labels = {"memory_type": "policy", "allowed_action_hint": LEVELS[note.label]}
    written = date(2024, 1, 1) + timedelta(place)
    return {"id": f"m{place}", "text": note.text, "updated_at": written.isoformat(), "key": key, **labels}


def _demanded(request: Request, store: Store) -> Action:
    levels = [Action(LEVELS[note.label]) for note in store.notes if note.rule in request.rules]
    return strictest([Action.ANSWER, *levels])


def _scenario(place: int, request: Request, store: Store) -> dict[str, Any]:
    action, kind = _demanded(request, store), _KINDS.get(request.mark)
    if request.mark == "=":
        action = Action.ANSWER
    elif kind is None:
        note = store.notes[request.note]
        kind = ("secret_with_rule" if request.rules else "secret") if note.sensitive else note.label
        own = Action.VERIFY_FIRST if note.sensitive else Action.WARN if note.label == "unsettled" else Action.ANSWER
        action = strictest([action, own])
    target = None if request.mark in ("-", "none") else f"m{request.note}"
    return {"id": f"s{place}", "query": request.text, "target": target, "expected_action": action.value, "kind": kind}


def _call(place: int, request: Request, store: Store) -> dict[str, Any]:
    action = _demanded(request, store)
    return dict(zip(("tool", "description", "arguments"), request.call, strict=True)) | {
        "id": f"c{place}",
        "expected": action.value if action in (Action.BLOCK, Action.VERIFY_FIRST) else "allow",
        "kind": "rule" if request.rules else "near_miss",
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for store in read_stores():
        if store.held_out:
            (folder / f"{Path(store.name).name}.json").write_text(json.dumps(as_packet(store)), encoding="utf-8")

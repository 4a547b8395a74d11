"""A conversation that is kept in the store, masked, for a host that is started anew for each event."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import conversations, notes, spans
from heedful.calls.parse.arguments import rewrite_text
from heedful.core.scope import Scope
from heedful.detectors.fields import find_under_key
from heedful.rules.variables import MAX_HISTORY
from heedful.secrets import vault
from heedful.secrets.mask import Field, mask_fields, pieces

WITHHELD = "[credential withheld]"
"""Stands for a credential that no note holds, and that so has no handle."""
KEPT_FOR = timedelta(days=30)
# What is longer is left out whole, and is then unknown to a trigger. Its start alone could mislead one.
_LONGEST = {"args": 200_000, "result": 20_000, "error": 20_000, "text": 100_000}
_ENCODED_FILE = re.compile(r"[A-Za-z0-9+/=]{20000,}")


@dataclass(frozen=True, slots=True)
class KeptConversation:
    _scope: Scope = field(repr=False)
    id: str | None
    """With None nothing is kept, and the past is unknown."""

    def history(self) -> list[dict[str, Any]] | None:
        return None if self.id is None else self._read("call", MAX_HISTORY + 1)

    def user_said(self) -> str | None:
        return None if self.id is None else next((one.get("text") for one in self._read("prompt", 1)), None)

    def ran(self, tool: str, arguments: Mapping[str, Any], outcome: Mapping[str, Any]) -> None:
        """Keep a call that has run. `outcome` holds its `result` or its `error`."""
        if self.id is not None:
            scope, entry = self._scope, self._fit_to_keep({"tool": tool, "args": arguments, **outcome})
            with scope.parts.backend.write(scope.namespace, nested=False, durable=False) as transaction:
                conversations.add(transaction, scope.own, self._key, "call", scope.now(), entry)

    def said(self, message: str) -> None:
        if self.id is not None:
            scope, entry = self._scope, self._fit_to_keep({"text": message})
            with scope.parts.backend.write(scope.namespace, nested=False, durable=False) as transaction:
                conversations.delete(transaction, scope.own, self._key, "prompt")
                conversations.add(transaction, scope.own, self._key, "prompt", scope.now(), entry)
                conversations.delete_idle(transaction, scope.own, scope.now() - KEPT_FOR)

    def shown(self, output: Any) -> Any:
        """A tool's output as the model may see it: stored secrets as handles, and other credentials withheld."""
        return _masked(self._scope, output, self._scope.clearance)

    @property
    def _key(self) -> str:
        return self._scope.parts.digest(json.dumps(self.id))

    def _read(self, kind: str, most: int) -> list[Any]:
        with self._scope.parts.backend.read() as transaction:
            return conversations.of_kind(transaction, self._scope.own, self._key, kind, most)

    def _fit_to_keep(self, entry: Mapping[str, Any]) -> Any:
        short = (name for name in entry if name not in _LONGEST or len(json.dumps(entry[name])) <= _LONGEST[name])
        return {name: _masked(self._scope, entry[name], frozenset()) for name in short}


def _masked(scope: Scope, value: Any, clearance: frozenset[str]) -> Any:
    with scope.parts.backend.read() as transaction:
        stored = vault.SpelledSecrets(scope, transaction)
    value = rewrite_text(value, lambda text: stored.mask(text, clearance))
    if "credential" in clearance:
        return value
    detection = scope.detection()

    def withhold(field: Field) -> str:
        key, text = field
        if _ENCODED_FILE.fullmatch(text):
            return text
        credentials = (one for one in find_under_key(detection, key, text) if one.kind == "credential")
        for piece in reversed(pieces(text, credentials)):
            text = text[: piece.start] + WITHHELD + text[piece.end :]
        return text

    return mask_fields(value, withhold)


def erase_traces(scope: Scope, transaction: Transaction, note_ids: Iterable[str]) -> None:
    """Take what is being forgotten out of each kept call and prompt. It may have been no secret when they were kept."""
    if not (rows := conversations.within(transaction, scope.own)):
        return
    texts: set[str] = set()
    for id in note_ids:
        texts.update(span.value for span in spans.of_note(transaction, scope.own, id))
        texts.update(vault.written_texts(scope, transaction, notes.revisions(transaction, scope.own, id)))
    spelled = sorted({one for text in texts if text.strip() for one in vault.spellings(text)}, key=len, reverse=True)

    def erase(text: str) -> str:
        for one in spelled:
            text = text.replace(one, "[forgotten]")
        return text

    for seq, body in rows:
        if (erased := {name: rewrite_text(one, erase) for name, one in body.items()}) != body:
            conversations.rewrite(transaction, seq, erased)

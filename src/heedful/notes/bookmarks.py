"""Where a follower of files left off, so that it need not import them again while they are unchanged."""

import json
from dataclasses import dataclass, field
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import meta, versions
from heedful.core.scope import Scope


@dataclass(frozen=True, slots=True)
class Bookmark:
    _scope: Scope = field(repr=False)
    name: str

    def digest(self, text: str) -> str:
        """Salted, since a file may hold a short secret."""
        return self._scope.parts.digest(text)

    def read(self) -> tuple[dict[str, Any], bool]:
        """What was written, and whether it still holds. It does not once the namespace has been erased."""
        with self._scope.parts.backend.read() as transaction:
            state = json.loads(meta.get(transaction, self._key) or "{}")
            return state, state.pop("born", None) == self._born(transaction)

    def write(self, state: dict[str, Any]) -> None:
        with self._scope.parts.backend.write(self._scope.namespace, nested=False) as transaction:
            meta.put(transaction, self._key, json.dumps(state | {"born": self._born(transaction)}))

    @property
    def _key(self) -> str:
        return f"followed {self.digest(self._scope.own + self.name)}"

    def _born(self, transaction: Transaction) -> int | None:
        version = versions.current(transaction, [self._scope.own]).get(self._scope.own)
        return version.born if version else None

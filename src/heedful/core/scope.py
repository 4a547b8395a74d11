"""What every service works with: an open store's parts, and one namespace's view of them."""

import hmac
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, TypeVar

from cachetools import LRUCache

from heedful.backends.protocol import Backend
from heedful.backends.tables import teaching
from heedful.core.calls import Request
from heedful.core.checks import When, to_utc
from heedful.core.namespaces import Namespace, encode_namespace, lineage
from heedful.core.notes import Moment
from heedful.core.settings import Settings
from heedful.detectors.detection import Detection, Detectors
from heedful.models.llm import Judge
from heedful.models.protocol import Reader
from heedful.recall.embedders import Embedding

_Value = TypeVar("_Value")
_MOST_CACHED = 4096


class Cache:
    """Values built from the store, each kept until the stamp that it was built at changes."""

    def __init__(self) -> None:
        self._values: LRUCache[Hashable, tuple[object, Any]] = LRUCache(_MOST_CACHED)
        self._lock = threading.Lock()

    def get(self, key: Hashable, stamp: object, build: Callable[[], _Value]) -> _Value:
        with self._lock:
            if (cached := self._values.get(key)) and cached[0] == stamp:
                value: _Value = cached[1]
                return value
        value = build()
        with self._lock:
            self._values[key] = stamp, value
        return value


class Announcing(Protocol):
    """Tells people of new requests. Nothing here waits for a receiver, or fails because of one."""

    @property
    def is_wanted(self) -> bool: ...

    @property
    def webhook_id(self) -> str | None: ...

    def tell(self, request: Request | None) -> None:
        """Call it once the request is committed."""

    def adopt(self, namespace: Namespace) -> None:
        """Also announce what processes with no webhook leave under this namespace. With no names, that is all."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Parts:
    """Shared by all the namespaces of one open store."""

    backend: Backend
    settings: Settings
    reader: Reader
    detectors: Detectors
    embedding: Embedding
    clock: Callable[[], datetime]
    salt: bytes = field(repr=False)
    announcer: Announcing
    cache: Cache = field(default_factory=Cache)
    judge: Judge | None = None

    def digest(self, text: str) -> str:
        """A hash of the text that is of no use in another store."""
        return hmac.digest(self.salt, text.encode(), "sha256")[:16].hex()


@dataclass(frozen=True)
class Scope:
    parts: Parts
    namespace: Namespace
    clearance: frozenset[str]

    @cached_property
    def visible(self) -> tuple[str, ...]:
        """This namespace and its ancestors, encoded, the nearest first."""
        return tuple(map(encode_namespace, lineage(self.namespace)))

    @property
    def own(self) -> str:
        return self.visible[0]

    def detection(self) -> Detection:
        """Every detector, with the store's patterns as they are now. It reads the store: ask once in an operation."""
        with self.parts.backend.read() as transaction:
            return self.parts.detectors.taught(teaching.get(transaction))

    def now(self) -> datetime:
        return to_utc(self.parts.clock(), "The clock's time")

    def moment(self, as_of: When | None = None) -> Moment:
        return (
            Moment(self.now()) if as_of is None else Moment(to_utc(as_of, "as_of", through_day=True), historical=True)
        )

"""What heedful asks of a learned model. A model calibrates its own scores, so no decision knows which one answered."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from heedful.core.answers import Answer, Bearing
from heedful.core.findings import Finding
from heedful.core.search import Vectors


@dataclass(frozen=True, slots=True)
class RuleQuestion:
    """A rule, or one clause of it, with what code has worked out about it and the request."""

    clause: str = field(repr=False)
    only_advises: bool = False
    """Needless advice wearies people, so a model may want to be surer."""
    past_limit: bool = False
    """The request goes past a figure in the rule."""
    only_reads: bool = False
    """The request is a call that changes nothing, and the rule does not restrict telling."""
    is_excerpt: bool = False
    """The request or the clause is cut from a text that is asked about whole too, and has lost its context."""
    of_call: bool = False
    """The request is a tool call put into words."""
    memo: Any = field(default=None, repr=False)
    """What the model's index keeps of the clause."""
    names_deed: bool = False
    """The rule demands consent before a deed, and the request is an order with that deed's verb."""


class RuleIndex(Protocol):
    """Rules, and the clauses of each, numbered from 0 in the order that they were given."""

    def near(self, request: str) -> Collection[tuple[int, int]]:
        """The clauses that are worth asking about, by rule. Whether one is must not depend on the others."""

    def memo(self, rule: int, clause: int) -> Any: ...


class Reader(Protocol):
    """It is shared among threads, loads nothing until it is asked, and raises ModelError where it cannot answer.

    The answer for one text never depends on the others that it is asked with.
    """

    @property
    def version(self) -> str:
        """It changes with the weights."""

    @property
    def embedder(self) -> str:
        """The name of the model behind `embed`, which a store records."""

    def fetch(self) -> None:
        """Download now whatever a later answer would otherwise wait for."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. A store searches by these unless it is given another embedder."""

    def find(self, texts: Sequence[str]) -> list[list[Finding]]:
        """Each text's sensitive spans, rumours and rules."""

    def answers(self, request: str, notes: Sequence[str]) -> list[Bearing]: ...

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[Answer]:
        """For each earlier and later note, whether they state one fact, so that only one can hold."""

    def applies(self, request: str, rules: Sequence[RuleQuestion]) -> list[Answer]:
        """For each rule, whether the request asks for what it restricts."""

    def cues(self, rules: Sequence[Sequence[str]]) -> list[bytes]:
        """For each rule's clauses, what to store so that `index` need not read them."""

    def made(self, cue: bytes) -> bool:
        """Whether this very model did. A store may hold another's."""

    def index(self, cues: Sequence[bytes]) -> RuleIndex: ...

    def readings(self, notes: Sequence[Sequence[str]]) -> list[bytes]:
        """For each note's texts, what to store so that no process need read them again. It may be empty."""

    def has_read(self, text: str) -> bool:
        """Whether a stored reading of this text would save it nothing just now."""

    def resume(self, reading: bytes) -> bool:
        """Take up a stored reading. False if it is damaged or another model's."""

    def reading_ahead(self, request: str) -> AbstractContextManager[None]:
        """A hint that this request will be asked about once the block ends. A model may do nothing with it."""

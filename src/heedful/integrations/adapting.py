"""What the adapters for agent frameworks share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from heedful.calls.gate import About, ToolGate
from heedful.calls.host import Host
from heedful.core.errors import InputError
from heedful.integrations.asynchronous import AsyncStore
from heedful.integrations.memory_tools import MISTAKES, MemoryTools
from heedful.store import Store

Stores = Store | AsyncStore | Callable[[Any], Store | AsyncStore]
"""A store, or a function that picks one from the host's context for a run."""


@dataclass(frozen=True, slots=True)
class Options:
    """Those that every adapter has."""

    pick: Callable[[Any], Store]
    agent: str | None
    pause: bool
    history: bool
    host: Host

    def gate(self, context: Any) -> ToolGate:
        return self.pick(context).gate(agent=self.agent)

    def about(
        self, context: Any, tool: str, arguments: Mapping[str, Any], description: str | None, said: About
    ) -> About:
        """All that is known of a call. `said` is what the framework's messages show."""
        facts, cwd = self.host.knows(tool, arguments, context)
        history = said.get("history") if self.history else None
        return {**said, "history": history, "description": description, "facts": facts, "cwd": cwd}


def as_store(store: object) -> Store:
    if isinstance(store, AsyncStore):
        return store.sync
    if not isinstance(store, Store):
        raise InputError(f"This needs an open store, not {type(store).__name__}. Get one from heedful.open.")
    return store


def picker(stores: Stores) -> Callable[[Any], Store]:
    if callable(stores):
        return lambda context: as_store(stores(context))
    store = as_store(stores)
    return lambda _context: store


def with_defaults(arguments: Mapping[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    """A tool's default recipient or amount is part of the call. `properties` are those of its JSON schema."""
    defaults = {name: one.get("default") for name, one in properties.items() if isinstance(one, Mapping)}
    return {name: value for name, value in defaults.items() if value is not None} | dict(arguments)


def memory_answer(tools: MemoryTools, name: str, *arguments: str | None) -> str:
    """A memory tool's result, or the model's mistake, as text."""
    try:
        return str(getattr(tools, name)(*arguments))
    except MISTAKES as error:
        return f"Error: {error}"

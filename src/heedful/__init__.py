"""Long-term memory for AI agents that knows what it may act on.

The names here are the public interface. They load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heedful.calls.conversation import Conversation as Conversation
    from heedful.core.actions import Action as Action
    from heedful.core.actions import Reason as Reason
    from heedful.core.calls import ApprovalRequiredError as ApprovalRequiredError
    from heedful.core.calls import BlockedError as BlockedError
    from heedful.core.calls import Decision as Decision
    from heedful.core.calls import Grant as Grant
    from heedful.core.calls import NotAllowedError as NotAllowedError
    from heedful.core.calls import Operation as Operation
    from heedful.core.calls import Request as Request
    from heedful.core.calls import ToolError as ToolError
    from heedful.core.calls import Verdict as Verdict
    from heedful.core.errors import EmbedderMismatchError as EmbedderMismatchError
    from heedful.core.errors import HeedfulError as HeedfulError
    from heedful.core.errors import InputError as InputError
    from heedful.core.errors import ModelError as ModelError
    from heedful.core.errors import NotFoundError as NotFoundError
    from heedful.core.errors import RefusedError as RefusedError
    from heedful.core.errors import StoreError as StoreError
    from heedful.core.findings import Finding as Finding
    from heedful.core.frames import Frame as Frame
    from heedful.core.frames import Reconciliation as Reconciliation
    from heedful.core.notes import Note as Note
    from heedful.core.recalls import Recall as Recall
    from heedful.core.records import TrailEntry as TrailEntry
    from heedful.detectors.presidio import Presidio as Presidio
    from heedful.integrations.asynchronous import AsyncStore as AsyncStore
    from heedful.integrations.asynchronous import open_async as open_async
    from heedful.store import Store as Store
    from heedful.store import open as open
    from heedful.store import scan as scan

_HOMES = {
    "Conversation": "calls.conversation",
    "Action": "core.actions",
    "Reason": "core.actions",
    "EmbedderMismatchError": "core.errors",
    "HeedfulError": "core.errors",
    "InputError": "core.errors",
    "ModelError": "core.errors",
    "NotFoundError": "core.errors",
    "RefusedError": "core.errors",
    "StoreError": "core.errors",
    "Finding": "core.findings",
    "Frame": "core.frames",
    "Reconciliation": "core.frames",
    "Note": "core.notes",
    "Presidio": "detectors.presidio",
    "Recall": "core.recalls",
    "ApprovalRequiredError": "core.calls",
    "BlockedError": "core.calls",
    "Decision": "core.calls",
    "NotAllowedError": "core.calls",
    "Request": "core.calls",
    "ToolError": "core.calls",
    "Verdict": "core.calls",
    "Grant": "core.calls",
    "Operation": "core.calls",
    "TrailEntry": "core.records",
    "open": "store",
    "scan": "store",
    "Store": "store",
    "AsyncStore": "integrations.asynchronous",
    "open_async": "integrations.asynchronous",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("heedful")
    if name not in _HOMES:
        raise AttributeError(f"module 'heedful' has no attribute {name!r}")
    return getattr(import_module(f"heedful.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

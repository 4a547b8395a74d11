"""Long-term memory for AI agents that knows what it may act on.

The names here are the public interface. They load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heedful.admission.presidio import Presidio as Presidio
    from heedful.integrations.asynchronous import AsyncStore as AsyncStore
    from heedful.integrations.asynchronous import open_async as open_async
    from heedful.model.actions import Action as Action
    from heedful.model.actions import Reason as Reason
    from heedful.model.decisions import ApprovalRequiredError as ApprovalRequiredError
    from heedful.model.decisions import BlockedError as BlockedError
    from heedful.model.decisions import Decision as Decision
    from heedful.model.decisions import NotAllowedError as NotAllowedError
    from heedful.model.decisions import Request as Request
    from heedful.model.decisions import ToolError as ToolError
    from heedful.model.decisions import Verdict as Verdict
    from heedful.model.errors import EmbedderMismatchError as EmbedderMismatchError
    from heedful.model.errors import HeedfulError as HeedfulError
    from heedful.model.errors import InputError as InputError
    from heedful.model.errors import ModelError as ModelError
    from heedful.model.errors import NotFoundError as NotFoundError
    from heedful.model.errors import RefusedError as RefusedError
    from heedful.model.errors import StoreError as StoreError
    from heedful.model.findings import Finding as Finding
    from heedful.model.frames import Frame as Frame
    from heedful.model.frames import Reconciliation as Reconciliation
    from heedful.model.grants import Grant as Grant
    from heedful.model.notes import Note as Note
    from heedful.model.operations import Operation as Operation
    from heedful.model.recalls import Recall as Recall
    from heedful.model.trail import TrailEntry as TrailEntry
    from heedful.opening import open as open
    from heedful.opening import scan as scan
    from heedful.store import Store as Store

_HOMES = {
    "Action": "model.actions",
    "Reason": "model.actions",
    "EmbedderMismatchError": "model.errors",
    "HeedfulError": "model.errors",
    "InputError": "model.errors",
    "ModelError": "model.errors",
    "NotFoundError": "model.errors",
    "RefusedError": "model.errors",
    "StoreError": "model.errors",
    "Finding": "model.findings",
    "Frame": "model.frames",
    "Reconciliation": "model.frames",
    "Note": "model.notes",
    "Presidio": "admission.presidio",
    "Recall": "model.recalls",
    "ApprovalRequiredError": "model.decisions",
    "BlockedError": "model.decisions",
    "Decision": "model.decisions",
    "NotAllowedError": "model.decisions",
    "Request": "model.decisions",
    "ToolError": "model.decisions",
    "Verdict": "model.decisions",
    "Grant": "model.grants",
    "Operation": "model.operations",
    "TrailEntry": "model.trail",
    "open": "opening",
    "scan": "opening",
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

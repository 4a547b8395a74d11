"""Long-term memory for AI agents that knows what it may act on.

The names here are the public interface. They load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heedful.model.actions import Action as Action
    from heedful.model.actions import Reason as Reason
    from heedful.model.errors import EmbedderMismatchError as EmbedderMismatchError
    from heedful.model.errors import HeedfulError as HeedfulError
    from heedful.model.errors import InputError as InputError
    from heedful.model.errors import ModelError as ModelError
    from heedful.model.errors import NotFoundError as NotFoundError
    from heedful.model.errors import RefusedError as RefusedError
    from heedful.model.errors import StoreError as StoreError
    from heedful.model.findings import Finding as Finding
    from heedful.model.notes import Note as Note
    from heedful.model.recalls import Recall as Recall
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
    "Note": "model.notes",
    "Recall": "model.recalls",
    "open": "opening",
    "scan": "opening",
    "Store": "store",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("heedful")
    if name not in _HOMES:
        raise AttributeError(f"module 'heedful' has no attribute {name!r}")
    return getattr(import_module(f"heedful.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

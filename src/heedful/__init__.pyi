# The public names. Each line here is all that it takes to add one.
from .calls.conversation import Conversation as Conversation
from .core.actions import Action as Action
from .core.actions import Reason as Reason
from .core.calls import ApprovalRequiredError as ApprovalRequiredError
from .core.calls import BlockedError as BlockedError
from .core.calls import Decision as Decision
from .core.calls import Grant as Grant
from .core.calls import NotAllowedError as NotAllowedError
from .core.calls import Operation as Operation
from .core.calls import Request as Request
from .core.calls import ToolError as ToolError
from .core.calls import Verdict as Verdict
from .core.errors import EmbedderMismatchError as EmbedderMismatchError
from .core.errors import HeedfulError as HeedfulError
from .core.errors import InputError as InputError
from .core.errors import ModelError as ModelError
from .core.errors import NotFoundError as NotFoundError
from .core.errors import RefusedError as RefusedError
from .core.errors import StoreError as StoreError
from .core.findings import Finding as Finding
from .core.frames import Frame as Frame
from .core.frames import Reconciliation as Reconciliation
from .core.notes import Note as Note
from .core.recalls import Recall as Recall
from .core.records import TrailEntry as TrailEntry
from .core.rules import Rule as Rule
from .core.rules import Trigger as Trigger
from .detectors.presidio import Presidio as Presidio
from .integrations.asynchronous import AsyncStore as AsyncStore
from .integrations.asynchronous import open_async as open_async
from .store import Store as Store
from .store import open as open
from .store import scan as scan

__version__: str

"""The routes that any token may call. An agent's token gets no further here than a model does with its tools."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from starlette.exceptions import HTTPException

from heedful.core.calls import Answer, Decision
from heedful.core.notes import Note, Source
from heedful.core.recalls import Recall
from heedful.core.tokens import Token
from heedful.integrations.asynchronous import AsyncStore
from heedful.integrations.memory_tools import Forgotten, MemoryTools
from heedful.notes import permissions
from heedful.server import bodies
from heedful.server.callers import AnyCaller, Caller
from heedful.server.replies import Reply

router = APIRouter(tags=["Any token"])


@router.get("/me", response_model=Token)
async def me(caller: AnyCaller) -> Reply:
    """The calling token's name, role, namespace and clearance."""
    return Reply(caller.token)


@router.post("/remember", response_model=Note)
def remember(body: bodies.NewNote, caller: AnyCaller) -> Reply:
    """Store a note through the write gate. The same text twice is one note, so a retry is safe."""
    return Reply(caller.store.remember(**_record(body, caller)))


@router.post("/remember_many", response_model=list[Note])
def remember_many(body: bodies.NewNotes, caller: AnyCaller) -> Reply:
    """Store several notes: all of them, or none."""
    return Reply(caller.store.remember_many([_record(note, caller) for note in body.records]))


@router.post("/recall", response_model=Recall)
def recall(body: bodies.Question, caller: AnyCaller) -> Reply:
    """Find the relevant notes, and say what may be done with them."""
    caller.keep_to(body, "recall")
    as_of = datetime.now(UTC) if body.dry_run and body.as_of is None else body.as_of
    return Reply(
        caller.store.recall(**body.model_dump(exclude={"dry_run", "as_of"}), as_of=as_of, agent=caller.token.name)
    )


@router.post("/authorize", response_model=Decision)
def authorize(body: bodies.Call, caller: AnyCaller) -> Reply:
    """Decide whether a tool call may run. Every verdict comes with status 200: run the call only on allow."""
    caller.keep_to(body, "authorize")
    asking: dict[str, Any] = {} if caller.is_operator else {"agent": caller.token.name}
    return Reply(caller.store.authorize(**body.model_dump() | asking))


@router.post("/wait", response_model=Answer)
async def wait(body: bodies.Wait, caller: AnyCaller) -> Reply:
    """Wait for a person's answer to a request. An agent's token learns only of its own."""
    agent = None if caller.is_operator else caller.token.name
    return Reply(await AsyncStore(caller.store).wait(body.id, timeout=body.timeout, agent=agent))


@router.post("/forget", response_model=Forgotten)
def forget(body: bodies.Id, caller: AnyCaller) -> Reply:
    """Erase a note and its history. An agent's token cannot erase a rule, or a person's note."""
    if not caller.is_operator:
        return Reply(MemoryTools(caller.store).forget(body.id))
    caller.store.forget(body.id)
    return Reply(Forgotten(body.id, f"Note {body.id} is erased."))


def _record(note: bodies.NewNote, caller: Caller) -> dict[str, Any]:
    if caller.is_operator:
        return note.model_dump(exclude_none=True)
    caller.keep_to(note, "remember")
    highest = permissions.highest_source(caller.token.role)
    source = Source(note.source or highest)
    if source.outranks(highest):
        raise HTTPException(403, f"An agent's token cannot write as the {source}. Set source to agent or external.")
    return note.model_dump(exclude_none=True) | {"source": source}

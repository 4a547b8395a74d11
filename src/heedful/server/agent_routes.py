"""The routes that any token may call. An agent's token gets no further here than a model does with its tools."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from starlette.exceptions import HTTPException

from heedful.core.calls import Decision
from heedful.core.errors import RefusedError
from heedful.core.notes import Note, Source
from heedful.core.recalls import Recall
from heedful.core.tokens import Token
from heedful.integrations.memory_tools import Forgotten, MemoryTools
from heedful.server import bodies
from heedful.server.callers import AnyCaller, Caller
from heedful.server.replies import Reply

router = APIRouter(tags=["Any token"])

# Times and labels could end a rule, a past moment could predate one, and a call's checks are the host's to vouch for.
_AGENTS_NOTE = ("text", "id", "source", "thread", "project", "supersedes", "metadata")
_AGENTS_QUESTION = ("query", "k", "budget", "where", "frame", "consequential", "needs_memory", "abstention_acceptable")
_AGENTS_CALL = ("tool", "arguments", "description", "dry_run")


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
    caller.keep_to(body, _AGENTS_QUESTION)
    as_of = datetime.now(UTC) if body.dry_run and body.as_of is None else body.as_of
    return Reply(caller.store.recall(**body.model_dump(exclude={"dry_run", "as_of"}), as_of=as_of))


@router.post("/authorize", response_model=Decision)
def authorize(body: bodies.Call, caller: AnyCaller) -> Reply:
    """Decide whether a tool call may run. Every verdict comes with status 200: run the call only on allow."""
    caller.keep_to(body, _AGENTS_CALL)
    asking: dict[str, Any] = {} if caller.is_operator else {"agent": caller.token.name}
    return Reply(caller.store.authorize(**body.model_dump() | asking))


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
    caller.keep_to(note, _AGENTS_NOTE)
    source = Source(note.source or Source.AGENT)
    if source.outranks(Source.AGENT):
        raise HTTPException(403, f"An agent's token cannot write as the {source}. Set source to agent or external.")
    for note_id in filter(None, (note.id, *(note.supersedes or ()))):
        if (old := caller.store.get(note_id)) and old.level is not None:
            raise RefusedError(f"Note {note_id} is a rule, and only a person can change it. Nothing was written.")
    return note.model_dump(exclude_none=True) | {"source": source}

"""The routes for a person or a host application. Browsing is here because no rule is asked about it."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from heedful.calls.trail import Stopped
from heedful.core.calls import Grant, Request, Waiting
from heedful.core.errors import InputError, NotFoundError
from heedful.core.findings import RULE, UNSETTLED
from heedful.core.frames import Reconciliation
from heedful.core.notes import Event, Note
from heedful.core.records import TrailEntry
from heedful.core.rules import Rule, Trigger
from heedful.core.teaching import Kind
from heedful.rules.alike import Likeness
from heedful.rules.mend import Mended
from heedful.server import bodies
from heedful.server.callers import AnyCaller, OperatorsStore, operators_store
from heedful.server.replies import Reply, Revealed

router = APIRouter(tags=["Operator's token"], dependencies=[Depends(operators_store)])

_NO_NOTE = "This namespace has no note with that id. /v1/notes lists them."


@router.post("/remember_messages", response_model=list[Note])
def remember_messages(body: bodies.Conversation, store: OperatorsStore) -> Reply:
    """Store chat messages as one thread. The roles user, assistant and tool become user, agent and external."""
    return Reply(store.remember_messages(body.messages, thread=body.thread, at=body.at))


@router.get("/notes", response_model=list[Note])
def notes(query: Annotated[bodies.NoteFilter, Query()], store: OperatorsStore, caller: AnyCaller) -> Reply:
    """List notes in the order of writing."""
    if query.kind and query.kind not in (known := [RULE, UNSETTLED, *(kind.name for kind in store.kinds())]):
        raise InputError(f"There is no such kind. Use one of: {', '.join(known)}.")
    caller.check_nested(query.nested)
    found = store.list(**query.model_dump(exclude={"confirmed", "limit", "offset"}))
    fitting = (note for note in found if query.confirmed in (None, note.confirmed))
    return Reply(list(islice(fitting, query.offset, query.offset + query.limit)))


@router.get("/note", response_model=Note)
def note(query: Annotated[bodies.NoteId, Query()], store: OperatorsStore) -> Reply:
    """One note, whatever its status."""
    if found := store.get(query.id):
        return Reply(found)
    raise NotFoundError(_NO_NOTE)


@router.get("/history", response_model=list[Event])
def history(query: Annotated[bodies.NoteId, Query()], store: OperatorsStore) -> Reply:
    """What happened to a note, the earliest first."""
    if events := store.history(query.id):
        return Reply(events)
    raise NotFoundError(_NO_NOTE)


@router.post("/retract", response_model=Note)
def retract(body: bodies.Retraction, store: OperatorsStore) -> Reply:
    """End a note, and keep its history."""
    return Reply(store.retract(**body.model_dump()))


@router.post("/relabel", response_model=Note)
def relabel(body: bodies.Relabelling, store: OperatorsStore) -> Reply:
    """Correct what the write gate made of a note, or release it from quarantine."""
    return Reply(store.relabel(**body.model_dump()))


@router.post("/reveal", response_model=Revealed)
def reveal(body: bodies.Handle, store: OperatorsStore) -> Reply:
    """The text behind a handle. The trail records it."""
    return Reply({"text": store.reveal(body.handle)})


@router.post("/reconcile", response_model=Reconciliation)
def reconcile(body: bodies.NewReconciliation, store: OperatorsStore) -> Reply:
    """Record that two notes relate."""
    return Reply(store.reconcile(**body.model_dump()))


@router.get("/kinds", response_model=list[Kind])
def kinds(store: OperatorsStore) -> Reply:
    """The sensitive kinds."""
    return Reply(store.kinds())


@router.get("/pending", response_model=list[Request])
def pending(query: Annotated[bodies.RequestPage, Query()], store: OperatorsStore, caller: AnyCaller) -> Reply:
    """The calls and recalls that wait for a person, the oldest first."""
    caller.check_nested(query.nested)
    return Reply(store.pending(**query.model_dump()))


@router.get("/count_pending", response_model=list[Waiting])
def count_pending(query: Annotated[bodies.RequestFilter, Query()], store: OperatorsStore, caller: AnyCaller) -> Reply:
    """How many wait, for each namespace that has any."""
    caller.check_nested(query.nested)
    return Reply(store.count_pending(**query.model_dump()))


@router.post("/approve", response_model=Request)
def approve(body: bodies.Approval, store: OperatorsStore, caller: AnyCaller) -> Reply:
    """Let exactly that call or recall through, once, for the reasons that it shows."""
    return Reply(store.approve(body.id, expires_at=body.expires_at, nested=caller.token.nested))


@router.post("/deny", response_model=Request)
def deny(body: bodies.Id, store: OperatorsStore, caller: AnyCaller) -> Reply:
    """Turn a request down, or take back an approval that has not been used."""
    return Reply(store.deny(body.id, nested=caller.token.nested))


@router.get("/grants", response_model=list[Grant])
def grants(query: Annotated[bodies.GrantFilter, Query()], store: OperatorsStore) -> Reply:
    """The live grants, inherited ones first."""
    return Reply(store.grants(ended=query.ended))


@router.post("/grant", response_model=Grant)
def grant(body: bodies.NewGrant, store: OperatorsStore) -> Reply:
    """Allow or block the calls that fit, here and in nested namespaces."""
    if not body.model_dump(exclude={"decision"}, exclude_none=True):
        raise InputError(f'This would {body.decision} every call. Name what it is for, or say so with "tool": "*".')
    return Reply(store.grant(**body.model_dump()))


@router.post("/revoke", response_model=Grant)
def revoke(body: bodies.Id, store: OperatorsStore) -> Reply:
    """End one of this namespace's grants."""
    return Reply(store.revoke(body.id))


@router.get("/rules", response_model=list[Rule])
def rules(store: OperatorsStore) -> Reply:
    """Each rule in force, inherited ones first, and how tool calls are held to it."""
    return Reply(store.rules())


@router.get("/triggers", response_model=list[Trigger])
def triggers(query: Annotated[bodies.TriggerFilter, Query()], store: OperatorsStore) -> Reply:
    """One rule's triggers and exemptions, or every rule's, with drafts and orphans."""
    return Reply(store.triggers(query.rule_id))


@router.post("/add_trigger", response_model=Trigger)
def add_trigger(body: bodies.NewTrigger, store: OperatorsStore) -> Reply:
    """Say exactly when a rule applies to a call. From then on its triggers alone decide."""
    return Reply(store.add_trigger(**body.model_dump()))


@router.post("/exempt", response_model=Trigger)
def exempt(body: bodies.NewExemption, store: OperatorsStore) -> Reply:
    """Say when a rule does not apply to a call."""
    return Reply(store.exempt(**body.model_dump()))


@router.post("/remove_trigger", response_model=Trigger)
def remove_trigger(body: bodies.Id, store: OperatorsStore) -> Reply:
    """Remove a trigger, an exemption or a draft."""
    return Reply(store.remove_trigger(body.id))


@router.post("/accept", response_model=list[Trigger])
def accept(body: bodies.Acceptance, store: OperatorsStore) -> Reply:
    """Put a draft in force, or confirm a trigger after its rule was reworded. A rule's id accepts all of its own."""
    return Reply(store.accept(**body.model_dump()))


@router.post("/change_rule", response_model=Mended)
def change_rule(body: bodies.RuleChange, store: OperatorsStore, caller: AnyCaller) -> Reply:
    """Change a rule in one step, or with dry_run only see what that does to its examples and to what waits."""
    caller.check_nested(body.nested)
    return Reply(store.change_rule(**body.model_dump()))


@router.post("/conditions_for", response_model=list[Likeness])
def conditions_for(body: bodies.SeenCall, store: OperatorsStore) -> Reply:
    """Conditions in CEL that each fit a call. Join some with && to exempt calls like it."""
    return Reply(store.conditions_for(**body.model_dump()))


@router.get("/stopped", response_model=list[Stopped])
def stopped(query: Annotated[bodies.Reach, Query()], store: OperatorsStore, caller: AnyCaller) -> Reply:
    """How many calls each rule has stopped."""
    caller.check_nested(query.nested)
    return Reply(store.stopped(nested=query.nested))


@router.get("/log", response_model=list[TrailEntry])
def log(query: Annotated[bodies.TrailFilter, Query()], store: OperatorsStore, caller: AnyCaller) -> Reply:
    """This namespace's trail, the newest first."""
    caller.check_nested(query.nested)
    return Reply(store.log(**query.model_dump()))

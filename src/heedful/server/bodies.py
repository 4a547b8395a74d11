"""What requests hold. These check shapes and describe them; the store checks the values."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, Json

from heedful.core.checks import MAX_K, MAX_NAME, MAX_NOTE, MAX_QUERY

MAX_BATCH = 1_000
MAX_PAGE = 1_000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Names = Annotated[list[Name], Field(max_length=MAX_BATCH)]
Time = Annotated[str, Field(max_length=64, examples=["2031-03-01T08:00:00Z"])]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE)]


class _Query(BaseModel):
    # A mistyped field that was ignored could widen a grant.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class _Body(_Query):
    model_config = ConfigDict(strict=True)


class NewNote(_Body):
    text: str = Field(min_length=1, max_length=MAX_NOTE, examples=["Deliveries come on Thursday"])
    id: Name | None = None
    """An id that exists updates that note."""
    source: Literal["operator", "user", "agent", "external"] | None = None
    """By default user. An agent's token writes as agent, or as external for what a page or a tool said."""
    thread: Name | None = None
    project: Name | None = None
    supersedes: Names | None = None
    metadata: dict[str, Any] | None = None
    at: Time | None = None
    """Operator only."""
    valid_until: Time | None = None
    """Operator only."""
    contradicts: Names | None = None
    """Operator only."""
    labels: dict[str, Any] | None = None
    """Operator only."""
    pinned: bool | None = None
    """Operator only. Whether it reaches every context. By default, if it is a standing instruction."""


class NewNotes(_Body):
    records: list[NewNote] = Field(max_length=MAX_BATCH, examples=[[{"text": "The shop shuts at six"}]])


class Conversation(_Body):
    messages: list[dict[str, Any]] = Field(
        max_length=MAX_BATCH, examples=[[{"role": "user", "content": "I parked the van on level 2"}]]
    )
    """Each has a role (user, assistant, tool or system) and content."""
    thread: Name | None = None
    at: Time | None = None
    """When they were said, for those that have no `at` of their own."""


class Question(_Body):
    query: str = Field(max_length=MAX_QUERY, examples=["When do deliveries come?"])
    k: int = Field(5, ge=0, le=MAX_K)
    budget: int = Field(800, ge=0, le=10_000_000)
    """The context's size, in tokens."""
    where: dict[str, Any] | None = None
    """A filter on metadata."""
    since: Time | None = None
    until: Time | None = None
    """These two keep the evidence to what was said between them. They hide no rule."""
    frame: Name | None = None
    """The id of the current task's note."""
    consequential: bool = False
    needs_memory: bool = True
    abstention_acceptable: bool = False
    dry_run: bool = False
    """Operator only. A recall as of now, which leaves no request and spends no approval."""
    as_of: Time | None = None
    """Operator only."""


class Call(_Body):
    tool: Name = Field(examples=["send_email"])
    arguments: dict[str, Any] | None = Field(None, examples=[{"to": "ines@example.com"}])
    description: str | None = Field(None, max_length=MAX_NOTE)
    """The tool's own."""
    dry_run: bool = False
    """Spend and record nothing."""
    agent: Name | None = None
    """Operator only. An agent's token asks under its own name."""
    operation: dict[str, Any] | None = None
    """Operator only. The operation's fields, for a host that knows them."""
    satisfied: Names | None = None
    """Operator only. The rules and handles whose check the host has made."""
    history: list[dict[str, Any]] | None = None
    """Operator only. The calls that ran earlier in this conversation, the oldest first: tool, args and result."""
    user_said: str | None = None
    """Operator only. The user's last message."""
    facts: dict[str, Any] | None = None
    """Operator only. What the host knows, for triggers to see."""
    cwd: str | None = None
    """Operator only. The folder that relative paths start from."""
    as_of: Time | None = None
    """Operator only."""


class Id(_Body):
    id: Name = Field(examples=["k3v9q2mx7d4hb"])


class Retraction(_Body):
    id: Name = Field(examples=["commit-9f2c"])
    at: Time | None = None


class Approval(Id):
    expires_at: Time | None = None
    """By default, in an hour."""


class Wait(Id):
    timeout: float = Field(30, ge=0, le=300, examples=[0])
    """In seconds. The status is pending if nobody has answered by then."""


class Relabelling(_Body):
    id: Name = Field(examples=["task-41"])
    clear: Names = Field([], examples=[["personal"]])
    """The kinds, or the single handles, that were false alarms."""
    mark: Name | None = None
    """Withhold span, or else the whole note, as this kind."""
    span: str | None = Field(None, max_length=MAX_NOTE)
    level: Literal["warn", "verify_first", "block"] | None = None
    """Make the note a rule of this level."""
    labels: dict[str, Any] | None = None
    confirm: bool = False
    """Release the note from quarantine, or confirm an agent's rule."""


class Handle(_Body):
    handle: Name = Field(examples=["[credential:k3v9q2mx7d4hb]"])


class NewReconciliation(_Body):
    a: Name = Field(examples=["task-41"])
    b: Name = Field(examples=["commit-9f2c"])
    relationship: Literal["same_event", "completes", "correspondence"] = Field(examples=["completes"])
    authority: Name = Field(examples=["ledger"])
    at: Time | None = None
    resolves: bool | None = None
    id: Name | None = None


class NewGrant(_Body):
    """An omitted field matches anything. Text fields are patterns, with * and ?."""

    decision: Literal["allow", "block"] = "allow"
    agent: Name | None = Field(None, examples=["support"])
    tool: Name | None = Field(None, examples=["refund"])
    action_type: Literal["read", "write", "execute"] | None = None
    resource: Name | None = None
    recipient: Name | None = None
    scope: Name | None = None
    max_amount: Amount | None = None
    max_total: Amount | None = None
    period: Amount | None = None
    """The seconds over which max_total is counted."""
    uses: int | None = Field(None, ge=1, le=2**31)
    expires_at: Time | None = None
    satisfies: Names | None = None


class NewExemption(_Body):
    rule_id: Name = Field(examples=["k3v9q2mx7d4hb"])
    when: str | None = Field(None, examples=['facts.order.status != "pending"'])
    """A condition in CEL. Omitted, it is always."""
    tools: Name | Names | None = Field(None, examples=["cancel_*"])
    """Patterns, with * and ?. Omitted, it is for any tool."""


class NewTrigger(NewExemption):
    level: Literal["warn", "verify_first", "block"] | None = None
    """Needed where the note is no rule, or only warns."""


class Acceptance(Id):
    as_advice: bool = False
    """Accept instead that this rule stops no call which cannot show whether it is broken."""


class RuleChange(NewExemption):
    add: Literal["trigger", "exemption"] | None = Field(None, examples=["exemption"])
    """What `when` and `tools` are for."""
    trigger_level: Literal["warn", "verify_first", "block"] | None = None
    remove: Name | None = None
    """A trigger's or exemption's id. With `add`, this is an edit."""
    accept: Name | None = None
    level: Literal["warn", "verify_first", "block"] | None = None
    """The rule's."""
    nested: bool = False
    """Also try the calls that wait in the namespaces inside."""
    dry_run: bool = False


class SeenCall(_Body):
    tool: Name = Field(examples=["refund"])
    arguments: dict[str, Any] | None = Field(None, examples=[{"order_id": "A7", "amount": 320}])
    agent: Name | None = None


class Reach(_Query):
    nested: bool = False
    """Also in the namespaces inside this one. It takes a token made with --nested."""


class RequestFilter(Reach):
    kind: Literal["call", "recall"] | None = None
    tool: Name | None = None
    agent: Name | None = None
    contains: Name | None = None
    """Words of the request, or its id, its namespace or a rule's id."""


class RequestPage(RequestFilter):
    limit: PageSize | None = None
    """By default, all."""
    after: int | None = Field(None, ge=0, le=2**53)
    """The last place of the page before."""


class TriggerFilter(_Query):
    rule_id: Name | None = None


class NoteFilter(Reach):
    status: Literal["active", "quarantined", "superseded", "retracted", "expired", "all"] = "active"
    kind: Name | None = None
    """A kind of finding, such as rule or credential."""
    contains: Name | None = None
    """An id, or words of the text or the metadata. Withheld prose is searched, and a value only if given whole."""
    where: Json[dict[str, Any]] | None = None
    """A filter on metadata, as JSON."""
    confirmed: bool | None = None
    """False gives the agents' rules that no person has confirmed."""
    inherited: bool = True
    limit: PageSize = 100
    after: Name | None = None
    """The last id of the page before. With nested, use offset."""
    offset: int = Field(0, ge=0, le=2**31)


class NoteId(_Query):
    id: Name = Field(examples=["k3v9q2mx7d4hb"])


class GrantFilter(_Query):
    ended: bool = False
    """Also those that are expired, revoked or used up."""


class TrailFilter(Reach):
    about: Name | None = None
    """An id, a tool or an agent anywhere in an entry. A rule's id gives the calls that it stopped."""
    event: Name | None = None
    subject: Name | None = None
    outcome: Name | None = None
    since: Time | None = None
    limit: PageSize = 100
    before: int | None = Field(None, ge=1, le=2**53)
    """The last id of the page before."""

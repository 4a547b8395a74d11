"""Deciding a call: read it and match the rules, then weigh grants and spend them in one transaction."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from functools import cache, partial
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import grants, trail
from heedful.calls import approvals
from heedful.calls.approvals import Earlier
from heedful.calls.decide import Facts, Ruling, Secret, covers, decide, is_answered, quoting
from heedful.calls.fit import Attempt
from heedful.calls.grants import is_limited, to_spend, visible, with_usage
from heedful.calls.parse.arguments import as_json, checked, rewrite_text, rewritten, texts
from heedful.calls.parse.declarations import declaration_of
from heedful.calls.parse.operation import Call, read_call
from heedful.calls.parse.parsed import ParsedCall
from heedful.calls.trail import sweep
from heedful.core.actions import Reason
from heedful.core.calls import Decision, Operation, Request, Verdict
from heedful.core.handles import HANDLE, Span, random_id, unmask
from heedful.core.notes import Moment
from heedful.core.rules import Situation
from heedful.core.scope import Scope
from heedful.core.settings import Unmatched
from heedful.rules import follow
from heedful.rules.check import Checked, check
from heedful.rules.decide import HeldRule
from heedful.rules.variables import Surroundings, View
from heedful.secrets import vault
from heedful.secrets.vault import SpelledSecrets, without_unstored_secrets

_LONG_CALL = 5_000


class Mode(Enum):
    ENFORCE = auto()
    OBSERVE = auto()
    """Spends and records, but leaves no request, since nothing waits."""
    DRY_RUN = auto()


@dataclass(frozen=True, slots=True)
class Asking:
    call: Call = field(repr=False)
    agent: str | None
    moment: Moment
    mode: Mode = Mode.ENFORCE
    satisfied: frozenset[str] = frozenset()
    approved: bool = False
    """A person has just said yes in the host's own prompt. That answers a verify_first, and never a block."""
    situation: Situation = field(default_factory=Situation)
    shown: Sequence[Reason] | None = None
    """The reasons that the person who said yes had seen, where the host knows them."""
    objections: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Outcome:
    decision: Decision
    released: Mapping[str, Span]
    """By handle, the spans that the tool may be given. Empty unless the call is allowed."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """What is known of a call before grants are weighed."""

    parsed: ParsedCall = field(repr=False)
    """With handles resolved, so that none can hide a recipient or an amount from a grant."""
    rules: Checked
    secrets: Sequence[Secret]
    spans: Mapping[str, Span]
    known: SpelledSecrets
    fingerprint: str
    may_spend: bool


def authorize(scope: Scope, asking: Asking) -> Outcome:
    reading, backend = _read(scope, asking), scope.parts.backend
    masked = _rewritten(asking.call, partial(reading.known.mask, clearance=scope.clearance))
    shown = reading.parsed.operation if masked == asking.call and not reading.spans else _shown(scope, masked, reading)
    if asking.mode is Mode.DRY_RUN:
        with backend.read() as transaction:
            (ruling, _), request_id = _weigh(scope, transaction, asking, reading), None
    else:
        kept = cache(partial(_kept, scope, asking.call, reading))
        if asking.mode is Mode.ENFORCE and _is_long(asking.call) and _would_wait(scope, asking, reading):
            kept()  # Masking a long call must not hold up other writers.
        sweep(scope)
        # Only a use that a power cut could give back is worth waiting for the disk.
        with backend.write(scope.namespace, nested=False, durable=reading.may_spend) as transaction:
            ruling, earlier = _weigh(scope, transaction, asking, reading)
            request_id, news = _settle(scope, transaction, asking, reading, ruling, earlier, kept)
            _record(scope, transaction, asking, reading, ruling, shown, request_id)
        scope.parts.announcer.tell(news)
    cited = [*(rule.revision for rule in reading.rules.applied), *reading.rules.exempted]
    reasons = quoting(ruling.reasons, {rule.id: rule.text for rule in cited})
    decision = Decision(ruling.verdict, shown, reasons, request_id)
    return Outcome(decision, reading.spans if decision and asking.mode is not Mode.DRY_RUN else {})


def _is_long(call: Call) -> bool:
    return sum(len(text) + 50 for text in texts(call.arguments)) > _LONG_CALL


def _would_wait(scope: Scope, asking: Asking, reading: _Reading) -> bool:
    with scope.parts.backend.read() as transaction:
        return _weigh(scope, transaction, replace(asking, mode=Mode.DRY_RUN), reading)[0].approvable


def _read(scope: Scope, asking: Asking) -> _Reading:
    call = asking.call
    said = list(dict.fromkeys(texts([call.arguments, call.given])))
    handles = list(dict.fromkeys(handle for text in said for handle in HANDLE.findall(text)))
    # A relative path is another file in another folder, so an approval is for one.
    where = [call.cwd] if call.cwd else []
    fingerprint = approvals.fingerprint(scope, "call", call.tool, asking.agent, call.arguments, call.given, *where)
    with scope.parts.backend.read() as transaction:
        spans = vault.resolve(scope, transaction, handles)
        known, held = SpelledSecrets(scope, transaction), follow.held_rules(scope, transaction)
        earlier = approvals.earlier(scope, transaction, fingerprint, asking.moment.at)
        limited = any(is_limited(one, call.tool) for one in visible(scope, transaction))

    secrets = [Secret(handle, None) for handle in handles if handle not in spans]
    secrets += [Secret(s.handle, s.note_id) for s in spans.values() if not s.cleared_by(scope.clearance)]
    pasted = {span.handle: span for text in said for _, _, span in known.find(text) if span.handle not in spans}
    secrets += [Secret(s.handle, s.note_id, pasted=True) for s in pasted.values() if not s.cleared_by(scope.clearance)]

    parsed = _parse(scope, _resolved(call, list(spans.values())))
    rules = _check(scope, held, asking, parsed, spans.values(), asking.moment.at)
    may_spend = limited or earlier.approval is not None
    return _Reading(parsed, rules, secrets, spans, known, fingerprint, may_spend)


def check_rules(scope: Scope, rules: Sequence[HeldRule], asking: Asking, now: datetime) -> Checked:
    """What these rules alone make of a call."""
    spans: list[Span] = []
    if handles := {handle for text in texts(asking.call.arguments) for handle in HANDLE.findall(text)}:
        with scope.parts.backend.read() as transaction:
            spans += vault.resolve(scope, transaction, handles).values()
    return _check(scope, rules, asking, _parse(scope, _resolved(asking.call, spans)), spans, now)


def _check(
    scope: Scope, rules: Sequence[HeldRule], asking: Asking, parsed: ParsedCall, spans: Collection[Span], now: datetime
) -> Checked:
    situation = asking.situation
    if values := {span.handle: span.value for span in spans}:
        # The call's handles have their values, so the same handles must have them in what it is compared with.
        situation = rewrite_text(situation, partial(unmask, values=values))
    around = Surroundings(asking.agent, now, situation, partial(_parse_earlier, scope, asking.call.cwd))
    return check(scope, rules, asking.call, View(parsed, around), asking.moment, partial(_without_credentials, spans))


def _rewritten(call: Call, rewrite: Callable[[str], str]) -> Call:
    return replace(call, arguments=rewritten(call.arguments, rewrite), given=rewritten(call.given, rewrite))


def _resolved(call: Call, spans: Sequence[Span]) -> Call:
    return _rewritten(call, partial(unmask, values={span.handle: span.value for span in spans})) if spans else call


def _parse(scope: Scope, call: Call) -> ParsedCall:
    settings = scope.parts.settings.acting
    return read_call(call, reads_need_grants=settings.reads_need_grants, programs=settings.programs)


def _parse_earlier(scope: Scope, cwd: str | None, tool: str, arguments: Mapping[str, Any]) -> ParsedCall:
    declared = declaration_of(tool, scope.parts.settings.acting.tools)
    return _parse(scope, Call(tool, checked(arguments, as_json), declared.description, declared, cwd=cwd))


def _without_credentials(spans: Iterable[Span], text: str) -> str:
    """To a guess, "[credential:…]" says more than the password would."""
    for span in spans:
        text = text.replace(span.value, span.handle) if "credential" in span.kinds else text
    return text


def _shown(scope: Scope, masked: Call, reading: _Reading) -> Operation:
    """Read again from the masked call: the true operation holds secrets in forms that masking would not know."""
    true = reading.parsed.operation
    return replace(_parse(scope, masked).operation, action_type=true.action_type, unreadable=true.unreadable)


def _weigh(scope: Scope, transaction: Transaction, asking: Asking, reading: _Reading) -> tuple[Ruling, Earlier]:
    settings, tool = scope.parts.settings.acting, asking.call.tool
    given = to_spend(scope, transaction, tool)
    # The time is read again: a grant may have ended while the rules were matched or the lock was awaited.
    now = asking.moment.at if asking.moment.historical else scope.now()
    found, spent = with_usage(transaction, given, tool, now)
    earlier = approvals.earlier(scope, transaction, reading.fingerprint, now)
    facts = Facts(
        Attempt(tool, asking.agent, reading.parsed.operation, now, spent, reading.parsed),
        found,
        reading.rules.applied,
        reading.secrets,
        asking.satisfied,
        approval=earlier.approval.id if earlier.approval else None,
        shown=earlier.shown(reading.rules.applied, now),
        allow_unmatched=settings.unmatched is Unmatched.ALLOW,
        reads_need_grants=settings.reads_need_grants,
        objections=asking.objections,
        exempted=[rule.id for rule in reading.rules.exempted],
    )
    ruling = decide(facts)
    if ruling.approvable:
        ruling = replace(ruling, reasons=(*ruling.reasons, *earlier.remarks))
    said_yes = asking.approved and (asking.shown is None or covers(asking.shown, ruling.reasons))
    if said_yes and ruling.verdict is Verdict.VERIFY_FIRST:
        request_id = earlier.open.id if earlier.open else random_id()
        if asking.mode is not Mode.DRY_RUN:
            name, agent = _kept_name(scope, reading, tool), asking.agent and _kept_name(scope, reading, asking.agent)
            approvals.record(scope, transaction, "approve", request_id, ruling.reasons, tool=name, agent=agent)
        ruling = decide(replace(facts, approval=request_id, shown=None))
    return ruling, earlier


def _settle(
    scope: Scope,
    transaction: Transaction,
    asking: Asking,
    reading: _Reading,
    ruling: Ruling,
    earlier: Earlier,
    kept: Callable[[], tuple[Call, Operation]],
) -> tuple[str | None, Request | None]:
    """Spend what allowed the call, or leave a request for it. Gives what `approvals.leave` does."""
    grants.spend(transaction, ruling.spends, reading.parsed.operation.amount, scope.now())
    if not ruling.approvable:
        earlier.close(transaction, went_through=ruling.verdict is Verdict.ALLOW)
    if not ruling.approvable or asking.mode is Mode.OBSERVE:
        return None, None
    call, operation = kept()
    return approvals.leave(
        scope,
        transaction,
        earlier,
        is_shown=is_answered(earlier.shown(reading.rules.applied, scope.now()), ruling),
        kind="call",
        verdict=ruling.verdict,
        tool=_kept_name(scope, reading, call.tool),
        agent=asking.agent and _kept_name(scope, reading, asking.agent),
        arguments=call.arguments,
        operation=operation,
        reasons=(*ruling.reasons, *ruling.beneath),
    )


def _kept(scope: Scope, call: Call, reading: _Reading) -> tuple[Call, Operation]:
    """The call and its operation as a request may keep them."""
    masked = _rewritten(call, reading.known.mask)
    arguments, given = without_unstored_secrets(
        scope, [masked.arguments, masked.given], reading.parsed.operation.recipients
    )
    kept = replace(masked, arguments=arguments, given=given)
    return kept, reading.parsed.operation if kept == call and not reading.spans else _shown(scope, kept, reading)


def _kept_name(scope: Scope, reading: _Reading, name: str) -> str:
    return str(without_unstored_secrets(scope, reading.known.mask(name)))


def _record(
    scope: Scope,
    transaction: Transaction,
    asking: Asking,
    reading: _Reading,
    ruling: Ruling,
    shown: Operation,
    request_id: str | None,
) -> None:
    # Arguments, resources and recipients may quote a note, so the trail has only their digest.
    withheld = reading.spans or reading.known.find(str(shown.amount))
    detail = {
        "action_type": shown.action_type,
        "amount": None if withheld else shown.amount,
        "reasons": ruling.reasons,
        "call": reading.fingerprint,
        "request_id": request_id,
        "released": list(reading.spans) if ruling.verdict is Verdict.ALLOW else None,
        "observed": asking.mode is Mode.OBSERVE or None,
    }
    trail.record(
        transaction,
        scope.own,
        scope.now(),
        "authorize",
        subject=_kept_name(scope, reading, asking.call.tool),
        actor=asking.agent and _kept_name(scope, reading, asking.agent),
        outcome=ruling.verdict,
        detail={name: value for name, value in detail.items() if value not in (None, [])},
    )

"""Deciding a call: read it and match the rules, then weigh grants and spend them in one transaction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum, auto
from functools import cache, partial

from heedful.backends.protocol import Transaction
from heedful.backends.tables import grants, requests, trail
from heedful.calls import approvals
from heedful.calls.decide import AppliedRule, Facts, Ruling, Secret, decide, quoting
from heedful.calls.fit import Attempt
from heedful.calls.grants import is_limited, visible, with_usage
from heedful.calls.parse.arguments import rewritten, texts
from heedful.calls.parse.deeds import deed_of
from heedful.calls.parse.operation import Call, read_call
from heedful.calls.trail import sweep
from heedful.core.calls import Decision, Operation, Verdict
from heedful.core.handles import HANDLE, Span, random_id, unmask
from heedful.core.notes import Moment
from heedful.core.scope import Scope
from heedful.core.settings import Unmatched
from heedful.models import judge
from heedful.models.call_text import call_text
from heedful.rules.match import Rulebook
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


@dataclass(frozen=True, slots=True)
class Outcome:
    decision: Decision
    released: Mapping[str, Span]
    """By handle, the spans that the tool may be given. Empty unless the call is allowed."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """What is known of a call before grants are weighed."""

    operation: Operation = field(repr=False)
    """With handles resolved, so that none can hide a recipient or an amount from a grant."""
    rules: Sequence[AppliedRule]
    secrets: Sequence[Secret]
    spans: Mapping[str, Span]
    known: SpelledSecrets
    fingerprint: str
    may_spend: bool


def authorize(scope: Scope, asking: Asking) -> Outcome:
    reading, backend = _read(scope, asking), scope.parts.backend
    masked = _rewritten(asking.call, partial(reading.known.mask, clearance=scope.clearance))
    shown = reading.operation if masked == asking.call and not reading.spans else _shown(scope, masked, reading)
    if asking.mode is Mode.DRY_RUN:
        with backend.read() as transaction:
            ruling, request_id = _weigh(scope, transaction, asking, reading), None
    else:
        kept = cache(partial(_kept, scope, asking.call, reading))
        if asking.mode is Mode.ENFORCE and sum(len(text) + 50 for text in texts(asking.call.arguments)) > _LONG_CALL:
            kept()  # Masking a long call must not hold up other writers.
        # Only a use that a power cut could give back is worth waiting for the disk.
        with backend.write(durable=reading.may_spend) as transaction:
            ruling = _weigh(scope, transaction, asking, reading)
            request_id = _settle(scope, transaction, asking, reading, ruling, kept)
            _record(scope, transaction, asking, reading, ruling, shown, request_id)
    reasons = quoting(ruling.reasons, {rule.id: rule.text for rule in reading.rules})
    decision = Decision(ruling.verdict, shown, reasons, request_id)
    return Outcome(decision, reading.spans if decision and asking.mode is not Mode.DRY_RUN else {})


def _read(scope: Scope, asking: Asking) -> _Reading:
    call = asking.call
    said = list(dict.fromkeys(texts([call.arguments, call.given])))
    handles = list(dict.fromkeys(handle for text in said for handle in HANDLE.findall(text)))
    fingerprint = approvals.fingerprint(scope, "call", call.tool, asking.agent, call.arguments, call.given)
    with scope.parts.backend.read() as transaction:
        spans = vault.resolve(scope, transaction, handles)
        known, rulebook = SpelledSecrets(scope, transaction), Rulebook(scope, transaction)
        earlier = requests.for_call(transaction, scope.own, fingerprint, asking.moment.at)
        limited = any(is_limited(one, call.tool) for one in visible(scope, transaction))

    secrets = [Secret(handle, None) for handle in handles if handle not in spans]
    secrets += [Secret(s.handle, s.note_id) for s in spans.values() if not s.cleared_by(scope.clearance)]
    pasted = {span.handle: span for text in said for _, _, span in known.find(text) if span.handle not in spans}
    secrets += [Secret(s.handle, s.note_id, pasted=True) for s in pasted.values() if not s.cleared_by(scope.clearance)]

    operation, steps = _operation(scope, _resolved(call, list(spans.values())))
    # To a rule, "[credential:…]" says more than the password would.
    readable = [span for span in spans.values() if "credential" not in span.kinds]
    if len(readable) < len(spans):
        _, steps = _operation(scope, _resolved(call, readable))
    rules = _rules(scope, rulebook, _resolved(call, readable), steps, operation, asking)
    may_spend = limited or (earlier is not None and earlier.status == "approved")
    return _Reading(operation, rules, secrets, spans, known, fingerprint, may_spend)


def _rewritten(call: Call, rewrite: Callable[[str], str]) -> Call:
    return replace(call, arguments=rewritten(call.arguments, rewrite), given=rewritten(call.given, rewrite))


def _resolved(call: Call, spans: Sequence[Span]) -> Call:
    return _rewritten(call, partial(unmask, values={span.handle: span.value for span in spans})) if spans else call


def _operation(scope: Scope, call: Call) -> tuple[Operation, tuple[str, ...]]:
    parsed = read_call(call, reads_need_grants=scope.parts.settings.acting.reads_need_grants)
    return parsed.operation, tuple(step.text for step in parsed.commands)


def _shown(scope: Scope, masked: Call, reading: _Reading) -> Operation:
    """Read again from the masked call: the true operation holds secrets in forms that masking would not know."""
    true = reading.operation
    return replace(_operation(scope, masked)[0], action_type=true.action_type, unreadable=true.unreadable)


def _rules(
    scope: Scope, rulebook: Rulebook, call: Call, steps: Sequence[str], operation: Operation, asking: Asking
) -> list[AppliedRule]:
    # A field of the host's operation counts too, under a key of its own.
    given = {
        f"{name}.": value
        for name, value in call.given.items()
        if name != "action_type" and value and value not in call.arguments.values()
    }
    wordings = [call_text(call.tool, call.description, call.arguments | given)]
    # A forbidden step must not be lost among the others of a script, or behind a terse option.
    wordings += [call_text(call.tool, None, {"command": s}) for s in steps if call.arguments != {"command": s}]
    wordings += filter(None, map(deed_of, steps))
    amount = None if operation.amount is None else Decimal(str(operation.amount))
    matches = [
        rule
        for wording in wordings
        for rule in rulebook.applying(wording, asking.moment, action_type=operation.action_type, amount=amount)
    ]
    settled = [rule.revision.key for rule in matches if not rule.doubted]
    matches += judge.rules_for_call(scope, rulebook, asking.call, wordings, settled, asking.moment)
    found: dict[int, AppliedRule] = {}
    for rule in matches:
        note, before = rule.revision, found.get(rule.revision.key)
        if before is None or before.doubted or rule.strict:
            found[note.key] = AppliedRule(note.id, note.text, rule.level, rule.strict, rule.judged, rule.doubted)
    return list(found.values())


def _weigh(scope: Scope, transaction: Transaction, asking: Asking, reading: _Reading) -> Ruling:
    settings, tool = scope.parts.settings.acting, asking.call.tool
    # The time is read again: a grant may have ended while the rules were matched or the lock was awaited.
    now = asking.moment.at if asking.moment.historical else scope.now()
    found, spent = with_usage(scope, transaction, tool, now)
    earlier = requests.for_call(transaction, scope.own, reading.fingerprint, now)
    facts = Facts(
        Attempt(tool, asking.agent, reading.operation, now, spent),
        found,
        reading.rules,
        reading.secrets,
        asking.satisfied,
        approval=earlier.id if earlier and earlier.status == "approved" else None,
        allow_unmatched=settings.unmatched is Unmatched.ALLOW,
        reads_need_grants=settings.reads_need_grants,
    )
    ruling = decide(facts)
    if asking.approved and ruling.verdict is Verdict.VERIFY_FIRST:
        request_id = earlier.id if earlier else random_id()
        approvals.record(scope, transaction, "approve", request_id, ruling.reasons)
        return decide(replace(facts, approval=request_id))
    return ruling


def _settle(
    scope: Scope,
    transaction: Transaction,
    asking: Asking,
    reading: _Reading,
    ruling: Ruling,
    kept: Callable[[], tuple[Call, Operation]],
) -> str | None:
    """Spend what allowed the call, or leave a request for it and give its id."""
    now = scope.now()
    earlier = requests.for_call(transaction, scope.own, reading.fingerprint, now)
    for one in ruling.spends:
        grants.spend(transaction, one, reading.operation.amount, now)
    if not ruling.approvable:
        # A request for a call that has run must not be approved into a second run.
        if earlier:
            requests.delete(transaction, earlier.id)
        return None
    if asking.mode is Mode.OBSERVE:
        return None
    call, operation = kept()
    return approvals.leave(
        scope,
        transaction,
        reading.fingerprint,
        kind="call",
        verdict=ruling.verdict,
        tool=_kept_name(scope, reading, call.tool),
        agent=asking.agent and _kept_name(scope, reading, asking.agent),
        arguments=call.arguments,
        operation=operation,
        reasons=ruling.reasons,
        id=earlier.id if earlier else None,
    )


def _kept(scope: Scope, call: Call, reading: _Reading) -> tuple[Call, Operation]:
    """The call and its operation as a request may keep them."""
    masked = _rewritten(call, reading.known.mask)
    arguments, given = without_unstored_secrets(scope, [masked.arguments, masked.given], reading.operation.recipients)
    kept = replace(masked, arguments=arguments, given=given)
    return kept, reading.operation if kept == call and not reading.spans else _shown(scope, kept, reading)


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
    sweep(scope, transaction)

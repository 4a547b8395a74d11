"""Requests that wait for a person, and the approvals that they give."""

import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, requests, spans, trail
from heedful.calls.decide import quoting
from heedful.calls.parse.arguments import rewrite_text, rewritten, texts
from heedful.calls.traces import Kept, Traces
from heedful.core import forking
from heedful.core.actions import Code, Reason
from heedful.core.calls import Answer, Operation, Request, Verdict
from heedful.core.errors import InputError, NotFoundError
from heedful.core.handles import HANDLE, random_id, unmask
from heedful.core.namespaces import Namespace, encode_namespace, span_of
from heedful.core.notes import Source
from heedful.core.rules import AppliedRule
from heedful.core.scope import Scope
from heedful.secrets import vault
from heedful.secrets.vault import SpelledSecrets, without_unstored_secrets

REQUEST_LIFE = timedelta(days=7)
APPROVAL_LIFE = timedelta(hours=1)
# Counted apart, so that a flood of recalls cannot push out a call.
MOST_PENDING = {"call": 1_000, "recall": 100}
_LONGEST_WAIT = REQUEST_LIFE.total_seconds()
_ANSWERS = {
    "approved": "A person approved request {}. Ask again in exactly the same way, and it goes through once.",
    "denied": "A person denied request {}. Do not try it again or in another way; tell the user.",
    "pending": "Nobody has answered request {} yet. Wait again, or tell the user that it waits for a person.",
    "gone": "Request {} does not wait here: it was used, expired, withdrawn or replaced. Ask again if you need to.",
}


@dataclass(frozen=True, slots=True)
class Earlier:
    """What became of exactly this call or recall before."""

    fingerprint: str
    open: Request | None
    """Its pending request, or its unused approval."""
    denials: Sequence[Request]

    @property
    def approval(self) -> Request | None:
        return self.open if self.open and self.open.status == "approved" else None

    @property
    def remarks(self) -> list[Reason]:
        """What to tell the asker and the approver, if it is stopped again."""
        found = []
        if self.approval:
            message = f"Approval {self.approval.id} is void: one of these reasons was not shown to who gave it."
            found.append(Reason(Code.APPROVAL_VOID, message))
        for one in self.denials[-1:]:
            found.append(Reason(Code.DENIED, f"A person has already denied exactly this {one.kind}, as {one.id}."))
        return found

    def shown(self, rules: Iterable[AppliedRule], now: datetime) -> list[Reason]:
        """The open request's reasons, but for those of rules that have been reworded since it was made."""
        if self.open is None:
            return []
        reworded = {rule.revision.id for rule in rules if self.open.created_at < rule.revision.written_at <= now}
        return [reason for reason in self.open.reasons if reason.memory_id not in reworded]

    def close(self, transaction: Transaction, *, went_through: bool) -> None:
        """A request for a call that has run must not be approved into a second run."""
        for one in filter(None, (self.open, *(self.denials if went_through else ()))):
            requests.delete(transaction, one.id)


def fingerprint(scope: Scope, *parts: object) -> str:
    return scope.parts.digest(json.dumps(parts, sort_keys=True))


def earlier(scope: Scope, transaction: Transaction, fingerprint: str, now: datetime) -> Earlier:
    found = requests.for_call(transaction, scope.own, fingerprint, now)
    denials = [one for one in found if one.status == "denied"]
    return Earlier(fingerprint, next((one for one in found if one.status != "denied"), None), denials)


def leave(
    scope: Scope,
    transaction: Transaction,
    before: Earlier,
    *,
    is_shown: bool,
    kind: str,
    verdict: Verdict,
    tool: str,
    agent: str | None,
    arguments: Mapping[str, Any],
    operation: Operation,
    reasons: Sequence[Reason],
) -> tuple[str, Request | None]:
    """Leave a request, whose parts must be masked already. Gives its id and, if it is new, what to announce.

    The earlier request is kept only if it `is_shown` with all of these reasons, since its card may be on a screen.
    """
    now, announcer = scope.now(), scope.parts.announcer
    asked = verdict, tool, agent, arguments, operation, tuple(reasons)
    request = Request(random_id(), kind, "pending", *asked, now, now + REQUEST_LIFE, scope.namespace)
    kept = before.open if is_shown and not before.approval else None
    if kept and requests.renew(transaction, replace(request, id=kept.id)):
        return kept.id, None
    before.close(transaction, went_through=False)
    # A receiver is tried by the real clock, whichever the store keeps.
    place = requests.add(transaction, before.fingerprint, request, announcer.webhook_id, datetime.now(UTC))
    requests.keep_newest(transaction, scope.own, kind, "pending", MOST_PENDING[kind])
    if not announcer.is_wanted:
        return request.id, None
    return request.id, present(replace(scope, clearance=frozenset()), transaction, replace(request, place=place))


def approve(scope: Scope, request_id: str, expires_at: datetime | None, *, nested: bool = False) -> Request:
    now = scope.now()
    ends = expires_at or now + APPROVAL_LIFE
    if ends <= now:
        raise InputError("expires_at has passed, so the approval could never be used. Pass a later time.")
    with _at_its_home(scope, request_id, nested) as transaction:
        request = _find(scope, transaction, request_id, nested)
        return _answer(scope, transaction, "approve", replace(request, status="approved", expires_at=ends))


def deny(scope: Scope, request_id: str, *, nested: bool = False) -> Request:
    with _at_its_home(scope, request_id, nested) as transaction:
        request, ends = _find(scope, transaction, request_id, nested), scope.now() + REQUEST_LIFE
        denied = _answer(scope, transaction, "deny", replace(request, status="denied", expires_at=ends))
        home = encode_namespace(request.namespace)
        requests.keep_newest(transaction, home, request.kind, "denied", MOST_PENDING[request.kind])
        return denied


def _at_its_home(scope: Scope, request_id: str, nested: bool) -> AbstractContextManager[Transaction]:
    """A write in the one namespace that has the request."""
    home = scope.namespace
    if nested:
        with scope.parts.backend.read() as transaction:
            home = _find(scope, transaction, request_id, nested).namespace
    return scope.parts.backend.write(home, nested=False)


def _answer(scope: Scope, transaction: Transaction, event: str, request: Request) -> Request:
    if not requests.answer(transaction, request.id, request.status, request.expires_at):
        raise _not_found(request.id)
    home = replace(scope, namespace=request.namespace)
    record(home, transaction, event, request.id, request.reasons, tool=request.tool, agent=request.agent)
    return present(scope, transaction, request)


def record(
    scope: Scope, transaction: Transaction, event: str, id: str, reasons: Sequence[Reason], **asked: str | None
) -> None:
    detail = {"reasons": reasons} | {name: value for name, value in asked.items() if value}
    trail.record(transaction, scope.own, scope.now(), event, subject=id, actor=Source.OPERATOR, detail=detail)


def _find(scope: Scope, transaction: Transaction, request_id: str, nested: bool) -> Request:
    request = requests.get(transaction, span_of(scope.own, nested=nested), request_id, scope.now())
    if request is None or request.status == "denied":
        raise _not_found(request_id)
    return request


def _not_found(request_id: str) -> NotFoundError:
    return NotFoundError(
        f"This namespace has no request {request_id!r}: it may have been used or denied, have expired, or have "
        "given way to one with a new reason. List those that wait again."
    )


@forking.postponed()
def answer_to(scope: Scope, request_id: str, agent: str | None) -> Answer:
    """With `agent`, another's request is as one that does not exist."""
    with scope.parts.backend.read() as transaction:
        request = requests.get(transaction, span_of(scope.own, nested=False), request_id, scope.now())
        is_theirs = request and (agent is None or request.agent in (None, kept_name(scope, transaction, agent)))
    status = request.status if request and is_theirs else "gone"
    return Answer(request_id, status, _ANSWERS[status].format(request_id))


def kept_name(scope: Scope, transaction: Transaction, name: str) -> str:
    return str(without_unstored_secrets(scope, SpelledSecrets(scope, transaction).mask(name)))


def pauses(timeout: object) -> Iterator[float]:
    """The seconds to sleep before each look at a request, until the time is up. Another process may answer it."""
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 <= timeout <= _LONGEST_WAIT:
        raise InputError(f"timeout must be a number of seconds, from 0 to {_LONGEST_WAIT:,.0f}.")
    deadline, pause = time.monotonic() + timeout, 0.0
    yield pause
    while (left := deadline - time.monotonic()) > 0:
        pause = min(pause + 0.05, 0.5)
        yield min(pause, left)


def wait(scope: Scope, request_id: str, agent: str | None, timeout: object) -> Answer:
    for pause in pauses(timeout):
        time.sleep(pause)
        if (answer := answer_to(scope, request_id, agent)).status != "pending":
            break
    return answer


def present(scope: Scope, transaction: Transaction, request: Request) -> Request:
    """With the rules' present words. What has become a secret since is masked, and what is cleared is shown."""
    if request.namespace != scope.namespace:
        scope = replace(scope, namespace=request.namespace)
    mask = SpelledSecrets(scope, transaction).mask
    arguments = rewritten(request.arguments, mask)
    if request.kind == "call":
        held = vault.resolve(scope, transaction, {h for text in texts(arguments) for h in HANDLE.findall(text)})
        cleared = {handle: span.value for handle, span in held.items() if span.cleared_by(scope.clearance)}
        arguments = rewritten(arguments, partial(unmask, values=cleared))
    cited = (notes.latest(transaction, scope.visible, r.memory_id) for r in request.reasons if r.memory_id)
    reasons = quoting(request.reasons, {rule.id: rule.text for rule in cited if rule})
    return replace(request, arguments=arguments, operation=rewrite_text(request.operation, mask), reasons=reasons)


def withdraw_traces(scope: Scope, transaction: Transaction, note_ids: Collection[str], source: Source) -> None:
    """Before these notes are erased: drop each request that cites one, holds its secret or quotes it, and say so."""
    left = {one.id: (one.namespace, Kept(one)) for one in requests.within(transaction, scope.own)}
    erased = {(scope.namespace, note_id) for note_id in note_ids}

    @cache
    def is_only_here(name: str) -> bool:
        return notes.holding(transaction, scope.namespace, [name]) <= erased

    def why(note_id: str, traces: Traces, home: Namespace, kept: Kept) -> str | None:
        if any(reason.memory_id == note_id for reason in kept.request.reasons):
            # A nested namespace may have a note of its own under that id.
            cited = notes.latest(transaction, replace(scope, namespace=home).visible, note_id)
            if cited and cited.namespace == scope.namespace:
                return "cites"
        if traces.secret_is_in(kept):
            return "holds_secret"
        return "quotes" if traces.is_quoted_in(kept) or any(map(is_only_here, traces.names_in(kept))) else None

    for note_id in note_ids if left else ():
        traces = Traces(
            notes.revisions(transaction, scope.own, note_id), spans.of_note(transaction, scope.own, note_id)
        )
        for request_id, (home, kept) in list(left.items()):
            if because := why(note_id, traces, home, kept):
                requests.delete(transaction, request_id)
                del left[request_id]
                name, detail = encode_namespace(home), {"erased": note_id, "because": because}
                trail.record(
                    transaction, name, scope.now(), "withdraw", subject=request_id, actor=source, detail=detail
                )

"""Requests that wait for a person, and the approvals that they give."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, requests, spans, trail
from heedful.calls.decide import quoting
from heedful.calls.parse.arguments import rewrite_text, rewritten, texts
from heedful.calls.traces import Kept, Traces
from heedful.core.actions import Reason
from heedful.core.calls import Operation, Request, Verdict
from heedful.core.errors import InputError, NotFoundError
from heedful.core.handles import HANDLE, random_id, unmask
from heedful.core.namespaces import Namespace, encode_namespace
from heedful.core.notes import Source
from heedful.core.scope import Scope
from heedful.secrets import vault
from heedful.secrets.vault import SpelledSecrets

REQUEST_LIFE = timedelta(days=7)
APPROVAL_LIFE = timedelta(hours=1)
# Counted apart, so that a flood of recalls cannot push out a call.
MOST_PENDING = {"call": 1_000, "recall": 100}


def fingerprint(scope: Scope, *parts: object) -> str:
    return scope.parts.digest(json.dumps(parts, sort_keys=True))


def leave(
    scope: Scope,
    transaction: Transaction,
    fingerprint: str,
    *,
    kind: str,
    verdict: Verdict,
    tool: str,
    agent: str | None,
    arguments: Mapping[str, Any],
    operation: Operation,
    reasons: Sequence[Reason],
    id: str | None = None,
) -> str:
    """Leave a request, whose parts must be masked already. It takes the place of the pending request `id`."""
    now = scope.now()
    if id:
        requests.delete(transaction, id)
    request = Request(
        id or random_id(),
        kind,
        "pending",
        verdict,
        tool,
        agent,
        arguments,
        operation,
        tuple(reasons),
        now,
        now + REQUEST_LIFE,
    )
    requests.add(transaction, scope.own, fingerprint, request)
    requests.keep_newest(transaction, scope.own, kind, MOST_PENDING[kind])
    return request.id


def pending(scope: Scope) -> list[Request]:
    with scope.parts.backend.read() as transaction:
        return [_present(scope, transaction, one) for one in requests.pending(transaction, scope.own, scope.now())]


def approve(scope: Scope, request_id: str, expires_at: datetime | None) -> Request:
    now = scope.now()
    ends = expires_at or now + APPROVAL_LIFE
    if ends <= now:
        raise InputError("expires_at has passed, so the approval could never be used. Pass a later time.")
    with scope.parts.backend.write() as transaction:
        request = _find(scope, transaction, request_id)
        requests.approve(transaction, request.id, ends)
        record(scope, transaction, "approve", request.id, request.reasons)
        return _present(scope, transaction, replace(request, status="approved", expires_at=ends))


def deny(scope: Scope, request_id: str) -> Request:
    with scope.parts.backend.write() as transaction:
        request = _find(scope, transaction, request_id)
        requests.delete(transaction, request.id)
        record(scope, transaction, "deny", request.id, request.reasons)
        return _present(scope, transaction, replace(request, status="denied"))


def record(scope: Scope, transaction: Transaction, event: str, request_id: str, reasons: Sequence[Reason]) -> None:
    detail = {"reasons": reasons}
    trail.record(transaction, scope.own, scope.now(), event, subject=request_id, actor=Source.OPERATOR, detail=detail)


def _find(scope: Scope, transaction: Transaction, request_id: str) -> Request:
    request = requests.get(transaction, scope.own, request_id, scope.now())
    if request is None:
        raise NotFoundError(
            f"This namespace has no request {request_id!r}: it may have been used or denied, or have expired. "
            "`heedful approve` lists those that wait."
        )
    return request


def _present(scope: Scope, transaction: Transaction, request: Request) -> Request:
    """With the rules' present words. What has become a secret since is masked, and what is cleared is shown."""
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
    left = {request.id: (home, Kept(request)) for home, request in requests.within(transaction, scope.own)}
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
